"""The AMDGPU CPU and wave size that some code fits, for text that names neither.

Each name in the code allows some CPUs. The oldest CPU that the most names allow is taken, so one
odd line does not spoil the guess.

Guarded by tests/target/test_cpu_guess.py.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mir_analysis.target.records import TargetSpec
from mir_analysis.target.tables import Target

#: One CPU of each kind. The first stands for all before it, too.
CPUS = (
    "gfx900",
    "gfx908",
    "gfx90a",
    "gfx942",
    "gfx950",
    "gfx1030",
    "gfx1100",
    "gfx1200",
    "gfx1250",
)


def _since(cpu: str) -> tuple[str, ...]:
    return CPUS[CPUS.index(cpu) :]


_WITH_WAVE32 = _since("gfx1030")
_WITH_WAVE64 = CPUS[:-1]

# The suffixes of a pseudo's real opcodes, oldest first, and the CPUs that may have the first one.
# A later generation often renames an instruction, so a missing suffix rules out no later CPU.
_ENCODINGS = {
    **dict.fromkeys(("si", "ci", "gfx6_gfx7", "gfx7", "vi", "gfx9"), CPUS),
    **dict.fromkeys(("gfx90a", "gfx90a_acd"), _since("gfx90a")),
    **dict.fromkeys(("gfx940", "gfx940_acd"), _since("gfx942")),
    "gfx10": _since("gfx1030"),
    "gfx11": _since("gfx1100"),
    "gfx12": _since("gfx1200"),
    "gfx1250": _since("gfx1250"),
}
# What the suffixes do not tell: gfx8 and gfx9 share `vi`, and some pseudos have no real opcode.
_MARKS = {
    r"\$agpr[0-9]|:a(?:gpr|reg)_|\bV_S?MFMA": ("gfx908", "gfx90a", "gfx942", "gfx950"),
    r"_align2\b": ("gfx90a", "gfx942", "gfx950", "gfx1250"),
    r"\bV_(?:LSHL_ADD_U64|MOV_B64)_e": ("gfx942", "gfx950", "gfx1250"),
    r"\bV_(?:BITOP3|PERMLANE(?:16|32)_SWAP|CVT_PK_BF16_F32|CVT_SCALEF32)_": ("gfx950", "gfx1250"),
    r"\bDS_READ_B(?:64|96)_TR_|_F8F6F4_|MFMA_F32_(?:32X32X16|16X16X32)_B?F16": ("gfx950",),
    r"_nosdst_|\$sgpr_null\b": _since("gfx1030"),
    r"_(?:t16|fake16)(?:_|\b)|\bV_WMMA_": _since("gfx1100"),
    r"_VBUFFER_|_w(?:32|64)_(?:two|three)addr|\bS_WAIT_\w{1,20}CNT": _since("gfx1200"),
}
_OPCODE = re.compile(r"\b[A-Z]++_\w++", re.ASCII)
_VARIANT = re.compile(r"(?:_mac)?(?:_vgprcd)?_e64$")


def _lane_mask(half: str, bits: int) -> re.Pattern[str]:
    """Where code shows that a lane mask has this many bits."""
    return re.compile(
        rf"\$exec{half} = S_(?:OR|XOR|AND|ANDN2)_B{bits}|\$exec{half} = S_\w{{1,30}}_term\b"
        rf"|= S_MOV_B{bits} \$exec{half}\b|_SAVEEXEC_B{bits}\b|\bV_S?WMMA\w{{1,60}}_w{bits}"
        # A comparison's result and a carry are masks too.
        rf"|:sreg_{bits}\w{{0,20}} = [a-z ]{{0,80}}"
        r"(?:V_CMP_|V_(?:ADD|SUB)\w{0,4}_CO_|SI_IF|SI_ELSE)"
        rf"|\(s{bits}\) = G_INTRINSIC\w*+ intrinsic\(@llvm\.amdgcn\.(?:if|else)\b"
    )


_WAVE32 = (
    _lane_mask("_lo", 32),
    re.compile(r"implicit[\w -]{0,30}\$(?:exec|vcc)_lo\b|\$(?:sgpr[0-9]++|vcc_lo) = V_CMP_"),
)
_WAVE64 = (
    _lane_mask("", 64),
    re.compile(r"\$(?:exec_hi\b|(?:sgpr[0-9]++_sgpr[0-9]++|vcc) = V_CMP_)"),
)


def fitted(spec: TargetSpec, lines: Sequence[str], target: Target) -> TargetSpec:
    """`spec` with a wave size, and with a CPU if the code needs more than gfx900 has.

    `lines` are statements without comments. `target` is any of amdgcn's, for the opcodes' names.
    """
    given = {"+wavefrontsize32": 32, "+wavefrontsize64": 64}
    size = next((given[flag] for flag in reversed(spec.features) if flag in given), None)
    size = size or _wave_size(lines)
    possible = {32: _WITH_WAVE32, 64: _WITH_WAVE64, None: CPUS}[size]
    allowed = list(_allowed_cpus("\n".join(lines), target))
    cpu = max(possible, key=lambda cpu: sum(cpu in cpus for cpus in allowed))
    size = size or (32 if cpu in _WITH_WAVE32 else 64)
    if not any("wavefrontsize" in flag for flag in spec.features):
        spec = replace(spec, features=(*spec.features, f"+wavefrontsize{size}"))
    return spec if cpu == CPUS[0] else replace(spec, cpu=cpu)


def cpus_to_try(guess: TargetSpec) -> tuple[str, ...]:
    if guess.cpu:
        return _since(guess.cpu)
    return (*CPUS[:2], "gfx803", "gfx700", "gfx600", *CPUS[2:])


def _wave_size(lines: Sequence[str]) -> int | None:
    wave32, wave64 = (
        sum(1 for line in lines if "INLINEASM" not in line for mark in marks if mark.search(line))
        for marks in (_WAVE32, _WAVE64)
    )
    if not wave32 and not wave64:
        return None
    return 32 if wave32 > wave64 else 64


def _allowed_cpus(text: str, target: Target) -> Iterator[tuple[str, ...]]:
    yield from (cpus for mark, cpus in _MARKS.items() if re.search(mark, text))
    for name in set(_OPCODE.findall(text)):
        if target.opcode(name) and (cpus := _by_encoding(name, target)):
            yield cpus


def _by_encoding(name: str, target: Target) -> tuple[str, ...] | None:
    ending = name.rpartition("_")[2]
    if ending.startswith("gfx") and ending in _ENCODINGS:
        return _ENCODINGS[ending]
    if name.startswith("IMAGE_"):
        # These are real opcodes already, and gfx9's have no suffix.
        return None
    stems = {name, _VARIANT.sub("", name)}
    for suffix, cpus in _ENCODINGS.items():
        if any(target.opcode(f"{stem}_{suffix}") for stem in stems):
            return cpus
    return None
