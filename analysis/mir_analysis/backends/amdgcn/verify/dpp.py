"""The lane pattern of a data-parallel instruction."""

from collections.abc import Iterator

from mir_analysis.backends.amdgcn.encoding import generation
from mir_analysis.backends.amdgcn.verify.reading import cpu, has, knows_cpu, named, number
from mir_analysis.problems import Code, Problem
from mir_analysis.verify.checked import CheckedInstr

WRONG_DPP = Code(
    "dpp-control",
    "`dpp_ctrl` is no lane pattern, or not one that this CPU has for this instruction.",
    "bb.0:\n  $vgpr0 = V_MOV_B32_dpp undef $vgpr0, undef $vgpr1, 256, 15, 15, 0, implicit $exec\n",
)

_ROW_SHARE = range(0x150, 0x160)
# A name, its values, and the generations that have it.
_ALL, _OLD, _NEW = range(100), range(10), range(10, 100)
_PATTERNS = (
    ("quad_perm", range(0x100), _ALL),
    ("row_shl", range(0x101, 0x110), _ALL),
    ("row_shr", range(0x111, 0x120), _ALL),
    ("row_ror", range(0x121, 0x130), _ALL),
    ("a shift of the whole wave", range(0x130, 0x140, 4), _OLD),
    ("row_mirror", range(0x140, 0x142), _ALL),
    ("row_bcast", range(0x142, 0x144), _OLD),
    ("row_share or row_newbcast", _ROW_SHARE, _NEW),
    ("row_xmask", range(0x160, 0x170), _NEW),
)
_WIDE_MULTIPLIES = ("V_MUL_LO_U32_e64", "V_MUL_HI_U32_e64", "V_MUL_HI_I32_e64", "V_MAD_U32_e64")


def check_dpp(mi: CheckedInstr) -> Iterator[Problem]:
    control = mi.named("dpp_ctrl")
    if control and control.is_immediate and (fault := _fault(mi, number(control) % (1 << 32))):
        yield WRONG_DPP.at(control.span, f"`dpp_ctrl` {control.value} {fault}")


def _fault(mi: CheckedInstr, value: int) -> str | None:
    pattern = next((each for each in _PATTERNS if value in each[1]), None)
    if pattern is None:
        return "encodes no lane pattern"
    name, _, generations = pattern
    if not knows_cpu(mi) or (value in _ROW_SHARE and has(mi, "gfx90a-insts")):
        return None
    if generation(mi.target) not in generations:
        return f"is {name}, which {cpu(mi)} does not have"
    if value not in _ROW_SHARE and _is_double_precision(mi):
        return f"is {name}, but `{mi.opcode.name}` allows only 336 to 351, which share one lane"
    return None


def _is_double_precision(mi: CheckedInstr) -> bool:
    """Whether it runs on the 64-bit ALU."""
    name = mi.opcode.name
    if not has(mi, "dpp-64bit") or name == "V_MOV_B64_DPP_PSEUDO":
        return False
    if name.startswith(_WIDE_MULTIPLIES):
        return has(mi, "gfx1250-insts")
    operands = named(mi, "vdst", "src0", "src1", "src2")
    classes = (each.expected.register_class for each in operands if each.expected)
    return any(each and each.name in ("vreg_64", "vreg_64_align2") for each in classes)
