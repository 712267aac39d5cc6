"""Reads and writes launch files, which docs/running.md describes.

Invariant: a file that one release reads, every later release reads to the same launch. A file
with no `format` key is in format 1. Guarded by tests/execution/test_launch_file.py.
"""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from mir_analysis.execution.launch import Dimensions, KernelArgument, RunLaunch
from mir_analysis.execution.memory import MOST_BYTES
from mir_analysis.execution.numbers import NUMBER_TYPES, NumberType
from mir_analysis.execution.values import Array, tabulated
from mir_analysis.ide.running.launch_values import (
    BadLaunch,
    check_keys,
    checked_bits,
    checked_float,
    checked_integer,
    mismatch,
    only_entry,
    parsed_json,
)

__all__ = ["BadLaunch", "argument_json", "hex_text", "launch_from", "launch_json", "read_launch"]

FORMAT = 1

_KEYS = [
    "format",
    "groups",
    "group_size",
    "dynamic_lds",
    "args",
    "registers",
    "exec",
    "seed",
    "values",
    "max_steps",
]
_TYPES = {name: kind for name, kind in NUMBER_TYPES.items() if kind.width > 1}
_MOST_WORK_ITEMS = 1024
_MOST_LANES = 64
_MOST_VALUES = 1024
_MOST_ARGUMENTS = 4096
_WIDEST_REGISTER = 1024


class _TooManyBytes(BadLaunch):
    pass


def read_launch(text: str, folder: Path | None = None) -> RunLaunch:
    """`folder` is where the paths of `.npy` files start. Raises `BadLaunch`."""
    return launch_from(parsed_json(text), folder)


def launch_from(given: object, folder: Path | None = None) -> RunLaunch:
    """As `read_launch`, from JSON that has been parsed."""
    if not isinstance(given, dict):
        raise mismatch("a launch", "a JSON object", given)
    version = checked_integer("format", given.get("format", FORMAT), 1, 1 << 32)
    if version > FORMAT:
        raise BadLaunch(
            f"it is in format {version}, and this mir-ls reads {FORMAT}; upgrade mir-ls"
        )
    check_keys("a launch", given, _KEYS)
    given = {key: value for key, value in given.items() if value is not None}

    def optional(key: str, lowest: int, highest: int) -> int | None:
        return checked_integer(key, given[key], lowest, highest) if key in given else None

    size = _dimensions("group_size", given["group_size"]) if "group_size" in given else None
    if size and size[0] * size[1] * size[2] > _MOST_WORK_ITEMS:
        raise BadLaunch(f"group_size: a work-group has at most {_MOST_WORK_ITEMS:,} work-items")
    return RunLaunch(
        groups=_dimensions("groups", given.get("groups", 1)),
        group_size=size,
        dynamic_lds=optional("dynamic_lds", 0, 1 << 20) or 0,
        args=_arguments(given.get("args", []), folder or Path()),
        registers=_registers(given.get("registers", {})),
        active_lanes=optional("exec", -(1 << 63), (1 << 64) - 1),
        seed=optional("seed", 0, (1 << 32) - 1),
        max_steps=optional("max_steps", 1, 1 << 40) or RunLaunch.max_steps,
        values=_values(given.get("values", [])),
    )


def launch_json(launch: RunLaunch) -> dict[str, object]:
    """What `json.dumps` makes a launch file of. It needs no other file."""
    written: dict[str, object] = {"groups": list(launch.groups)}
    if launch.group_size:
        written["group_size"] = list(launch.group_size)
    written["dynamic_lds"] = launch.dynamic_lds
    written["args"] = [argument_json(argument) for argument in launch.args]
    if launch.registers:
        written["registers"] = {
            name: [each if abs(each) < 1 << 32 else hex(each) for each in numbers]
            for name, numbers in launch.registers.items()
        }
    if launch.active_lanes is not None:
        written["exec"] = hex(launch.active_lanes)
    if launch.seed is not None:
        written["seed"] = launch.seed
    if launch.values:
        written["values"] = [each if each < 1 << 16 else hex(each) for each in launch.values]
    if launch.max_steps != RunLaunch.max_steps:
        written["max_steps"] = launch.max_steps
    return written


def argument_json(argument: KernelArgument | None) -> dict[str, str] | None:
    if argument is None:
        return None
    return {
        "buffer" if argument.is_buffer else "value": hex_text(argument.data, argument.undefined)
    }


def hex_text(data: bytes, undefined: bytes) -> str:
    """A byte with any undefined bit is `??`."""
    if not undefined.strip(b"\0"):
        return data.hex()
    digits = np.frombuffer(data.hex().encode(), "S2").copy()
    digits[np.frombuffer(undefined, np.uint8) != 0] = b"??"
    return digits.tobytes().decode()


def _arguments(given: object, folder: Path) -> tuple[KernelArgument | None, ...]:
    if not isinstance(given, list) or len(given) > _MOST_ARGUMENTS:
        raise mismatch("args", f"a list of at most {_MOST_ARGUMENTS:,} arguments", given)
    arguments, room = [], MOST_BYTES
    for index, each in enumerate(given):
        argument = None if each is None else _argument(f"args[{index}]", each, folder, room)
        room -= len(argument.data) if argument else 0
        arguments.append(argument)
    return tuple(arguments)


def _argument(where: str, given: object, folder: Path, room: int) -> KernelArgument:
    """`room` is how many bytes it may have."""
    key, content = only_entry(where, given, ["buffer", "value", "npy", *_TYPES])
    where = f"{where}.{key}"
    if key == "npy":
        return _npy_buffer(where, content, folder, room)
    if key in _TYPES:
        data = _numbers(where, content, _TYPES[key], room).tobytes()
        return KernelArgument(isinstance(content, list | dict), data, number_type=key)
    if isinstance(content, dict):
        name, numbers = only_entry(where, content, _TYPES)
        data = _numbers(f"{where}.{name}", numbers, _TYPES[name], room).tobytes()
        return KernelArgument(key == "buffer", data, number_type=name)
    return _from_hex(where, content, key == "buffer", room)


def _from_hex(where: str, given: object, is_buffer: bool, room: int) -> KernelArgument:
    if not isinstance(given, str):
        raise mismatch(where, "hexadecimal bytes in a string", given)
    digits = "".join(given.split())
    _check_size(where, len(digits) // 2, room)
    try:
        data = bytes.fromhex(digits.replace("??", "00") if is_buffer else digits)
    except ValueError:
        raise mismatch(where, "two hexadecimal digits for each byte", given) from None
    if "?" not in digits:
        return KernelArgument(is_buffer, data)
    is_unknown = np.frombuffer(digits.encode(), np.uint8).reshape(-1, 2) == ord("?")
    if (is_unknown[:, 0] != is_unknown[:, 1]).any():
        raise mismatch(where, "`??` for a whole byte", given)
    return KernelArgument(is_buffer, data, (is_unknown[:, 0] * np.uint8(0xFF)).tobytes())


def _npy_buffer(where: str, given: object, folder: Path, room: int) -> KernelArgument:
    if not isinstance(given, str):
        raise mismatch(where, "the path of a .npy file", given)
    path = folder / given
    # os.path, unlike Path, answers no where it is not allowed to look.
    if not os.path.isfile(path):  # noqa: PTH113
        raise BadLaunch(f"{where}: there is no file {path}")
    try:
        # Mapping reads only the header, and refuses pickled objects.
        array = np.lib.format.open_memmap(path, mode="r")
    except Exception as error:
        # NumPy's parser of headers raises errors of many kinds. Mapping a huge file may fail too.
        _check_size(where, path.stat().st_size, room)
        raise BadLaunch(f"{where}: {path} is not a .npy file of numbers ({error})") from None
    _check_size(where, array.nbytes, room)
    name = f"{array.dtype.kind}{8 * array.itemsize}"
    data = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
    return KernelArgument(True, data, number_type=name if name in _TYPES else None)


def _numbers(where: str, given: object, kind: NumberType, room: int) -> Array:
    if isinstance(given, dict):
        return _generated(where, given, kind, room)
    items = given if isinstance(given, list) else [given]
    _check_size(where, len(items) * kind.width // 8, room)
    if kind.is_float:
        with np.errstate(over="ignore"):
            return np.array([checked_float(where, item) for item in items]).astype(kind.dtype)
    lowest, end = -(1 << kind.width - 1), 1 << kind.width
    bits = [checked_integer(where, item, lowest, end - 1) % end for item in items]
    return np.array(bits, np.uint64).astype(kind.dtype)


def _generated(where: str, given: dict[str, Any], kind: NumberType, room: int) -> Array:
    """`count` numbers, from `start` in steps of `step`."""
    check_keys(where, given, ["count", "start", "step"])
    count = checked_integer(f"{where}.count", given.get("count"), 0, 1 << 64)
    _check_size(where, count * kind.width // 8, room)
    start, step = (
        _numbers(f"{where}.{key}", [given.get(key, 0)], _TYPES["f64"] if kind.is_float else kind, 8)
        for key in ("start", "step")
    )
    with np.errstate(all="ignore"):
        if not step[0]:
            return np.repeat(start.astype(kind.dtype), count)
        return tabulated(count, kind.dtype, lambda index: index.astype(step.dtype) * step + start)


def _registers(given: object) -> dict[str, tuple[int, ...]]:
    if not isinstance(given, dict):
        raise mismatch("registers", 'an object such as {"$vgpr0": 1}', given)
    registers = {}
    for name, content in given.items():
        where = f"registers.{name[:80]}"
        if not re.fullmatch(r"\$?[a-z]\w*", name):
            raise mismatch("registers", "physical registers such as $vgpr0", name)
        lanes = _lanes(where, content)
        if lanes is None or len(lanes) not in (1, _MOST_LANES // 2, _MOST_LANES):
            raise BadLaunch(f"{where}: expected one number, or one for each of 32 or 64 lanes")
        end = 1 << _WIDEST_REGISTER
        numbers = (
            checked_bits(where, each, -end, end, "an integer, or floats by type") for each in lanes
        )
        registers[f"${name.removeprefix('$')}"] = tuple(numbers)
    return registers


def _lanes(where: str, given: object) -> list[object] | None:
    """None if there are more than a wave has."""
    if not isinstance(given, dict):
        return given if isinstance(given, list) else [given]
    key, items = only_entry(where, given, _TYPES)
    try:
        typed = _numbers(f"{where}.{key}", items, _TYPES[key], _MOST_LANES * _TYPES[key].width // 8)
    except _TooManyBytes:
        return None
    return list(typed.view(f"u{typed.itemsize}").tolist())


def _values(given: object) -> tuple[int, ...]:
    if not isinstance(given, list) or len(given) > _MOST_VALUES:
        raise mismatch("values", f"a list of at most {_MOST_VALUES:,} 32-bit words", given)
    end = 1 << 32
    return tuple(
        checked_bits("values", each, -end // 2, end - 1, "32-bit words") % end for each in given
    )


def _dimensions(where: str, given: object) -> Dimensions:
    sizes = given if isinstance(given, list) else [given]
    if not 1 <= len(sizes) <= 3:
        raise mismatch(where, "one to three numbers", given)
    x, y, z = (checked_integer(where, size, 1, 1 << 20) for size in [*sizes, 1, 1][:3])
    return x, y, z


def _check_size(where: str, size: int, room: int) -> None:
    if size > room:
        raise _TooManyBytes(f"{where}: the arguments may have {MOST_BYTES >> 20} MiB in all")
