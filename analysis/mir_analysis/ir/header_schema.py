"""The keys that a function's YAML may have, and the kind of value that each takes.

The facts are those of MIRYamlMapping.h, for all releases together: releases/keys.py says which have
a key. `check` reports where a tree departs from a shape, and serves for a target's
`machineFunctionInfo` as well.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from mir_analysis.problems import Code, Edit, Fix, Problem
from mir_analysis.spelling import nearest
from mir_analysis.syntax.yaml_nodes import YamlKind, YamlNode
from mir_analysis.text import Span
from mir_analysis.words import listed

YAML_UNKNOWN_KEY = Code(
    "yaml-unknown-key",
    "LLVM does not know this YAML key, or not in this place.",
    "---\nname: f\ntrackRegLiveness: true\n...\n",
)
YAML_MISSING_KEY = Code(
    "yaml-missing-key",
    "A YAML mapping lacks a key that LLVM requires.",
    "---\nname: f\nregisters:\n  - { id: 0 }\n...\n",
)
YAML_VALUE = Code(
    "yaml-value",
    "A YAML key has the wrong kind of value.",
    "---\nname: f\nalignment: 3\n...\n",
)


@dataclass(frozen=True)
class Scalar:
    """`choices` are the words to offer in place of a wrong one."""

    description: str
    accepts: Callable[[YamlNode], bool]
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class ListOf:
    item: "Shape"


@dataclass(frozen=True)
class MappingShape:
    """`dropped` maps a value of the key `type` to the keys that such a record does not have."""

    required: Mapping[str, "Shape"]
    optional: Mapping[str, "Shape"] = field(default_factory=dict)
    dropped: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class OrNone:
    """A shape for which `<none>` may stand."""

    shape: "Shape"


Shape = Scalar | ListOf | MappingShape | OrNone | None
"""None leaves a value unchecked."""


def check(key: str, node: YamlNode, shape: Shape) -> Iterator[Problem]:
    """What is wrong with `node` as the value of `key`."""
    if isinstance(shape, Scalar):
        if node.kind is not YamlKind.SCALAR or not shape.accepts(node):
            fixes = _respellings(node.text, node.text_span, shape.choices) if node.text else []
            yield _wrong_value(key, node, shape.description, fixes)
    elif isinstance(shape, ListOf):
        yield from _check_list(key, node, shape)
    elif isinstance(shape, MappingShape):
        yield from _check_record(key, node, shape)
    elif isinstance(shape, OrNone) and (node.text != "<none>" or node.is_quoted):
        yield from check(key, node, shape.shape)


def unknown_key(key: str, span: Span, owner: str, known: Iterable[str]) -> Problem:
    known = list(known)
    message = f"{owner} has no key '{key}'"
    if fixes := _respellings(key, span, known):
        message += f"; did you mean '{fixes[0].edits[0].text}'?"
    elif ":" in key:
        message += "; a colon needs a space after it"
    elif not known:
        message += ", nor any other on this target"
    elif len(known) <= 6:
        message += f"; expected {_one_of(known)}"
    return YAML_UNKNOWN_KEY.at(span, message, fixes=fixes)._replace(unknown=key)


def _check_list(key: str, node: YamlNode, shape: ListOf) -> Iterator[Problem]:
    if node.kind is YamlKind.SEQUENCE:
        for item in node.items:
            yield from check(key, item, shape.item)
    # Older releases have one point in place of a list.
    elif not node.is_null and not (shape is _POINTS and node.kind is YamlKind.SCALAR):
        yield _wrong_value(key, node, "a list")


def _check_record(key: str, node: YamlNode, shape: MappingShape) -> Iterator[Problem]:
    if node.kind not in (YamlKind.MAPPING, YamlKind.EMPTY):
        yield _wrong_value(key, node, "'key: value' pairs")
        return
    variant = node.get("type").text
    dropped = shape.dropped.get(variant, ())
    shapes = {**shape.required, **shape.optional}
    absent = [name for name in shapes if name not in node.entries and name not in dropped]
    for name, value in node.entries.items():
        span = value.key_span or value.span
        if name in dropped:
            yield YAML_UNKNOWN_KEY.at(span, f"a {variant} object cannot have '{name}'")
        elif name in shapes:
            yield from check(name, value, shapes[name])
        else:
            yield unknown_key(name, span, f"'{key}'", absent or shapes)
            # A misspelt key is one mistake, not also a missing key.
            meant = nearest(name, absent)[:1]
            absent = [other for other in absent if other not in meant]
    if missing := [f"'{name}'" for name in absent if name in shape.required]:
        yield YAML_MISSING_KEY.at(node.span, f"'{key}' needs {' and '.join(missing)} here")


def _wrong_value(key: str, node: YamlNode, expected: str, fixes: Iterable[Fix] = ()) -> Problem:
    found = f"'{node.text[:40]}'" if node.kind is YamlKind.SCALAR else node.kind.value
    return YAML_VALUE.at(node.span, f"expected {expected} for '{key}', found {found}", fixes=fixes)


def _respellings(word: str, span: Span, known: Iterable[str]) -> list[Fix]:
    return [Fix(f"Change to '{name}'", (Edit(span, name),)) for name in nearest(word, list(known))]


def _one_of(words: Iterable[str]) -> str:
    return listed(f"'{word}'" for word in words)


def choice(words: str) -> Scalar:
    choices = tuple(words.split())
    return Scalar(_one_of(choices), lambda node: node.text in choices, choices)


def integer(bits: int, *, signed: bool = False) -> Scalar:
    low = -(1 << bits - 1) if signed else 0

    def accepts(node: YamlNode) -> bool:
        value = node.integer
        has_bad_sign = not signed and node.text.startswith("-")
        return value is not None and low <= value < low + (1 << bits) and not has_bad_sign

    return Scalar(f"{'a signed' if signed else 'an unsigned'} {bits}-bit integer", accepts)


def alignment_of(node: YamlNode) -> int | None:
    """An alignment, which unlike other numbers is always decimal."""
    is_number = node.text.isascii() and node.text.isdigit() and len(node.text) < 100
    value = int(node.text) if is_number else -1
    return value if 0 <= value < 1 << 64 and value.bit_count() <= 1 else None


def _all(keys: str, shape: Shape) -> dict[str, Shape]:
    return dict.fromkeys(keys.split(), shape)


STRING = Scalar("a string", lambda node: True)
BOOLEAN = Scalar("true or false", lambda node: node.boolean is not None, ("true", "false"))
ALIGNMENT = Scalar("0 or a power of two", lambda node: alignment_of(node) is not None)
UNSIGNED = integer(32)

_STRINGS = ListOf(STRING)
_OFFSET = integer(64, signed=True)
_POINTS = ListOf(MappingShape({"point": STRING}, {"registers": _STRINGS}))
_DEBUG_INFO = _all("debug-info-variable debug-info-expression debug-info-location", STRING)
_CALL = _all("bb offset", UNSIGNED)
_FRAME_OBJECT = {
    "offset": _OFFSET,
    "alignment": ALIGNMENT,
    "stack-id": choice(
        "default sgpr-spill scalable-vector scalable-predicate-vector wasm-local noalloc"
    ),
    "callee-saved-register": STRING,
    "callee-saved-restored": BOOLEAN,
    **_DEBUG_INFO,
}
_STACK_OBJECT = MappingShape(
    {"id": UNSIGNED, "size": integer(64)},
    {
        "name": STRING,
        "type": choice("default spill-slot variable-sized"),
        "local-offset": OrNone(_OFFSET),
        **_FRAME_OBJECT,
    },
    {"variable-sized": ("size",)},
)
_FIXED_STACK_OBJECT = MappingShape(
    {"id": UNSIGNED},
    {
        "type": choice("default spill-slot"),
        "size": integer(64),
        **_all("isImmutable isAliased", BOOLEAN),
        **_FRAME_OBJECT,
    },
    {"spill-slot": ("isImmutable", "isAliased")},
)
_FRAME_INFO = {
    **_all(
        "isFrameAddressTaken isReturnAddressTaken hasStackMap hasPatchPoint adjustsStack hasCalls"
        " hasOpaqueSPAdjustment hasVAStart hasMustTailInVarArgFunc hasTailCall"
        " isCalleeSavedInfoValid",
        BOOLEAN,
    ),
    **_all("maxAlignment maxCallFrameSize cvBytesOfCalleeSavedRegisters localFrameSize", UNSIGNED),
    **_all("stackProtector functionContext", STRING),
    **_all("savePoint restorePoint", _POINTS),
    "framePointerPolicy": choice("none non-leaf all reserved non-leaf-no-reserve"),
    "stackSize": integer(64),
    "offsetAdjustment": integer(32, signed=True),
}
_CALL_SITE = MappingShape(
    _CALL,
    {
        "fwdArgRegs": ListOf(MappingShape({"arg": integer(16), "reg": STRING})),
        "calleeTypeIds": ListOf(integer(64)),
    },
)
_CONSTANT = MappingShape(
    {"id": UNSIGNED}, {"value": STRING, "alignment": ALIGNMENT, "isTargetSpecific": BOOLEAN}
)
_JUMP_TABLE = MappingShape(
    {
        "kind": choice(
            "block-address gp-rel64-block-address gp-rel32-block-address label-difference32"
            " label-difference64 inline custom32"
        )
    },
    {"entries": ListOf(MappingShape({"id": UNSIGNED}, {"blocks": _STRINGS}))},
)

FUNCTION_FIELDS: Mapping[str, Shape] = {
    "name": STRING,
    "alignment": ALIGNMENT,
    **_all(
        "exposesReturnsTwice legalized regBankSelected selected failedISel tracksRegLiveness"
        " hasWinCFI callsEHReturn callsUnwindInit hasEHContTarget hasEHScopes hasEHFunclets"
        " hasEHCatchret isOutlined debugInstrRef failsVerification tracksDebugUserValues",
        BOOLEAN,
    ),
    **_all("noPhis isSSA noVRegs hasFakeUses", OrNone(BOOLEAN)),
    "registers": ListOf(
        MappingShape(
            {"id": UNSIGNED, "class": STRING},
            {**_all("preferred-register split-from assigned-phys", STRING), "flags": _STRINGS},
        )
    ),
    "liveins": ListOf(MappingShape({"reg": STRING}, {"virtual-reg": STRING})),
    "calleeSavedRegisters": OrNone(_STRINGS),
    "frameInfo": MappingShape({}, _FRAME_INFO),
    "fixedStack": ListOf(_FIXED_STACK_OBJECT),
    "stack": ListOf(_STACK_OBJECT),
    "entry_values": ListOf(MappingShape({"entry-value-register": STRING, **_DEBUG_INFO})),
    "callSites": ListOf(_CALL_SITE),
    "debugValueSubstitutions": ListOf(
        MappingShape(_all("srcinst srcop dstinst dstop subreg", UNSIGNED))
    ),
    "constants": ListOf(_CONSTANT),
    "machineFunctionInfo": None,
    "jumpTable": _JUMP_TABLE,
    "machineMetadataNodes": _STRINGS,
    "calledGlobals": ListOf(MappingShape({**_CALL, "callee": STRING, "flags": UNSIGNED})),
    "prefetch-targets": _STRINGS,
    "body": STRING,
}
