"""The 8-bit floats, whose formats depend on the target."""

from typing import Any

from mir_analysis.execution.numbers import dtype_named
from mir_analysis.target.tables import Target


def float8_type(name: str, target: Target) -> type[Any]:
    """`name` is "fp8" or "bf8". gfx942 has AMD's own formats, and later targets have OCP's."""
    if target.has_feature("gfx940-insts") and not target.has_feature("gfx950-insts"):
        return dtype_named("float8_e4m3fnuz") if name == "fp8" else dtype_named("float8_e5m2fnuz")
    return dtype_named("float8_e4m3fn") if name == "fp8" else dtype_named("float8_e5m2")
