"""The keys of AMDGPU's `machineFunctionInfo`, and the registers and objects that they name."""

import re
from collections.abc import Iterator

from mir_analysis.ir.context import Context
from mir_analysis.ir.header import Header
from mir_analysis.ir.header_schema import (
    BOOLEAN,
    STRING,
    UNSIGNED,
    YAML_MISSING_KEY,
    YAML_UNKNOWN_KEY,
    YAML_VALUE,
    ListOf,
    MappingShape,
    OrNone,
    Scalar,
    Shape,
    alignment_of,
    integer,
)
from mir_analysis.problems import Code, Problem
from mir_analysis.syntax.yaml_nodes import YamlKind, YamlNode
from mir_analysis.verify.names import look_up
from mir_analysis.words import counted

FUNCTION_INFO = Code(
    "amdgpu-function-info",
    "`machineFunctionInfo` names a register of the wrong class, or a stack object that is missing.",
    "---\nname: f\nmachineFunctionInfo:\n  frameOffsetReg: '$vgpr0'\n...\n",
)

# For each key its class, and the placeholder that may stand for a register not yet chosen.
_FRAME_REGISTERS = {
    "scratchRSrcReg": ("sgpr_128", "$private_rsrc_reg"),
    "frameOffsetReg": ("sgpr_32", "$fp_reg"),
    "stackPtrOffsetReg": ("sgpr_32", "$sp_reg"),
}
_OPTIONAL_REGISTERS = ("vgprForAGPRCopy", "sgprForEXECCopy", "longBranchReservedReg")
_REGISTER_LISTS = ("spillPhysVGPRs", "wwmReservedRegs")
_PRELOADED = "firstKernArgPreloadReg"
_ARGUMENTS_BY_CLASS = {
    "sgpr_128": "privateSegmentBuffer",
    "sreg_64": "dispatchPtr queuePtr kernargSegmentPtr dispatchID flatScratchInit implicitArgPtr"
    " implicitBufferPtr",
    "sgpr_32": "privateSegmentSize workGroupIDX workGroupIDY workGroupIDZ workGroupInfo LDSKernelId"
    f" privateSegmentWaveByteOffset {_PRELOADED}",
    "vgpr_32": "workItemIDX workItemIDY workItemIDZ",
}
_ARGUMENTS = {key: name for name, keys in _ARGUMENTS_BY_CLASS.items() for key in keys.split()}

_NAMED = re.compile(r"\s*(\$[-\w.$]*)\s*")
_FRAME_INDEX = re.compile(r"%(stack|fixed-stack)\.(-?[0-9]{1,10})")
_REGISTER = Scalar("a physical register", lambda node: bool(_NAMED.fullmatch(node.text)))
_REGISTER_OR_EMPTY = Scalar(
    _REGISTER.description, lambda node: not node.text or _REGISTER.accepts(node)
)
_ARGUMENT = OrNone(
    MappingShape({}, {"reg": _REGISTER, "offset": UNSIGNED, "mask": OrNone(UNSIGNED)})
)
_SHAPES = {
    BOOLEAN: "isEntryFunction isChainFunction noSignedZerosFPMath memoryBound waveLimiter"
    " hasSpilledSGPRs hasSpilledVGPRs returnsVoid hasInitWholeWave isWholeWaveFunction",
    UNSIGNED: "ldsSize gdsSize bytesInStackArgArea psInputAddr psInputEnable maxMemoryClusterDWords"
    " highBitsOf32BitAddress occupancy dynamicVGPRBlockSize scratchReservedForDynamicVGPRs"
    " numKernargPreloadSGPRs minNumAGPRs",
    integer(16): "numWaveDispatchSGPRs numWaveDispatchVGPRs",
    integer(64): "explicitKernArgSize",
    Scalar("a power of two", lambda node: bool(alignment_of(node))): "maxKernArgAlign dynLDSAlign",
}
_MODES = (
    "ieee dx10-clamp fp32-input-denormals fp32-output-denormals fp64-fp16-input-denormals"
    " fp64-fp16-output-denormals"
)
INFO_KEYS: dict[str, Shape] = {
    **{key: shape for shape, keys in _SHAPES.items() for key in keys.split()},
    **dict.fromkeys(_FRAME_REGISTERS, _REGISTER),
    **dict.fromkeys(_OPTIONAL_REGISTERS, _REGISTER_OR_EMPTY),
    **dict.fromkeys(_REGISTER_LISTS, ListOf(_REGISTER)),
    "argumentInfo": OrNone(MappingShape({}, dict.fromkeys(_ARGUMENTS, _ARGUMENT))),
    "mode": MappingShape({}, dict.fromkeys(_MODES.split(), BOOLEAN)),
    "scavengeFI": STRING,
}


def check_function_info(context: Context) -> Iterator[Problem]:
    info = context.header.machine_function_info
    for key, (class_name, placeholder) in _FRAME_REGISTERS.items():
        if info.get(key).text != placeholder:
            yield from _check_register(context, key, info.get(key), class_name)
    for key in (*_OPTIONAL_REGISTERS, *_REGISTER_LISTS):
        for node in (info.get(key), *info.get(key).items):
            yield from _check_register(context, key, node)
    for key, argument in info.get("argumentInfo").entries.items():
        if key in _ARGUMENTS and argument.kind in (YamlKind.MAPPING, YamlKind.EMPTY):
            yield from _check_argument(context, key, argument)
    yield from _check_frame_index(context.header, info.get("scavengeFI"))


def _check_argument(context: Context, key: str, argument: YamlNode) -> Iterator[Problem]:
    entries = argument.entries
    if "reg" in entries:
        yield from _check_register(context, key, entries["reg"], _ARGUMENTS[key])
    if offset := entries.get("offset"):
        span = offset.key_span or offset.span
        if "reg" in entries:
            yield YAML_UNKNOWN_KEY.at(span, f"'{key}' has 'reg', so it cannot have 'offset' too")
        elif key == _PRELOADED:
            yield FUNCTION_INFO.at(span, f"'{key}' must be in a register, not on the stack")
    # Any other key is reported already, as a misspelling.
    elif entries.keys() <= {"mask"}:
        yield YAML_MISSING_KEY.at(argument.span, f"'{key}' needs 'reg' or 'offset'")


def _check_register(
    context: Context, key: str, node: YamlNode, class_name: str = ""
) -> Iterator[Problem]:
    match, target = _NAMED.fullmatch(node.text), context.target
    if match is None or target is None:
        return
    if unknown := look_up(context, "PHYSICAL", match[1]):
        yield unknown(node.text_span)
    elif needed := class_name and target.register_class(class_name):
        register = target.register(match[1][1:])
        if register is None or not needed.contains(register):
            message = (
                f"'{key}' needs a register of class `{class_name}`, and `{match[1]}` is not one"
            )
            yield FUNCTION_INFO.at(node.text_span, message)


def _check_frame_index(header: Header, node: YamlNode) -> Iterator[Problem]:
    """Unlike an operand, it counts the objects in order, whatever their ids."""
    if node.kind is not YamlKind.SCALAR or node.text == "<none>":
        return
    match = _FRAME_INDEX.match(node.text)
    if match is None:
        message = "expected '%stack.N' or '%fixed-stack.N' for 'scavengeFI'"
        yield YAML_VALUE.at(node.span, message)
        return
    field = "stack" if match[1] == "stack" else "fixedStack"
    count = len(header.field(field).items)
    if header.is_reliable(field) and not 0 <= int(match[2]) < count:
        message = f"there is no `{match[0]}`: '{field}' has {counted(count, 'object')}"
        yield FUNCTION_INFO.at(node.text_span, message)
