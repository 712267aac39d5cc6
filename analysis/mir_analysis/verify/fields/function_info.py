"""The keys of `machineFunctionInfo`, which each backend lists."""

from collections.abc import Iterator

from mir_analysis.ir import header_schema as schema
from mir_analysis.ir.context import Context
from mir_analysis.ir.header_schema import MappingShape
from mir_analysis.problems import Problem
from mir_analysis.target.backend import backend_of
from mir_analysis.verify.fields.references import PHYSICAL, check_optional

_KEY = "machineFunctionInfo"


def check_function_info(context: Context) -> Iterator[Problem]:
    target, header = context.target, context.header
    if target is None or not header.is_reliable(_KEY):
        return
    node = header.machine_function_info
    yield from schema.check(_KEY, node, MappingShape({}, backend_of(target).function_info_keys()))
    if target.backend == "hexagon":
        yield from check_optional(context, node.get("stackAlignBaseReg"), PHYSICAL)
