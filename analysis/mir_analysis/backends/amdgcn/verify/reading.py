"""Questions that several of AMDGPU's rules ask of an instruction."""

from mir_analysis.backends.amdgcn.register_files import kind_of
from mir_analysis.syntax.nodes import wrapped
from mir_analysis.target.records import RegisterClass
from mir_analysis.verify.site import Argument, Site


def has(site: Site, feature: str) -> bool:
    """Whether the CPU is known to have it. With a guessed CPU, neither this nor `lacks` holds."""
    return knows_cpu(site) and site.target.has_feature(feature)


def lacks(site: Site, feature: str) -> bool:
    return knows_cpu(site) and not site.target.has_feature(feature)


def knows_cpu(site: Site) -> bool:
    return not site.is_guess


def cpu(site: Site) -> str:
    """For a message."""
    return site.target.spec.cpu or "the default CPU"


def named(site: Site, *names: str) -> list[Argument]:
    """Those of these operands that the opcode has."""
    return [operand for name in names if (operand := site.named(name))]


def number(operand: Argument | None) -> int:
    """An immediate's value; 0 for an operand that is absent or of another kind."""
    return wrapped(operand.value or 0) if operand and operand.is_immediate else 0


def class_of(operand: Argument) -> RegisterClass | None:
    """Of the whole register, whatever its subregister index."""
    return operand.register.base_class if operand.register else operand.register_class


def file_of(operand: Argument) -> str | None:
    """One of "sgpr", "vgpr" and "agpr", or "av" for a class with both vector files."""
    own = class_of(operand)
    return kind_of(own) if own and own.ts_flags else None
