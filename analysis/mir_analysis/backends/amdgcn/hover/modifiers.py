"""What the value of an AMDGPU modifier means. The numbers are those of LLVM 22's SIDefines.h."""

from collections.abc import Mapping

from mir_analysis.backends.amdgcn import encoding
from mir_analysis.backends.amdgcn.hover.dpp import describe_dpp
from mir_analysis.backends.amdgcn.hover.waits import describe_mnemonic, describe_wait
from mir_analysis.ide.hovering.operands import HoveredOperand
from mir_analysis.ide.markdown import code
from mir_analysis.target.records import Opcode
from mir_analysis.target.tables import Target

_SELECTIONS = ("BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD")
_CHOICES = {
    "omod": ("the result is not scaled", "result * 2", "result * 4", "result / 2"),
    "clamp": ("the result is not clamped", "the result is clamped"),
    "dst_unused": ("UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"),
    **dict.fromkeys(("dst_sel", "src0_sel", "src1_sel"), _SELECTIONS),
}
_SCOPES = ("SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS")
_TEMPORAL = {1: "NT", 2: "HT", 4: "NT_RT", 5: "RT_NT", 6: "NT_HT"}
_ATOMIC_HINTS = {1: "RETURN", 2: "NT", 3: "NT_RETURN"}
_CASCADING_HINTS = {4: "CASCADE_RT", 6: "CASCADE_NT"}
# IsAtomicNoRet and IsAtomicRet in SIInstrFlags.
_ATOMIC = 1 << 57 | 1 << 58


def describe_operand(operand: HoveredOperand) -> str | None:
    """None unless the meaning is certain: what depends on the CPU needs a known one."""
    opcode, name, value = operand.opcode, operand.expected.name, operand.value
    if word := operand.operands[operand.index].word("MNEMONIC"):
        return describe_mnemonic(opcode.name, word)
    if value is None or name is None:
        return None
    target, context = operand.target, operand.context
    cpu = target if target.spec.cpu and target.knows_cpu and not context.choice.is_guess else None
    if name == "simm16":
        return describe_wait(opcode.name, value, cpu)
    meaning = _meaning(opcode, name, value, context.release, cpu)
    return meaning and f"{code(name)} = {value}: {meaning}"


def _meaning(opcode: Opcode, name: str, value: int, release: int, cpu: Target | None) -> str | None:
    # Instruction selection writes a true `i1` as -1.
    if value == -1 and name in ("clamp", "bound_ctrl"):
        value = 1
    if value < 0:
        return None
    if name in _CHOICES:
        return dict(enumerate(_CHOICES[name])).get(value)
    if name in ("src0_modifiers", "src1_modifiers", "src2_modifiers"):
        return _listed(_bits(value, _source_bits(opcode, name, release)))
    if name == "cpol":
        return _cache_policy(cpu, opcode, value) if cpu else None
    return describe_dpp(opcode, name, value, cpu)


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
        hint = [_temporal_hint(opcode, value & 7, scope)] if value & 7 else []
        has_more = target.has_feature("gfx1250-insts")
        others = _bits(value & ~31, {32: "nv", 2048: "scale_offset"} if has_more else {})
        return _listed([*hint, scope, *others])
    names = {1: "glc", 2: "slc"}
    if generation >= 10:
        names[4] = "dlc"
    elif target.has_feature("gfx940-insts"):
        names = {1: "glc" if opcode.ts_flags & encoding.SMRD else "sc0", 2: "nt", 16: "sc1"}
    elif target.has_feature("gfx90a-insts"):
        names[16] = "scc"
    return _listed(_bits(value, names))


def _temporal_hint(opcode: Opcode, hint: int, scope: str) -> str:
    if opcode.ts_flags & _ATOMIC:
        can_cascade = scope in ("SCOPE_DEV", "SCOPE_SYS")
        access, names = "ATOMIC", _ATOMIC_HINTS | (_CASCADING_HINTS if can_cascade else {})
    # gfx1250's transfers to and from LDS both load and store, so the name gives the direction.
    elif opcode.may_store and (not opcode.may_load or "_STORE_" in opcode.name):
        access, names = "STORE", _TEMPORAL | {3: "WB", 7: "NT_WB"}
    else:
        access, names = "LOAD", _TEMPORAL | {3: "LU"}
    if access != "ATOMIC" and scope == "SCOPE_SYS":
        names[3] = "BYPASS"
    return f"TH_{access}_{names[hint]}" if hint in names else f"th:{hint}"


def _bits(value: int, names: Mapping[int, str]) -> list[str]:
    found = [f"{name} ({bit})" for bit, name in sorted(names.items()) if value & bit]
    rest = value & ~sum(names)
    return [*found, f"other bits ({rest})"] if rest else found


def _listed(words: list[str]) -> str:
    return ", ".join(words) or "none"
