"""What kind of instruction an AMDGPU opcode is, and which generation a subtarget belongs to."""

from mir_analysis.releases.syntax import SEXT_IS_NEG_BIT
from mir_analysis.target.records import Opcode
from mir_analysis.target.tables import Target

# SIInstrFlags in LLVM 22's SIDefines.h. Plain integers, since an IntFlag's `&` is slow.
SALU, VALU = 1 << 0, 1 << 1
SOP2, SOPC, SOPK = 1 << 3, 1 << 4, 1 << 5
SOP1, VOP1, VOP2, VOPC = 1 << 2, 1 << 7, 1 << 8, 1 << 9
VOP3, VOP3P, SDWA, DPP = 1 << 10, 1 << 12, 1 << 14, 1 << 15
SMRD, MIMG, VIMAGE, VSAMPLE = 1 << 19, 1 << 20, 1 << 21, 1 << 22
FLAT, DS, SPILL = 1 << 24, 1 << 25, 1 << 26
GATHER4, FLAT_SCRATCH = 1 << 37, 1 << 56
MUBUF, MTBUF, EXP, LDSDIR, VINTERP = 1 << 17, 1 << 18, 1 << 23, 1 << 28, 1 << 29
FLAT_GLOBAL, TIED_SOURCE_NOT_READ, GWS = 1 << 51, 1 << 60, 1 << 62
IMAGE = MIMG | VIMAGE | VSAMPLE

# The bits of a `src0_modifiers` operand.
NEG, ABS, OP_SEL, OP_SEL_HI = 1, 2, 4, 8

_GENERATIONS = {
    "gfx13": 13,
    "gfx12": 12,
    "gfx11": 11,
    "gfx10": 10,
    "gfx9": 9,
    "volcanic-islands": 8,
    "sea-islands": 7,
}
_LANE_ACCESS = frozenset(
    {"V_READLANE_B32", "V_WRITELANE_B32", "SI_RESTORE_S32_FROM_VGPR", "SI_SPILL_S32_TO_VGPR"}
)


def generation(target: Target) -> int:
    """6 for gfx6 and for the generic CPU, up to 13."""
    return next((number for name, number in _GENERATIONS.items() if target.has_feature(name)), 6)


def sext_bit(release: int) -> int:
    """The bit of a `src0_modifiers` operand that asks for sign extension."""
    return NEG if release in SEXT_IS_NEG_BIT else 16


def takes_integer_modifiers(opcode: Opcode, source: str) -> bool:
    """Whether an SDWA input, such as `src0`, has `sext` in the place of `neg` and `abs`."""
    index = opcode.operand_index(source)
    if index is None or not opcode.ts_flags & SDWA:
        return False
    # The tables give an exponent and a mask of classes the type of the first input.
    is_mistyped = source == "src1" and ("_LDEXP_" in opcode.name or "_CLASS_" in opcode.name)
    return is_mistyped or "_INT" in (opcode.operands[index].type_name or "")


def reads_exec(opcode: Opcode) -> bool:
    """Whether one of the backend's own opcodes acts only on the active lanes."""
    if opcode.ts_flags & VALU:
        return opcode.name not in _LANE_ACCESS
    return not (opcode.is_pre_isel or opcode.ts_flags & (SALU | SMRD))


def can_scale_offset(opcode: Opcode) -> bool:
    """Whether `cpol` may ask for the offset to be scaled, on a CPU that can do so."""
    if opcode.ts_flags & SMRD:
        # LLVM knows a scalar buffer access only by its final encoding.
        return opcode.is_pseudo or "BUFFER" not in opcode.name
    needed = ("vaddr",) if opcode.ts_flags & FLAT_SCRATCH else ("vaddr", "saddr")
    return bool(opcode.ts_flags & FLAT) and None not in map(opcode.operand_index, needed)
