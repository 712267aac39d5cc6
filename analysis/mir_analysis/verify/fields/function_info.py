"""The keys of `machineFunctionInfo`. AMDGPU's many are in its own package."""

from collections.abc import Iterator

from mir_analysis.ir import header_schema as schema
from mir_analysis.ir.context import Context
from mir_analysis.ir.header_schema import BOOLEAN, STRING, ListOf, OrNone, Record, Shape
from mir_analysis.problems import Problem
from mir_analysis.verify.fields.references import PHYSICAL, check_optional

_KEY = "machineFunctionInfo"
_INT = schema.integer(32, signed=True)
INFO_KEYS: dict[str, dict[str, Shape]] = {
    "aarch64": {
        **dict.fromkeys(("hasRedZone", "hasStackFrame"), OrNone(BOOLEAN)),
        **dict.fromkeys(
            ("stackSizeZPR", "stackSizePPR", "stackSizeSVE"), OrNone(schema.integer(64))
        ),
        "hasStreamingModeChanges": OrNone(BOOLEAN),
    },
    "arm": {"isLRSpilled": BOOLEAN},
    "hexagon": {"stackAlignBaseReg": STRING},
    "riscv": {"varArgsFrameIndex": _INT, "varArgsSaveSize": _INT},
    "webassembly": {
        **dict.fromkeys(("params", "results"), ListOf(STRING)),
        "isCFGStackified": BOOLEAN,
        "wasmEHFuncInfo": None,
    },
    "x86": {"amxProgModel": schema.choice("None DirectReg ManagedRA")},
}


def check_function_info(context: Context) -> Iterator[Problem]:
    target, header = context.target, context.header
    if target is None or target.backend == "amdgcn" or not header.is_reliable(_KEY):
        return
    node = header.machine_function_info
    yield from schema.check(_KEY, node, Record({}, INFO_KEYS.get(target.backend, {})))
    if target.backend == "hexagon":
        yield from check_optional(context, node.get("stackAlignBaseReg"), PHYSICAL)
