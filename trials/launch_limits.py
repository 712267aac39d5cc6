"""`mir-ls run` at and past each limit on a launch and on what a run may use."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np

from trials.capped import Case

_MIB = 1 << 20
_HEAD = "# RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a\n"
_SEEDED = {"seed": 0}
_ENDLESS = ("successors: %bb.0", "S_BRANCH %bb.0")


def _case(
    name: str,
    words: str,
    launch: object,
    *body: str,
    ir: str = "",
    seconds: float = 5,
    megabytes: int = 1024,
) -> Case:
    """`launch` is JSON's data, or a `Case.launch`. With no `ir`, any arguments fit the function."""
    module = f"--- |\n  {ir}\n...\n" if ir else ""
    lines = "".join(f"    {line}\n" for line in body or ["S_ENDPGM 0"])
    text = f"{_HEAD}{module}---\nname: f\nbody: |\n  bb.0:\n{lines}"
    launch_text = launch if callable(launch) else lambda _: json.dumps(launch)
    return Case(name, lambda: text, words, seconds, megabytes, launch_text)


def _with_npy(shape: tuple[int, ...], size: int) -> Callable[[Path], str]:
    """A file whose header has this shape, and which has `size` bytes that take no disk space."""

    def launch(folder: Path) -> str:
        with (folder / "a.npy").open("wb") as file:
            header = {"descr": "<f4", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
            file.truncate(file.tell() + size)
        return '{"args": [{"npy": "a.npy"}]}'

    return launch


def _counting(kind: str, count: int) -> dict[str, object]:
    return {kind: {"count": count, "step": 1}}


def _kernel(declarations: str = "", arguments: str = "") -> str:
    return f"{declarations}\n  define amdgpu_kernel void @f({arguments}) {{ ret void }}"


def _tripling_types() -> str:
    levels = (f"%t{n} = type {{ %t{n - 1}, %t{n - 1}, %t{n - 1} }}" for n in range(1, 25))
    return _kernel("\n  ".join(["%t0 = type { i8 }", *levels]), "%t24 %a")


def _memset(space: int, address: int, size: int) -> tuple[str, ...]:
    return (
        f"%0:_(p{space}) = G_CONSTANT i{32 if space == 5 else 64} {address}",
        "%1:_(s8) = G_CONSTANT i8 1",
        f"%2:_(s64) = G_CONSTANT i64 {size}",
        f"G_MEMSET %0, %1, %2, 0 :: (store (s8), addrspace {space})",
    )


_GLOBAL = "%0:_(p1) = G_GLOBAL_VALUE @g"
_SCATTERING = (
    "successors: %bb.1",
    "%0:_(p5) = G_CONSTANT i32 16777216",
    "%1:_(s32) = G_CONSTANT i32 128",
    "%2:_(<32 x s32>) = G_IMPLICIT_DEF",
    "\n  bb.1:",
    "successors: %bb.1",
    "%3:_(p5) = G_PHI %0, %bb.0, %4, %bb.1",
    "G_STORE %2, %3 :: (store (<32 x s32>), addrspace 5)",
    "%4:_(p5) = G_PTR_ADD %3, %1",
    "S_BARRIER",
    "G_BR %bb.1",
)
_AT_THE_TOP_OF_SCRATCH = (
    "%0:_(p5) = G_CONSTANT i32 262140",
    "G_STORE %0, %0 :: (store (p5), addrspace 5)",
    "S_ENDPGM 0",
)

PAST = (
    _case("a huge count", "256 MiB in all", {"args": [_counting("f32", 1 << 60)]}),
    _case("large buffers", "256 MiB in all", {"args": [_counting("u8", 100 * _MIB)] * 4000}),
    _case("too many arguments", "at most 4,096", {"args": [None] * 1_000_000}),
    _case("a huge value", "limited to 65,536", {"args": [{"value": {"u8": {"count": 64 * _MIB}}}]}),
    _case("too many lanes", "64 lanes", {"registers": {"$vgpr0": _counting("u8", 255 * _MIB)}}),
    _case("a huge .npy", "256 MiB in all", _with_npy((1 << 33,), 1 << 35)),
    _case("a .npy that lies", "is not a .npy file", _with_npy((1 << 40,), 16)),
    _case("nested JSON", "nested too deeply", lambda _: "[" * 99_000),
    _case("very many lists", "lists and objects", lambda _: "[" + "[],{}," * 5_000_000 + "0]"),
    _case("a long number", "too long a number", lambda _: "9" * 10_000_000),
    _case("too many work-groups", "65,536 work-groups", {"groups": [1 << 20] * 3}),
    _case("too large a work-group", "1,024 work-items", {"group_size": [1 << 20] * 3}),
    _case("too much LDS", "LDS is limited", {"dynamic_lds": 1 << 20}),
    _case("too many steps", "max_steps: expected", {"max_steps": 1 << 60}, *_ENDLESS),
    _case("too much scratch", "outside its private memory", {}, *_memset(5, 1 << 18, 4)),
    _case("a huge memset", "at most 64 KiB", _SEEDED, *_memset(1, 4096, 1 << 50)),
    _case("a huge register", "65,536 bits", {}, "%0:_(<65535 x s65535>) = G_IMPLICIT_DEF"),
    _case("types that triple", "limited to 65,536", _SEEDED, ir=_tripling_types()),
    _case(
        "a huge global",
        "limited to 256 MiB",
        _SEEDED,
        _GLOBAL,
        ir=_kernel("@g = addrspace(1) global [4000000000 x i32] zeroinitializer"),
    ),
)
#: These take seconds: they reach a limit only by running, or stay just within one.
WITHIN = (
    _case("an endless loop", "not over after 2,000,000", {}, *_ENDLESS, seconds=30),
    _case(
        "stores all over private memory",
        "outside buffers",
        {**_SEEDED, "group_size": 1024},
        *_SCATTERING,
        seconds=30,
    ),
    _case(
        "a buffer of 255 MiB",
        "done",
        {"args": [_counting("f32", 255 * _MIB // 4)]},
        seconds=30,
        megabytes=2048,
    ),
    _case(
        "a global of 128 MiB",
        "done",
        _SEEDED,
        _GLOBAL,
        ir=_kernel("@g = addrspace(1) global <33554432 x i32> splat (i32 1)"),
        seconds=30,
    ),
    _case(
        "the most work-groups, with the most LDS",
        "done",
        {**_SEEDED, "groups": 65536, "dynamic_lds": 320 << 10},
        seconds=60,
    ),
    _case(
        "the most scratch in each lane",
        "done",
        {"groups": 8, "group_size": 1024},
        *_AT_THE_TOP_OF_SCRATCH,
        seconds=30,
    ),
)
