"""What a timeline says of registers: where pressure rose, which figures mislead, and the end.

Guarded by tests/cli/test_passes_story.py.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from mir_analysis.ide.debugging.timeline.figures import Figures, FileUse, figures
from mir_analysis.ide.debugging.timeline.steps import Timeline
from mir_analysis.releases.passes import name_among
from mir_analysis.target.backend import Backend, backend_of

_NOT_COALESCED = (
    "Between PHI elimination and coalescing, a value and its copies each count, "
    "though most will share a register."
)
_UNBANKED = "Values that have no register bank yet count in no register file."
_CLASSES_NOT_FINAL = "Selection leaves some values in the wrong register file, until {} has run."


@dataclass(frozen=True)
class StepAccount:
    """`artefact` says why the step's pressure is not what the function needs, if it is not.

    `raised_most` has the rise of each register file that no other step raised more.
    """

    figures: Figures
    occupancy: int | None
    has_virtual_registers: bool
    artefact: str | None
    raised_most: Mapping[str, int]


@dataclass(frozen=True)
class FinalUse:
    """`is_reported` says that llc gave the totals. Otherwise they are counted in the last step."""

    files: Sequence[FileUse]
    occupancy: int | None
    scratch_bytes: int | None
    is_reported: bool


@dataclass(frozen=True)
class RegisterStory:
    """`steps` has one account for each of the timeline's. `end` needs allocated code."""

    steps: Sequence[StepAccount]
    end: FinalUse | None


def register_story(timeline: Timeline) -> RegisterStory:
    backend = backend_of(timeline.steps[0].state.unit.context.target)
    artefacts = _artefacts([step.name for step in timeline.steps], backend)
    accounts: list[StepAccount] = []
    for index, step in enumerate(timeline.steps):
        found, unit = figures(step.state), step.state.unit
        artefact = _UNBANKED if "unbanked" in found.pressure else artefacts.get(index)
        if accounts and not step.is_change:
            accounts.append(replace(accounts[-1], artefact=artefact))
            continue
        occupancy = backend.occupancy_at_step(unit, found.pressure, timeline.reported)
        waves = occupancy.number if occupancy else None
        accounts.append(StepAccount(found, waves, unit.facts.mentions_registers, artefact, {}))
    for file, (index, rise) in _largest_rises(timeline, accounts, backend).items():
        marks = {**accounts[index].raised_most, file: rise}
        accounts[index] = replace(accounts[index], raised_most=marks)
    return RegisterStory(accounts, _end(timeline, accounts[-1], backend))


def _artefacts(names: Sequence[str], backend: Backend) -> dict[int, str]:
    def place(name: str) -> int | None:
        found = name_among(name, names)
        return names.index(found) if found else None

    artefacts: dict[int, str] = {}
    if fixing := [index for index in map(place, backend.class_fixing_passes) if index is not None]:
        last = max(fixing)
        artefacts |= dict.fromkeys(range(last), _CLASSES_NOT_FINAL.format(names[last]))
    # With no coalescer, as at -O0, the copies stay and their pressure is real.
    first, end = place("phi-node-elimination"), place("register-coalescer")
    if first is not None and end is not None:
        artefacts |= dict.fromkeys(range(first, end), _NOT_COALESCED)
    return artefacts


def _largest_rises(
    timeline: Timeline, accounts: Sequence[StepAccount], backend: Backend
) -> dict[str, tuple[int, int]]:
    """For each file, the step and its rise over the last figure that is no artefact.

    Once the registers are allocated, pressure no longer decides how many are used.
    """
    largest: dict[str, tuple[int, int]] = {}
    before: Mapping[str, int] | None = None
    for index, account in enumerate(accounts):
        if account.artefact or not account.has_virtual_registers:
            continue
        now = account.figures.pressure
        if before is not None and timeline.steps[index].is_change:
            rises = {file: now.get(file, 0) - before.get(file, 0) for file in now | dict(before)}
            together = sum(rises.get(file, 0) for file in backend.interchangeable_files)
            for file, rise in rises.items():
                net = min(rise, together) if file in backend.interchangeable_files else rise
                if net > largest.get(file, (0, 0))[1]:
                    largest[file] = index, net
        before = now
    return largest


def _end(timeline: Timeline, last: StepAccount, backend: Backend) -> FinalUse | None:
    if last.has_virtual_registers or any(step.fault for step in timeline.steps):
        return None
    # Where a callee is unknown, llc gives formulas for some figures, and the rest tell little.
    usage_format, reported = backend.usage_format(), timeline.reported
    is_reported = usage_format is not None and usage_format.is_complete(reported)
    reported = reported if is_reported else {}
    files = backend.final_use(timeline.steps[-1].state.unit, reported)
    if not files:
        return None
    occupancy = reported.get("occupancy", last.occupancy)
    return FinalUse(files, occupancy, reported.get("scratch_bytes"), is_reported)
