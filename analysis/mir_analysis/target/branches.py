"""The endings of a block that each backend's `analyzeBranch` understands.

llc holds a block's successors to its branches only where that function succeeds. AMDGPU's is
described in full. Of the others only the plain endings are: no branch, a jump, a conditional
branch, or a conditional branch and then a jump.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from mir_analysis.syntax.nodes import Instruction, Kind


class Exit(NamedTuple):
    """The places of the branches among the block's terminators."""

    conditional: int | None = None
    jump: int | None = None


_JUMPS_AND_CONDITIONALS = {
    "aarch64": ("B", "Bcc|[CT]BN?Z[WX]|CB[WX]Pr[ir]"),
    "amdgcn": ("S_BRANCH", "S_CBRANCH_(SCC[01]|(VCC|EXEC)N?Z)"),
    "arm": ("(t2?)?B", "(t2?)?Bcc"),
    "avr": ("RJMPk", "BR(EQ|NE|SH|LO|MI|PL|GE|LT)k"),
    "bpf": ("JMP", ""),
    "hexagon": ("J2_jump", "J2_jump[tf](new)?(pt)?|ENDLOOP[01]"),
    "lanai": ("BT", "BRCC"),
    "loongarch": ("PseudoBR|B", "B(EQ|NE)Z?|B(LT|GE)U?|BC(EQ|NE)Z"),
    "mips": ("B|J", "B(EQ|NE|[GL][TE]Z)(64)?|BC1[TF]"),
    "msp430": ("JMP", "JCC"),
    "ppc": ("B", "BCC|BCn?|BDN?Z8?"),
    "riscv": ("PseudoBR", "B(EQ|NE)|B(LT|GE)U?"),
    "sparc": ("BA", "F?BCOND"),
    "systemz": ("JG?", "BRCL?"),
    "x86": ("JMP_1", "JCC_1"),
}
_EXEC_UPDATE = re.compile(r"S_(MOV|X?OR|AND|ANDN2|AND_SAVEEXEC)_B(32|64)_term")
_X86_CONDITIONS = range(16)


def analyze_branch(backend: str, terminators: Sequence[Instruction]) -> Exit | None:
    """None where LLVM gives up, or might."""
    if backend not in _JUMPS_AND_CONDITIONALS:
        return None
    return _exit(backend, "".join([_kind(backend, instruction) for instruction in terminators]))


@lru_cache(maxsize=256)
def _exit(backend: str, kinds: str) -> Exit | None:
    # AMDGPU passes over updates of EXEC, and does not look beyond a jump.
    match = re.fullmatch("e*(c)?(?:(j).*)?" if backend == "amdgcn" else "(c)?(j)?", kinds)
    if match is None:
        return None
    return Exit(*(match.start(group) if match[group] else None for group in (1, 2)))


def _kind(backend: str, instruction: Instruction) -> str:
    jump, conditional = _JUMPS_AND_CONDITIONALS[backend]
    opcode, operands = instruction.opcode, instruction.operands
    if sum(operand.kind is Kind.BLOCK for operand in operands) != 1:
        return "e" if _EXEC_UPDATE.fullmatch(opcode) else "?"
    if re.fullmatch(jump, opcode):
        return "j"
    if backend == "x86" and not _is_plain_x86_branch(instruction):
        return "?"
    return "c" if re.fullmatch(conditional, opcode) else "?"


def _is_plain_x86_branch(branch: Instruction) -> bool:
    codes = [operand.value for operand in branch.operands if operand.kind is Kind.IMMEDIATE]
    is_undef = any(operand.flags.is_undef for operand in branch.operands)
    return len(codes) == 1 and codes[0] in _X86_CONDITIONS and not is_undef
