"""Lets a message hold values of an enumeration that are newer than lsprotocol.

The protocol asks both sides to accept such values, and to hand them back unchanged.

Guarded by tests/lsp/test_clients.py.
"""

from enum import Enum

from cattrs import Converter
from lsprotocol import types
from pygls.protocol import default_converter


def tolerant_converter() -> Converter:
    converter: Converter = default_converter()  # type: ignore[no-untyped-call]
    for kind in vars(types).values():
        if isinstance(kind, type) and issubclass(kind, Enum):
            converter.register_structure_hook(kind, _read)
            converter.register_unstructure_hook(kind, _write)
    return converter


def _read(value: object, kind: type[Enum]) -> object:
    try:
        return kind(value)
    except ValueError:
        if type(value) is not type(next(iter(kind)).value):
            raise
        return value


def _write(member: object) -> object:
    return member.value if isinstance(member, Enum) else member
