"""The keys of `machineFunctionInfo`. AMDGPU's many are in its own package."""

from collections.abc import Iterator

from mir_analysis.ir import header_schema as schema
from mir_analysis.ir.context import Context
from mir_analysis.ir.header_schema import BOOLEAN, STRING, ListOf, OrNone, Record, Shape
from mir_analysis.problems import Edit, Fix, Problem
from mir_analysis.verify.fields.references import PHYSICAL, check_optional

_KEY = "machineFunctionInfo"
_INT = schema.integer(32, signed=True)
INFO_KEYS: dict[str, dict[str, Shape]] = {
    "aarch64": {
        **dict.fromkeys(("hasRedZone", "hasStackFrame"), OrNone(BOOLEAN)),
        **dict.fromkeys(("stackSizeZPR", "stackSizePPR"), OrNone(schema.integer(64))),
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
#: LLVM 21's keys, and what LLVM 22 calls them.
_RENAMED = {"aarch64": {"stackSizeSVE": "stackSizeZPR"}}


def check_function_info(context: Context) -> Iterator[Problem]:
    target, header = context.target, context.header
    if target is None or target.backend == "amdgcn" or not header.is_reliable(_KEY):
        return
    node, renamed = header.machine_function_info, _RENAMED.get(target.backend, {})
    for old, value in node.entries.items():
        if (new := renamed.get(old)) and (span := value.key_span):
            fixes = [Fix(f"Change to '{new}'", (Edit(span, new),))] * (new not in node.entries)
            message = f"LLVM 22 refuses '{old}', which it calls '{new}'"
            yield schema.YAML_OUTDATED.at(span, message, fixes=fixes)
    current = {key: value for key, value in node.entries.items() if key not in renamed}
    shape = Record({}, INFO_KEYS.get(target.backend, {}))
    yield from schema.check(_KEY, node._replace(entries=current), shape)
    if target.backend == "hexagon":
        yield from check_optional(context, node.get("stackAlignBaseReg"), PHYSICAL)
