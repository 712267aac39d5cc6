"""Restates what an older LLVM says about amdgcn in the terms of LLVM 22, which the rules read.

Each function changes the generator's answer in place, and leaves LLVM 22's as it is.
Guarded by tests/target/test_older_releases.py.
"""

from typing import Any

_SALU, _SPILL = 1 << 0, 1 << 26
# For each bit of SIInstrFlags that has moved, the flags that say the same in LLVM 22.
_MOVED_IN_18 = {
    21: 1 << 23,  # EXP
    22: 1 << 24,  # FLAT
    23: 1 << 25,  # DS
    24: _SPILL,  # VGPRSpill
    25: _SPILL | _SALU,  # SGPRSpill
    26: 1 << 28,  # LDSDIR
    27: 1 << 29,  # VINTERP
}
_MOVED_IN_19 = {27: _SPILL | _SALU}  # SGPRSpill
# SOPK_ZEXT, VOPAsmPrefer32Bit and renamedInGFX9 are gone, and their bits may be used again.
_DROPPED = dict.fromkeys((38, 41, 44), 0)

# A feature that was split from another, with the one that stood for it until then.
_SPLIT_FEATURES = {"vgpr-align2": "gfx90a-insts"}

# What `GCNTTIImpl::isAlwaysUniform` lists in LLVM 16.
_UNIFORM_INTRINSICS = frozenset(
    f"llvm.amdgcn.{name}"
    for name in ("readfirstlane", "readlane", "icmp", "fcmp", "ballot", "if.break")
)


def restate_instructions(release: int, instructions: Any) -> None:
    if release >= 20:
        return
    moved = _DROPPED | (_MOVED_IN_18 if release < 18 else _MOVED_IN_19 if release < 19 else {})
    for opcode in instructions["opcodes"]:
        opcode["ts_flags"] = _move_bits(opcode["ts_flags"], moved)
    if release < 17:
        # LLVM 16's analysis of MIR calls every intrinsic uniform that is no source of divergence,
        # whatever its operands. That is not true of the code, so its analysis of IR is followed.
        rules = instructions["uniformity"]["intrinsics"]
        for name in [name for name, rule in rules.items() if rule == "always"]:
            if name not in _UNIFORM_INTRINSICS:
                del rules[name]


def restate_register_classes(classes: list[Any]) -> None:
    """HasVGPR, HasAGPR and HasSGPR were the lowest bits, until a tuple's alignment took two."""
    if any(entry["name"] == "VGPR_32" and entry["ts_flags"] == 1 for entry in classes):
        for entry in classes:
            entry["ts_flags"] <<= 2


def add_split_features(feature_bits: dict[str, int]) -> None:
    """`has_feature` then answers for the new name. It is still no flag for `-mattr`."""
    for new, old in _SPLIT_FEATURES.items():
        if old in feature_bits:
            feature_bits.setdefault(new, feature_bits[old])


def _move_bits(flags: int, moved: dict[int, int]) -> int:
    result = flags & ~sum(1 << bit for bit in moved)
    for bit, replacement in moved.items():
        if flags >> bit & 1:
            result |= replacement
    return result
