"""Questions that several of AMDGPU's rules ask of an instruction."""

from mir_analysis.backends.amdgcn.register_files import kind_of
from mir_analysis.syntax.nodes import wrapped
from mir_analysis.target.records import RegisterClass
from mir_analysis.verify.checked import CheckedInstr, CheckedOperand


def has(mi: CheckedInstr, feature: str) -> bool:
    """Whether the CPU is known to have it. With a guessed CPU, neither this nor `lacks` holds."""
    return knows_cpu(mi) and mi.target.has_feature(feature)


def lacks(mi: CheckedInstr, feature: str) -> bool:
    return knows_cpu(mi) and not mi.target.has_feature(feature)


def knows_cpu(mi: CheckedInstr) -> bool:
    return not mi.is_guess


def cpu(mi: CheckedInstr) -> str:
    """For a message."""
    return mi.target.spec.cpu or "the default CPU"


def named(mi: CheckedInstr, *names: str) -> list[CheckedOperand]:
    """Those of these operands that the opcode has."""
    return [operand for name in names if (operand := mi.named(name))]


def number(operand: CheckedOperand | None) -> int:
    """An immediate's value; 0 for an operand that is absent or of another kind."""
    return wrapped(operand.value or 0) if operand and operand.is_immediate else 0


def class_of(operand: CheckedOperand) -> RegisterClass | None:
    """Of the whole register, whatever its subregister index."""
    return operand.register.base_class if operand.register else operand.register_class


def file_of(operand: CheckedOperand) -> str | None:
    """One of "sgpr", "vgpr" and "agpr", or "av" for a class with both vector files."""
    own = class_of(operand)
    return kind_of(own) if own and own.ts_flags else None
