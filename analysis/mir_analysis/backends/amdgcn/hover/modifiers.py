"""What the value of an AMDGPU modifier means. The numbers are those of LLVM 22's SIDefines.h."""

from collections.abc import Mapping

from mir_analysis.backends.amdgcn import encoding
from mir_analysis.ide.markdown import code
from mir_analysis.ir.context import Context
from mir_analysis.target.records import Opcode
from mir_analysis.target.tables import Target

_SELECTIONS = ("BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD")
_CHOICES = {
    "omod": ("the result is not scaled", "result * 2", "result * 4", "result / 2"),
    "clamp": ("the result is not clamped", "the result is clamped"),
    "dst_unused": ("UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"),
    **dict.fromkeys(("dst_sel", "src0_sel", "src1_sel"), _SELECTIONS),
}
_DPP = {
    **{
        base + count: f"{name}:{count}"
        for base, name in ((0x100, "row_shl"), (0x110, "row_shr"), (0x120, "row_ror"))
        for count in range(1, 16)
    },
    0x140: "row_mirror",
    0x141: "row_half_mirror",
}
_SCOPES = ("SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS")
_TEMPORAL = {1: "NT", 2: "HT", 4: "NT_RT", 5: "RT_NT", 6: "NT_HT"}


def describe_modifier(context: Context, opcode: Opcode, name: str, value: int) -> str | None:
    """None unless the meaning is certain: what depends on the CPU needs a known one."""
    target = context.target
    if target is None or target.backend != "amdgcn":
        return None
    meaning = _meaning(opcode, name, value, context.release)
    if meaning is None and target.spec.cpu and target.knows_cpu and not context.choice.is_guess:
        if name == "cpol" and value >= 0:
            meaning = _cache_policy(target, opcode, value)
        elif opcode.name in ("S_WAITCNT", "S_WAITCNT_soft"):
            meaning = _wait_counts(encoding.generation(target), value)
    return meaning and f"{code(name)} = {value}: {meaning}"


def _meaning(opcode: Opcode, name: str, value: int, release: int) -> str | None:
    # Instruction selection writes a true `i1` as -1.
    value = 1 if (name, value) == ("clamp", -1) else value
    if value < 0:
        return None
    if name in _CHOICES:
        return dict(enumerate(_CHOICES[name])).get(value)
    if name in ("src0_modifiers", "src1_modifiers", "src2_modifiers"):
        return _listed(_bits(value, _source_bits(opcode, name, release)))
    if name == "dpp_ctrl":
        lanes = ",".join(str(value >> shift & 3) for shift in (0, 2, 4, 6))
        return code(f"quad_perm:[{lanes}]") if value < 0x100 else _DPP.get(value)
    return None


def _source_bits(opcode: Opcode, name: str, release: int) -> dict[int, str]:
    sext = {encoding.sext_bit(release): "sext"}
    if encoding.takes_integer_modifiers(opcode, name.removesuffix("_modifiers")):
        return sext
    names = {encoding.NEG: "neg", encoding.ABS: "abs", encoding.OP_SEL: "op_sel"}
    if not opcode.ts_flags & encoding.VOP3P:
        result = {encoding.OP_SEL_HI: "op_sel of the result"} if name == "src0_modifiers" else {}
        return sext | names | result
    halves = {} if "_MIX" in opcode.name else {encoding.NEG: "neg_lo", encoding.ABS: "neg_hi"}
    return names | halves | {encoding.OP_SEL_HI: "op_sel_hi"}


def _cache_policy(target: Target, opcode: Opcode, value: int) -> str:
    generation = encoding.generation(target)
    if generation >= 12:
        scope = _SCOPES[value >> 3 & 3]
        others = _bits(value & ~31, {32: "nv", 64: "swz", 2048: "scale_offset"})
        return _listed([*_temporal_hint(opcode, value & 7, scope), scope, *others])
    names = {1: "glc", 2: "slc", 8: "swz"}
    if generation >= 10:
        names[4] = "dlc"
    elif target.has_feature("gfx940-insts") and not opcode.ts_flags & encoding.SMRD:
        names |= {1: "sc0", 2: "nt", 16: "sc1"}
    elif target.has_feature("gfx90a-insts"):
        names[16] = "scc"
    return _listed(_bits(value, names))


def _temporal_hint(opcode: Opcode, hint: int, scope: str) -> list[str]:
    if "ATOMIC" in opcode.name:
        return _bits(hint, {1: "TH_ATOMIC_RETURN", 2: "TH_ATOMIC_NT", 4: "TH_ATOMIC_CASCADE"})
    if hint == 0:
        return []
    if opcode.may_load == opcode.may_store:
        return [f"th:{hint}"]
    access, own = ("LOAD", {3: "LU"}) if opcode.may_load else ("STORE", {3: "WB", 7: "NT_WB"})
    name = "BYPASS" if (hint, scope) == (3, "SCOPE_SYS") else (_TEMPORAL | own).get(hint)
    return [f"TH_{access}_{name}" if name else f"th:{hint}"]


def _wait_counts(generation: int, value: int) -> str | None:
    """A counter whose bits are all set is not waited for."""
    if generation >= 12:
        return None

    def counts(word: int) -> tuple[int, int, int]:
        if generation == 11:
            return word >> 10 & 63, word & 7, word >> 4 & 63
        high = word >> 14 & 3 if generation >= 9 else 0
        return word & 15 | high << 4, word >> 4 & 7, word >> 8 & (63 if generation == 10 else 15)

    fields = zip(("vmcnt", "expcnt", "lgkmcnt"), counts(value), counts(-1), strict=True)
    waits = [f"{name}({count})" for name, count, most in fields if count != most]
    return ", ".join(waits) or "waits for nothing"


def _bits(value: int, names: Mapping[int, str]) -> list[str]:
    found = [f"{name} ({bit})" for bit, name in sorted(names.items()) if value & bit]
    rest = value & ~sum(names)
    return found + [f"other bits ({rest})"] * bool(rest)


def _listed(words: list[str]) -> str:
    return ", ".join(words) or "none"
