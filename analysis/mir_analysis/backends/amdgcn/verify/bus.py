"""The limits on an instruction's SGPRs and literals."""

from collections.abc import Iterator
from dataclasses import replace

from mir_analysis.backends.amdgcn.constant_bus import BusUse, bus_limit, bus_use, literals
from mir_analysis.backends.amdgcn.constants import encodes_literals
from mir_analysis.backends.amdgcn.encoding import SOP2, SOPC, VALU
from mir_analysis.backends.amdgcn.verify.immediates import INLINE_CONSTANTS
from mir_analysis.backends.amdgcn.verify.reading import cpu, knows_cpu
from mir_analysis.backends.amdgcn.verify.vgpr_copies import offering_copies, vgpr_class
from mir_analysis.problems import Code, Note, Problem
from mir_analysis.syntax.nodes import Kind
from mir_analysis.verify.checked import CheckedInstr, CheckedOperand
from mir_analysis.words import listed

CONSTANT_BUS = Code(
    "constant-bus",
    "A vector instruction reads more SGPRs and literals than the constant bus carries.",
    "bb.0:\n  $vgpr0 = V_AND_B32_e64 undef $sgpr0, undef $sgpr1, implicit $exec\n",
)
LITERAL = Code(
    "literal",
    "An instruction has more literals than its encoding holds.",
    "bb.0:\n  $sgpr0 = S_MUL_I32 100, 200\n",
)

_WIDEST_BUS = 2


def check_bus(mi: CheckedInstr) -> Iterator[Problem]:
    target, opcode = mi.target, mi.opcode
    if not opcode.ts_flags & (VALU | SOP2 | SOPC):
        return
    nodes = [operand.node for operand in mi.operands]
    if opcode.ts_flags & VALU:
        use = bus_use(target, opcode, nodes, lambda name: mi.infos[name].register_class)
    else:
        use = BusUse([], [i for i in literals(target, opcode, nodes) if _is_source(mi, i)])
    if not knows_cpu(mi):
        # What is a literal, and what an implicit `$vcc` overlaps, depend on the CPU.
        users = [mi.operands[i] for i in use.registers if not mi.operands[i].flags.is_implicit]
        if len(users) > _WIDEST_BUS:
            yield _overloaded(mi, users, _WIDEST_BUS)
        return
    constants = [mi.operands[index] for index in use.literals]
    if constants and not encodes_literals(target, opcode):
        message = f"`{opcode.name}` cannot hold a literal on {cpu(mi)}: {constants[0].label}"
        message += f" needs a register or {INLINE_CONSTANTS}"
        sources = [source for constant in constants for source in _readers(mi, constant)]
        yield offering_copies(LITERAL.at(constants[0].span, message), mi, sources)
    elif len(constants) > 1:
        first, second = constants[:2]
        message = f"`{opcode.name}` holds one literal, but {first.label} and {second.label} differ"
        problem = LITERAL.at(second.span, message, notes=[Note(first.span, "the other literal")])
        sources = [source for constant in constants[1:] for source in _readers(mi, constant)]
        yield offering_copies(problem, mi, sources)
    elif len(use.positions) > (limit := bus_limit(target, opcode)):
        yield _overloaded(mi, [mi.operands[index] for index in use.positions], limit)


def _is_source(mi: CheckedInstr, index: int) -> bool:
    return mi.opcode.operands[index].name in ("src0", "src1")


def _overloaded(mi: CheckedInstr, users: list[CheckedOperand], limit: int) -> Problem:
    names = listed(map(_described, users), "and")
    # An implicit register cannot be changed, so the blame goes to a source.
    blamed = [user for user in users if not user.flags.is_implicit][-1]
    room = "1 SGPR or literal" if limit == 1 else f"{limit} SGPRs or literals"
    where = cpu(mi) if knows_cpu(mi) else "even the newest CPUs"
    problem = CONSTANT_BUS.at(
        blamed.span,
        f"{names} use the constant bus, but on {where} "
        f"`{mi.opcode.name}` can read only {room}; move {len(users) - limit} to a VGPR",
        notes=[
            Note(user.span, f"{_described(user)} uses the constant bus")
            for user in users
            if user is not blamed
        ],
    )
    return offering_copies(problem, mi, _sources_to_move(mi, users, len(users) - limit))


def _sources_to_move(
    mi: CheckedInstr, users: list[CheckedOperand], excess: int
) -> list[CheckedOperand]:
    """The last sources that take `excess` users off the bus; none if too few can be VGPRs."""
    moved: list[CheckedOperand] = []
    goal = _bus_load(mi, moved) - excess
    for user in reversed(users):
        sources = _readers(mi, user)
        can_move = all(vgpr_class(mi, source) for source in sources)
        if can_move and _bus_load(mi, sources + moved) < _bus_load(mi, moved):
            moved = sources + moved
        if _bus_load(mi, moved) <= goal:
            return moved
    return []


def _readers(mi: CheckedInstr, user: CheckedOperand) -> list[CheckedOperand]:
    """The sources that have the same register or literal, and so count as one."""
    sources = [
        each
        for each in mi.explicit
        if each.expected and each.expected.register_class and not each.flags.is_def
    ]
    if user.is_register:
        return [each for each in sources if each.name == user.name]
    return [each for each in sources if each.node.text == user.node.text]


def _bus_load(mi: CheckedInstr, moved: list[CheckedOperand]) -> int:
    """How many users the bus has once these sources are VGPRs."""
    nodes = [operand.node for operand in mi.operands]
    for source in moved:
        nodes[source.index] = replace(
            source.node, kind=Kind.REGISTER, name="$vgpr0", is_virtual=False
        )
    use = bus_use(mi.target, mi.opcode, nodes, lambda name: mi.infos[name].register_class)
    return len(use.positions)


def _described(operand: CheckedOperand) -> str:
    if operand.flags.is_implicit:
        return f"the implicit {operand.shown}"
    what = operand.shown if operand.is_register else f"the literal `{operand.node.text}`"
    return f"{operand.label} ({what})"
