"""What a block may list as live in, and which registers may be `renamable`."""

from collections.abc import Iterator, Sequence

from mir_analysis.ir.blocks import Block
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.function import Function
from mir_analysis.problems import Code, Fix, Problem
from mir_analysis.syntax.nodes import Kind, LiveIns, Operand
from mir_analysis.target.records import Register
from mir_analysis.text import Span
from mir_analysis.verify.checked import CheckedInstr
from mir_analysis.verify.control.places import is_entered_sideways, label_span, listed
from mir_analysis.verify.control.steps import PhysicalRegisters, physical_registers_of
from mir_analysis.verify.edits import flag_span, without_flag

NOT_LIVE_OUT = Code(
    "not-live-out",
    "A flags register is live into a block, but has no value at the end of a predecessor.",
    "bb.0:\n  S_NOP 0\nbb.1:\n  liveins: $scc\n",
)
ALLOCATABLE_LIVE_IN = Code(
    "allocatable-live-in",
    "In a function with PHIs, an allocatable register is live into a block other than the entry.",
    "bb.0:\n  %0:sreg_32 = S_MOV_B32 0\nbb.1:\n  liveins: $vgpr0\n  %1:sreg_32 = PHI %0, %bb.0\n",
)
RENAMABLE_RESERVED = Code(
    "renamable-reserved",
    "A reserved register is marked `renamable`.",
    "bb.0:\n  renamable $m0 = S_MOV_B32 0\n",
)


def check_live_ins(facts: FunctionFacts, block: Block) -> Iterator[Problem]:
    physical = physical_registers_of(facts.function.context)
    if physical is None or not block.live_ins or not _bars_allocatable(facts, block):
        return
    for operand, span in listed(facts.function, block, LiveIns):
        register = physical.target.register(operand.name[1:])
        if register and register.is_allocatable and not physical.reserved.perhaps(register):
            message = (
                f"while a function may have PHIs, `{operand.name}` can be live only into its entry "
                "or a landing pad; copy it to a virtual register"
            )
            yield ALLOCATABLE_LIVE_IN.at(span, message, subjects=[f"live-in {operand.name}"])


def may_be_live_in(
    facts: FunctionFacts, block: Block, physical: PhysicalRegisters, register: Register
) -> bool:
    """Whether llc is sure to accept it in the block's list."""
    if register.is_allocatable:
        return not _bars_allocatable(facts, block)
    return not block.predecessors or f"${register.name}" != physical.backend.flags_register


def _bars_allocatable(facts: FunctionFacts, block: Block) -> bool:
    properties = facts.properties
    may_have_phis = properties.has_phis or facts.function.header.flag("noPhis") is False
    is_checked = may_have_phis and properties.tracks_liveness
    return is_checked and block.index > 0 and not is_entered_sideways(block)


def missing_live_outs(
    function: Function, block: Block, physical: PhysicalRegisters, live: int
) -> list[tuple[Register, Block]]:
    """What a successor expects and `live` lacks, with the first such successor.

    llc follows a live-in back only if it is not allocatable and overlaps no other register.
    """
    name = physical.backend.flags_register
    for successor in map(function.blocks.__getitem__, block.successors):
        for operand in successor.live_ins:
            register = physical.target.register(name[1:]) if operand.name == name else None
            if register and not live >> register.id & 1 and not physical.reserved.perhaps(register):
                return [(register, successor)]
    return []


def not_live_out(
    facts: FunctionFacts,
    block: Block,
    successor: Block,
    register: Register,
    ends: Sequence[tuple[Operand, Span]],
) -> Problem:
    """`ends` has the operands that ended the register's last value in the block."""
    message = f"`${register.name}` is live into {successor.name}, but "
    if not ends:
        message += f"its predecessor {block.name} neither defines it nor has it live in"
        return NOT_LIVE_OUT.at(label_span(facts.function, block), message)
    operand, span = ends[0]
    if operand.kind is Kind.REGISTER_MASK:
        return NOT_LIVE_OUT.at(span, f"{message}this call does not preserve it")
    flag = "dead" if operand.flags.is_def else "killed"
    fix = Fix(f"Remove the `{flag}` flag of `{operand.name}`", (without_flag(operand, span, flag),))
    message += f"`{flag}` ends its value here"
    return NOT_LIVE_OUT.at(flag_span(operand, span, flag), message, fixes=[fix])


def check_renamable(mi: CheckedInstr) -> Iterator[Problem]:
    opcode = mi.opcode
    for operand in mi.operands:
        if not operand.flags.is_renamable or operand.register is None:
            continue
        # LLVM ignores the flag where the opcode has demands of its own on the allocator.
        is_ignored = (
            opcode.has_extra_def_regalloc_req
            if operand.flags.is_def
            else opcode.has_extra_src_regalloc_req
        )
        physical = physical_registers_of(mi.context)
        if physical and not is_ignored and physical.reserved.surely(operand.register):
            yield RENAMABLE_RESERVED.at(
                flag_span(operand.node, operand.span, "renamable"),
                f"{operand.shown} is reserved in this function, so it cannot be `renamable`",
                fixes=[
                    Fix(
                        "Remove `renamable`",
                        (without_flag(operand.node, operand.span, "renamable"),),
                    )
                ],
                subjects=[f"renamable {operand.name}"],
            )
