"""What instructions do to the set of live physical registers, as LLVM 22's verifier counts it.

The verifier keeps a set of registers, not of units: whatever happens to a register happens to its
sub-registers, and nothing to the registers that contain it. Here the set is a bit set of ids.
Where the truth is unknown the set errs on the large side, which can only hide an error.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

from mir_analysis.caching import cached_on_argument
from mir_analysis.ir.context import Context
from mir_analysis.ir.opcodes import DEBUG
from mir_analysis.ir.operands import reads_register
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.syntax.nodes import Instruction, Kind, Operand
from mir_analysis.syntax.shapes import Sample
from mir_analysis.target.backend import backend_of
from mir_analysis.target.records import Register
from mir_analysis.target.tables import Target
from mir_analysis.verify.checked import INLINE_ASM

EVERYTHING = -1

_REMEMBERED_SAMPLES = 20_000
_PLAIN_CONVENTIONS = ("ccc", "fastcc")
# The attributes, and the options of llc, that can call for a frame pointer or a base pointer.
_FRAME_ATTRIBUTES = ("frame-pointer", "stackrealign", "alignstack")
_FRAME_OPTIONS = ("frame-pointer", "stackrealign")
# Each of these in the IR can choose another list of callee-saved registers.
_SAVING_WORDS = ("interrupt", "no_caller_saved", "vscale", "swifterror", "eh.return", "cfguard")


class LivenessStep(NamedTuple):
    """`reads` has the operands that need a value, each by its position. Any part will do."""

    reads: tuple[tuple[int, Register], ...] = ()
    ended: int = 0
    defined: int = 0


class ChunkLiveness(NamedTuple):
    """A chunk's bundles that touch physical registers, and what they add up to."""

    bundles: list[tuple[Sequence[int], Sequence[LivenessStep], int, int]]
    read: int
    ended: int
    defined: int


_NOTHING = LivenessStep()


class PhysicalRegisters:
    """The physical registers of one function. `only` has the registers whose reads are checked,
    where llc has shown them not to be reserved; by default, all that cannot be reserved are."""

    def __init__(
        self, context: Context, target: Target, only: Collection[Register] | None = None
    ) -> None:
        self._only = only
        self.target = target
        self._context = context
        info = context.header.machine_function_info
        is_guess = context.choice.is_guess
        self.backend = backend = backend_of(target)
        self.reserved = backend.reserved_type()(
            backend,
            target,
            context.ir,
            info,
            is_guess=is_guess,
            is_frameless=_is_frameless(context),
        )
        self._narrowed = {} if is_guess else backend.narrowed_implicits(target)
        self._steps: dict[tuple[Sample, bool], LivenessStep] = {}

    def step(self, sample: Sample, is_member: bool) -> LivenessStep:
        """`is_member` means inside a bundle's braces."""
        if (step := self._steps.get((sample, is_member))) is None:
            if len(self._steps) > _REMEMBERED_SAMPLES:
                self._steps.clear()
            step = self._steps[sample, is_member] = self._step(sample.instruction, is_member)
        return step

    def ids(self, names: Iterable[str]) -> int:
        """Of these registers and their parts. A misspelt name may mean any."""
        registers = [self.target.register(name[1:]) for name in names if name != "$noreg"]
        return reduce(or_, [r.inclusive_ids if r else EVERYTHING for r in registers], 0)

    def clobbered(self, mask: Operand) -> int:
        if named := self.target.register_mask(mask.name):
            return ~named.preserved.ids
        if not mask.token("CUSTOM_MASK"):
            return 0
        registers = {self.target.register(name[1:]) for name in mask.words("PHYSICAL")}
        return 0 if None in registers else ~sum(1 << r.id for r in registers if r)

    @cached_property
    def pristine(self) -> int:
        """Once the prologue's saves are known, other callee-saved registers are live everywhere."""
        header, module, ir = self._context.header, self._context.module, self._context.ir
        if not all(map(header.is_reliable, ("stack", "fixedStack", "frameInfo"))):
            return EVERYTHING
        objects = [*header.stack.values(), *header.fixed_stack.values()]
        saved = [name for o in objects if (name := o.node.get("callee-saved-register").text)]
        if not saved and not header.frame_info.get("isCalleeSavedInfoValid").boolean:
            return 0
        if (own := header.field("calleeSavedRegisters")).items:
            names = [item.text for item in own.items]
        elif ir and self.backend.is_entry_convention(ir.calling_convention):
            return 0
        elif (ir and ir.calling_convention not in _PLAIN_CONVENTIONS) or (
            module and any(map(module.mentions, _SAVING_WORDS))
        ):
            return EVERYTHING
        else:
            names = [f"${register.name}" for register in self.target.callee_saved]
        spilled = max(self.ids(saved), 0)
        registers = filter(None, (self.target.register(name[1:]) for name in names))
        return reduce(or_, [r.inclusive_ids for r in registers if not spilled >> r.id & 1], 0)

    def _step(self, instruction: Instruction, is_member: bool) -> LivenessStep:
        if instruction.is_broken:
            return LivenessStep(defined=EVERYTHING)
        if instruction.opcode in DEBUG:
            return _NOTHING
        narrows = not is_member and instruction.opcode not in INLINE_ASM
        reads, implicit = [], []
        ended = defined = written = 0
        for position, operand in enumerate(instruction.operands):
            name, flags = operand.name, operand.flags
            if operand.kind is Kind.REGISTER_MASK:
                ended |= self.clobbered(operand)
            if operand.kind is not Kind.REGISTER or operand.is_virtual or name == "$noreg":
                continue
            if narrows and flags.is_implicit:
                name = self._narrowed.get(name, name)
            register = self.target.register(name[1:])
            if register is None:
                defined |= EVERYTHING if flags.is_def else 0
                continue
            if flags.is_implicit:
                implicit.append(register)
            if flags.is_def:
                written |= register.units
            if flags.is_def and not flags.is_dead:
                defined |= register.inclusive_ids
            elif flags.is_def or (flags.is_killed and reads_register(operand)):
                ended |= register.inclusive_ids
            if not flags.is_def and reads_register(operand) and self._is_checked(register):
                reads.append((position, register))
        # An implicit operand that contains the register answers for it.
        needed = [
            (position, part)
            for position, part in reads
            if not any(part is not r and part.units & r.units == part.units for r in implicit)
        ]
        defined |= self._omitted_results(instruction, written)
        return (
            LivenessStep(tuple(needed), ended, defined) if needed or ended or defined else _NOTHING
        )

    def _is_checked(self, register: Register) -> bool:
        return not self.reserved.perhaps(register) if self._only is None else register in self._only

    def _omitted_results(self, instruction: Instruction, written: int) -> int:
        """A missing `implicit-def` is an error of its own."""
        opcode = self.target.opcode(instruction.opcode)
        if opcode is None or opcode.is_call or opcode.is_variadic:
            return 0
        omitted = [r.inclusive_ids for r in opcode.implicit_defs if not r.units & written]
        return reduce(or_, omitted, 0)


def _is_frameless(context: Context) -> bool:
    header, ir, run_line = context.header, context.ir, context.run_line
    arguments = run_line.arguments if run_line else ()
    options = {argument.text.partition("=")[0].lstrip("-") for argument in arguments}
    return not (
        header.stack
        or header.frame_info.entries
        or any(map(header.flag, ("hasEHFunclets", "callsEHReturn", "callsUnwindInit")))
        or not options.isdisjoint(_FRAME_OPTIONS)
        or (ir and any(name in ir.attributes for name in _FRAME_ATTRIBUTES))
        or (context.module and context.module.mentions('"frame-pointer"'))
    )


@cached_on_argument
def physical_registers_of(context: Context) -> PhysicalRegisters | None:
    return PhysicalRegisters(context, context.target) if context.target else None


@per_chunk
def chunk_liveness(chunk: Chunk, physical: PhysicalRegisters) -> ChunkLiveness:
    members = {position for bundle in chunk.bundles for position in bundle[1:]}
    steps = [physical.step(s[2], position in members) for position, s in enumerate(chunk.sketches)]
    if steps.count(_NOTHING) == len(steps):
        return ChunkLiveness([], 0, 0, 0)
    bundles: list[tuple[Sequence[int], Sequence[LivenessStep], int, int]] = []
    read = ended = defined = 0
    for positions, group in zip(chunk.grouped(range(len(steps))), chunk.grouped(steps)):
        ends = defines = 0
        for step in group:
            ends |= step.ended
            defines |= step.defined
            for _, register in step.reads:
                read |= register.inclusive_ids
        bundles.append((positions, group, ends, defines))
        ended |= ends
        defined = after(defined, ends, defines)
    return ChunkLiveness(bundles, read, ended, defined)


def after(live: int, ended: int, defined: int) -> int:
    if ended:
        live ^= live & ended
    return live | defined if defined else live
