"""One call in one wave, as a debugger looks at it."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property

from mir_analysis.execution.code import FunctionCode
from mir_analysis.execution.wave import CallFrame, Wave


@dataclass(frozen=True)
class WaveFrame:
    wave: Wave
    call: CallFrame

    @property
    def code(self) -> FunctionCode:
        return self.call.code

    @cached_property
    def view(self) -> Wave:
        """The wave with this call's virtual registers. It is only to be read."""
        if self.call is self.wave.frame:
            return self.wave
        view = copy(self.wave)
        view.frame, view.virtual = self.call, self.call.virtual
        return view


def frames_of(wave: Wave) -> list[WaveFrame]:
    """The innermost first."""
    return [WaveFrame(wave, call) for call in (wave.frame, *reversed(wave.callers))]


def wave_number(wave: Wave) -> int:
    """From 1, over all work-groups. Unlike the wave itself, it is the same in each replay."""
    (x, y, z), (width, height, _) = wave.group.id, wave.execution.launch.groups
    return ((z * height + y) * width + x) * wave.group.wave_count + wave.index + 1


def wave_name(wave: Wave) -> str:
    state = " (finished)" if wave.is_finished else " (at a barrier)" if wave.is_waiting else ""
    return f"wave {wave.index} of group {','.join(map(str, wave.group.id))}{state}"
