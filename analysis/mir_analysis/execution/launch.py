"""The inputs of a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field

Dimensions = tuple[int, int, int]


@dataclass(frozen=True)
class KernelArgument:
    """A buffer's bytes, to which the kernel gets a pointer, or the bytes of the argument itself.

    `undefined` is empty, or has the undefined bits of each byte of a buffer. `number_type`, such
    as `f32`, only says how to show the bytes.
    """

    is_buffer: bool
    data: bytes
    undefined: bytes = b""
    number_type: str | None = field(default=None, compare=False)


@dataclass(frozen=True)
class RunLaunch:
    """With a `seed`, all that is not given is made up: arguments, registers and memory.

    Without one, it is undefined, and an access outside the buffers is a fault. `group_size` is
    None to let the function's attributes decide. `registers` has, for a physical register such as
    `$vgpr0`, one number for all lanes or one for each. `active_lanes` is EXEC at the start.
    If there are `values`, each made-up 32-bit word is one of them.
    """

    groups: Dimensions = (1, 1, 1)
    group_size: Dimensions | None = None
    dynamic_lds: int = 0
    args: tuple[KernelArgument | None, ...] = ()
    registers: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    active_lanes: int | None = None
    seed: int | None = None
    max_steps: int = 2_000_000
    values: tuple[int, ...] = ()
