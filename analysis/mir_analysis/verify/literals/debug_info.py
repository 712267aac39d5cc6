"""`debug-location`, `!DILocation(...)` and `!DIExpression(...)`."""

import re
from collections.abc import Iterator
from itertools import pairwise

from mir_analysis.ir.context import Context
from mir_analysis.problems import Code, Problem
from mir_analysis.spelling import nearest
from mir_analysis.verify.literals.words import PhraseWords, Rule, Word, with_role
from mir_analysis.verify.suggestions import complaint

BAD_METADATA = Code(
    "bad-metadata",
    "A metadata node is malformed, or is not of the kind that its place needs.",
    "bb.0:\n  S_NOP 0, debug-location !DILocation(line: 1)\n",
)

_OPERATIONS = """
    addr deref const1u const1s const2u const2s const4u const4s const8u const8s constu consts dup
    drop over pick swap rot xderef abs and div minus mod mul neg not or plus plus_uconst shl shr
    shra xor bra eq ge gt le lt ne skip regx fbreg bregx piece deref_size xderef_size nop
    push_object_address call2 call4 call_ref form_tls_address call_frame_cfa bit_piece
    implicit_value stack_value implicit_pointer addrx constx entry_value const_type regval_type
    deref_type xderef_type convert reinterpret GNU_push_tls_address GNU_implicit_pointer
    GNU_entry_value GNU_addr_index GNU_const_index HP_is_value HP_fltconst4 HP_fltconst8
    HP_mod_range HP_unmod_range HP_tls INTEL_bit_piece WASM_location WASM_location_int APPLE_uninit
    PGI_omp_thread_num LLVM_user LLVM_fragment LLVM_convert LLVM_tag_offset LLVM_entry_value
    LLVM_implicit_pointer LLVM_arg LLVM_extract_bits_sext LLVM_extract_bits_zext
"""
_ENCODINGS = """
    address boolean complex_float float signed signed_char unsigned unsigned_char imaginary_float
    packed_decimal numeric_string edited signed_fixed unsigned_fixed decimal_float UTF UCS ASCII
    HP_complex_float HP_float128 HP_complex_float128 HP_floathpintel HP_imaginary_float90
    HP_imaginary_float128
"""
_DWARF_NAMES = [
    *(f"DW_OP_{name}" for name in _OPERATIONS.split()),
    *(f"DW_OP_{stem}{number}" for stem in ("lit", "reg", "breg") for number in range(32)),
    *(f"DW_ATE_{name}" for name in _ENCODINGS.split()),
]

_LOCATION = "DILocation"
_SCOPE = r"DI(Subprogram|LexicalBlock\w*|File|CompileUnit|Namespace|Module|CommonBlock|\w*Type)"
#: What follows each keyword: in words, and as a pattern for its role or its kind of node.
_VALUES = {
    **dict.fromkeys(("line", "column", "atomGroup", "atomRank"), ("a number", "INTEGER")),
    **dict.fromkeys(("debug-location", "inlinedAt"), ("a `DILocation`", _LOCATION)),
    "scope": ("a scope, such as a `DISubprogram`", _SCOPE),
    "isImplicitCode": ("`true` or `false`", "BOOLEAN"),
}


def metadata_kind(context: Context, number: int) -> str | None:
    """Such as "DILocation" or "MDTuple". None if nothing defines the node."""
    if context.module and (symbol := context.module.metadata(number)):
        return symbol.kind
    return "MDTuple" if number in context.header.machine_metadata else None


def check_expression(_: Context, words: PhraseWords) -> Iterator[Problem]:
    for word in with_role(words, "DWARF_NAME"):
        if word.text not in _DWARF_NAMES:
            message = f"DWARF has no operation or encoding `{word.text}`"
            yield complaint(BAD_METADATA, message, nearest(word.text, _DWARF_NAMES))(word.span)


def _check_location(context: Context, words: PhraseWords) -> Iterator[Problem]:
    for keyword, value in pairwise(words):
        if keyword.role in ("DEBUG_LOCATION", "DI_FIELD"):
            need, pattern = _VALUES[keyword.text]
            kind = _kind(context, value)
            if kind and not re.fullmatch(pattern, kind):
                found = f", but `{value.text}` is a `{kind}`" if value.role == "METADATA" else ""
                yield BAD_METADATA.at(value.span, f"`{keyword.text}` needs {need}{found}")
    # Each of several nested locations needs both fields, so counting them is enough.
    locations = with_role(words, "DI_LOCATION")
    fields = [word.text for word in with_role(words, "DI_FIELD")]
    if missing := [f"`{key}:`" for key in ("line", "scope") if fields.count(key) < len(locations)]:
        yield BAD_METADATA.at(locations[0].span, f"every location needs {' and '.join(missing)}")


def _kind(context: Context, word: Word) -> str | None:
    if word.role == "METADATA":
        return metadata_kind(context, int(word.text[1:]))
    return _LOCATION if word.role == "DI_LOCATION" else word.role


BY_ROLE: dict[str, Rule] = {"DI_EXPRESSION": check_expression, "DEBUG_LOCATION": _check_location}
