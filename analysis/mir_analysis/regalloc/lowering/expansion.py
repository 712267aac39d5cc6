"""Turns PHIs, REG_SEQUENCE and its kin, and tied operands into copies."""

from collections import defaultdict

from mir_analysis.backends.amdgcn.register_files import kind_of
from mir_analysis.ir.opcodes import PHIS, inserted_position, writes_exec
from mir_analysis.regalloc.lowering.code import COPY, Listing, Ref, Run, Step, ref_of

ASSEMBLERS = frozenset({"REG_SEQUENCE", "INSERT_SUBREG", "EXTRACT_SUBREG", "SUBREG_TO_REG"})
_TERMINATOR_MOVES = {32: "S_MOV_B32_term", 64: "S_MOV_B64_term"}

#: A result, its source and the row that asks for the copy.
_Move = tuple[Ref, Ref, int]


def expand(code: Listing) -> None:
    for run in code.runs:
        run.steps = [new for step in run.steps for new in _expanded(code, step)]
    outgoing: dict[int, list[_Move]] = defaultdict(list)
    for run in code.runs:
        _replace_phis(code, run, outgoing)
    for index, moves in outgoing.items():
        _leave_with(code, code.runs[index], moves)


def _copy(code: Listing, result: Ref, source: Ref, row: int, at: int) -> Step:
    is_virtual = result.name in code.classes and source.name in code.classes
    return Step(COPY, [result.as_def(), source.as_use()], row, at, is_copy=is_virtual)


def _expanded(code: Listing, step: Step) -> list[Step]:
    if step.opcode in ASSEMBLERS:
        return [_copy(code, *move, step.row, step.at) for move in _assembled(code, step)]
    before, after = [], []
    for use in step.refs:
        result = use.tied_to
        if result is None or (use.name, use.subreg) == (result.name, result.subreg):
            continue
        if use.name == "$noreg":
            continue
        if use.is_read and _is_input(result, step) and result.name in code.classes:
            # Copying into the result first would destroy that other input.
            temporary = Ref(code.new_register(result))
            after.append(_copy(code, result, temporary, step.row, step.at))
            _rename(step, result, temporary)
        if use.is_read:
            before.append(_copy(code, result, use, step.row, step.at))
        _rename(step, use, result)
    return [*before, step, *after]


def _is_input(result: Ref, step: Step) -> bool:
    return any(ref.is_read and ref.name == result.name for ref in step.refs)


def _rename(step: Step, ref: Ref, to: Ref) -> None:
    """A bundle's head repeats the operands of its members, so it changes with them."""
    twins = [ref]
    if len(step.lines) > 1:
        alike = [r for r in step.refs if (r.name, r.is_def) == (ref.name, ref.is_def)]
        twins += [
            r for r in alike if not r.tied_to and not (ref.is_read and r.subreg != ref.subreg)
        ]
    for twin in twins:
        twin.name, twin.subreg = to.name, to.subreg
        twin.is_undef &= not twin.is_def


def _assembled(code: Listing, step: Step) -> list[tuple[Ref, Ref]]:
    """The copies, as results and sources, that build the step's result."""
    row, node = step.lines[0]
    result = ref_of(row, node, 0)

    def source(position: int) -> Ref:
        return ref_of(row, node, position)

    def index(position: int) -> str:
        operand = node.operands[position]
        numbered = code.target.subreg_index_by_id(operand.value) if operand.value else None
        return numbered.name if numbered else operand.name.removeprefix("%subreg.")

    if node.opcode == "EXTRACT_SUBREG":
        return [(result, _part(code, source(1), index(2)))]
    if node.opcode == "REG_SEQUENCE":
        explicit = sum(not operand.flags.is_implicit for operand in node.operands)
        parts = [(index(i + 1), source(i)) for i in range(1, explicit - 1, 2)]
    else:
        parts = [("", source(1))] if node.opcode == "INSERT_SUBREG" else []
        position = inserted_position(node)
        parts.append((index(position + 1), source(position)))
    is_direct = result.name not in code.classes or not (result.subreg or _is_input(result, step))
    whole = result if is_direct else Ref(code.new_register(result), is_def=True)
    moves = [(_part(code, whole, subreg), piece) for subreg, piece in parts]
    if moves:
        moves[0][0].is_undef = bool(moves[0][0].subreg)
    return moves if is_direct else [*moves, (result, whole)]


def _part(code: Listing, whole: Ref, subreg: str) -> Ref:
    target = code.target
    part = Ref(whole.name, subreg or whole.subreg, whole.is_def, whole.is_undef)
    inner, outer = target.subreg_index(subreg), target.subreg_index(whole.subreg)
    if inner and outer and (composed := target.compose(outer, inner)):
        part.subreg = composed.name
    physical = None if whole.name in code.classes else target.register(whole.name[1:])
    if inner and physical and (register := physical.subreg(inner)):
        part.name, part.subreg = f"${register.name}", ""
    return part


def _replace_phis(code: Listing, run: Run, outgoing: dict[int, list[_Move]]) -> None:
    """Each PHI gets a register of its own to cross the edges in.

    Nothing else reads that register, so PHIs may read one another and edges may be critical.
    """
    phis = [step for step in run.steps if step.opcode in PHIS]
    if not phis:
        return
    rest = [step for step in run.steps if step.opcode not in PHIS]
    restored = _after_exec_restore(code, rest)
    scalar: list[Step] = []
    vector: list[Step] = []
    for phi in phis:
        row, node = phi.lines[0]
        result = phi.refs[0]
        carrier = Ref(code.new_register(result))
        copies = scalar if _is_scalar(code, result) else vector
        copies.append(_copy(code, result, carrier, row, phis[0].at))
        inputs = {
            code.function.block_numbered[node.operands[i + 1].value or 0]: ref_of(row, node, i)
            for i in reversed(range(1, len(node.operands) - 1, 2))
        }
        for predecessor, source in inputs.items():
            outgoing[predecessor].append((carrier, source, row))
        if not inputs:
            copies[-1].become_implicit_def()
    run.steps = [*scalar, *rest[:restored], *vector, *rest[restored:]]


def _is_scalar(code: Listing, ref: Ref) -> bool:
    return ref.name not in code.classes or kind_of(code.classes[ref.name]) == "sgpr"


def _after_exec_restore(code: Listing, steps: list[Step]) -> int:
    """Where the threads that meet in a block are all active again."""
    place = 0
    for number, step in enumerate(steps):
        if step.is_terminator or not all(_is_scalar(code, ref) for ref in step.refs):
            break
        if step.opcode == "SI_END_CF" or (step.opcode.startswith("S_OR_") and _writes_exec(step)):
            place = number + 1
    return place


def _writes_exec(step: Step) -> bool:
    return writes_exec(step.lines[0][1])


def _leave_with(code: Listing, run: Run, moves: list[_Move]) -> None:
    """Puts copies above the terminators, or else just below the one that defines their source."""
    steps = run.steps
    first = next((i for i, step in enumerate(steps) if step.is_terminator), len(steps))
    late = {
        ref.name: i + 1 for i in range(first, len(steps)) for ref in steps[i].refs if ref.is_def
    }
    added: dict[int, list[Step]] = defaultdict(list)
    for result, source, row in moves:
        place = late.get(source.name, first)
        copy = _copy(code, result, source, row, steps[place].at if place < len(steps) else run.end)
        if place > first:
            copy.opcode = _TERMINATOR_MOVES.get(code.extent(result)[1], COPY)
            copy.is_terminator = True
        added[place].append(copy)
    for place in sorted(added, reverse=True):
        steps[place:place] = added[place]
