"""The registers that a function for a CPU may be given: all that it does not reserve.

Guarded by tests/regalloc/test_cpu_budgets.py, and scored by conformance/cpu_spills.py.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple, cast

from mir_analysis.flow.effects import PHYSICAL
from mir_analysis.flow.models import model_for
from mir_analysis.flow.pressure import Pressure
from mir_analysis.flow.whole_registers import WholeRegisterModel
from mir_analysis.ir.context import Context
from mir_analysis.regalloc.calls import call_excesses
from mir_analysis.regalloc.pools import CallExcess, Measure, Pool, RegisterBudget
from mir_analysis.regalloc.rematerialization import fits_by_rematerializing
from mir_analysis.releases.rules import UNUSED_FRAME_POINTER_RESERVED
from mir_analysis.target.backend import backend_of
from mir_analysis.target.tables import Target
from mir_analysis.text import Span

# These take a value in a stack slot as well as in a register.
_TAKE_STACK_SLOTS = ("STACKMAP", "PATCHPOINT", "STATEPOINT")


class Reservation(NamedTuple):
    """A register that this function reserves. `span` is what made it do so, if that is written."""

    register: str
    purpose: str
    span: Span | None = None


class CpuBudget(RegisterBudget):
    """For a backend whose `pressure_model` is a `WholeRegisterModel`."""

    def __init__(
        self, context: Context, target: Target, reservations: Sequence[Reservation]
    ) -> None:
        self._model = cast("WholeRegisterModel", model_for(target))
        self._reserved = [
            (register.units, reservation)
            for reservation in (*reservations, *_by_attributes(context))
            if (register := target.register(reservation.register))
        ]

    def pools(self, pressure: Pressure) -> dict[str, Pool]:
        return {
            file: self._pool(pressure, file)
            for file in self._model.allocatable
            if file in pressure.peaks or file not in self._model.absent
        }

    def tight_pools(self, pressure: Pressure) -> list[Pool]:
        exceeded = super().tight_pools(pressure)
        return [pool for pool in exceeded if not fits_by_rematerializing(pressure, pool)]

    def call_excesses(self, pressure: Pressure, index: int) -> Iterator[CallExcess]:
        reserved = reduce(or_, (units for units, _ in self._reserved), 0)
        return call_excesses(pressure.liveness, index, self._model, reserved)

    def has_room_elsewhere(self, opcode_name: str, pool: Pool) -> bool:
        return opcode_name in _TAKE_STACK_SLOTS

    def summary(self, pressure: Pressure) -> str:
        pools = self.pools(pressure)
        used = [f"{pools[file].capacity} {file}" for file in pools if file in pressure.peaks]
        return f"Budget: {', '.join(used)}." if used else ""

    def _pool(self, pressure: Pressure, file: str) -> Pool:
        registers = self._model.allocatable[file]
        taken = {
            register.units: reservation
            for register in registers
            for units, reservation in self._reserved
            if register.units & units
        }
        capacity = len(registers) - len(taken)
        words = f"the budget is {capacity}"
        if taken:
            purposes = (f"`${each.register}` is {each.purpose}" for each in taken.values())
            words += f": {', '.join(purposes)}"
        else:
            words += ": the target can allocate no more"
        if (peak := pressure.peaks.get(file)) and peak.registers > capacity:
            # Pressure counts a frame pointer that is live, though it takes no value's place.
            before, after = pressure.liveness.around(peak.chunk, peak.row, PHYSICAL)
            live = before.get(PHYSICAL, 0) | after.get(PHYSICAL, 0)
            capacity += sum(1 for units in taken if units & live)
        return Pool(
            Measure(self._model.counters, (file,)),
            capacity,
            words,
            next((each.span for each in taken.values() if each.span), None),
            why_it_may_fit="Constants count here, but can be made again where they are used",
        )


def _by_attributes(context: Context) -> list[Reservation]:
    """What the function's calling convention and attributes reserve."""
    words = (context.ir.calling_convention, *context.ir.attributes) if context.ir else ()
    by_word = backend_of(context.target).extra_reserved
    return [
        Reservation(register, f"reserved for `{word}`")
        for word in words
        for register in by_word.get(word, ())
    ]


def frame_pointer(
    context: Context, register: str, *, needed_by: Sequence[str] = (), even_unused: bool = False
) -> list[Reservation]:
    """The frame pointer, if the function has one by the rules that every `hasFP` shares.

    `needed_by` names the backend's further flags, of the function or its `frameInfo`, that call for
    one. With `even_unused`, the backend also follows LLVM's `FramePointerIsReserved`.
    """
    header, frame = context.header, context.header.frame_info
    policy, span = _frame_pointer_policy(context)
    reserves_unused = even_unused and context.release in UNUSED_FRAME_POINTER_RESERVED
    if (
        policy == "all"
        or (policy in ("non-leaf", "reserved") and reserves_unused)
        or (policy.startswith("non-leaf") and frame.get("hasCalls").boolean)
    ):
        return [Reservation(register, "the frame pointer", span)]
    flags = ("isFrameAddressTaken", *needed_by)
    if (
        any(frame.get(flag).boolean or header.flag(flag) for flag in flags)
        or has_variable_sized_objects(context)
        or is_stack_realigned(context)
    ):
        return [Reservation(register, "the frame pointer")]
    return []


def _frame_pointer_policy(context: Context) -> tuple[str, Span | None]:
    """As in llc, the function's attribute wins over the RUN line's option."""
    if stated := context.header.frame_info.get("framePointerPolicy").text:
        return stated, None
    if context.ir and "frame-pointer" in context.ir.attributes:
        return context.ir.attributes["frame-pointer"], context.ir.attribute_span("frame-pointer")
    asked = context.run_line.value("frame-pointer") if context.run_line else None
    return asked or "none", None


def has_variable_sized_objects(context: Context) -> bool:
    return any(item.type == "variable-sized" for item in context.header.stack.values())


def is_stack_realigned(context: Context) -> bool:
    """LLVM's `hasStackRealignment`."""
    attributes = context.ir.attributes if context.ir else {}
    if "no-realign-stack" in attributes or context.target is None:
        return False
    stated = context.header.frame_info.get("maxAlignment").integer or 1
    largest = max([stated, *(item.alignment or 1 for item in context.header.stack.values())])
    is_forced = "stackrealign" in attributes or "alignstack" in attributes
    return is_forced or largest > int(context.target.fact("stack_alignment"))
