"""Memory operands: against any opcode's effects, and against generic loads, stores and copies."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.types import Type, parse_type
from mir_analysis.problems import Code, Edit, Fix, Problem
from mir_analysis.releases.syntax import VerifierRule
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.syntax.nodes import Kind, Phrase
from mir_analysis.target.tables import Target
from mir_analysis.text import Span
from mir_analysis.verify.checked import INLINE_ASM, CheckedInstr, token_span
from mir_analysis.verify.generic.values import TypedValue, knows_sizes, mistyped
from mir_analysis.verify.inline_asm.flags import EXTRA_BITS

WRONG_ACCESS = Code(
    "memory-access",
    "A memory operand loads or stores, but its instruction does not.",
    "bb.0:\n  %0:sreg_32 = S_MOV_B32 0 :: (load (s32))\n",
)
GENERIC_MEMORY = Code(
    "generic-memory",
    "A generic instruction's memory operands are missing, or do not suit its registers.",
    "bb.0:\n  %0:_(p1) = G_IMPLICIT_DEF\n  %1:_(s32) = G_LOAD %0 :: (load (s64), addrspace 1)\n",
)

_ASM_BITS = {"load": EXTRA_BITS["mayload"], "store": EXTRA_BITS["maystore"]}


class _MemoryAccess(NamedTuple):
    phrase: Phrase
    span: Span

    @property
    def type(self) -> Type | None:
        """None for `unknown-size`. A bare number counts bytes."""
        size = self.phrase.token("TYPE", "INTEGER", "UNKNOWN_SIZE")
        if size is None or size.role == "UNKNOWN_SIZE":
            return None
        word = self.phrase.word(size.role)
        return parse_type(word) if size.role == "TYPE" else Type(False, 8 * int(word))

    @property
    def size_span(self) -> Span:
        return self.token_span("TYPE", "INTEGER", "UNKNOWN_SIZE")

    @property
    def address_space(self) -> int | None:
        """None where it comes from the place that is accessed."""
        if self.phrase.token("ADDRSPACE"):
            return self.phrase.number_after("ADDRSPACE")
        has_place = self.phrase.token("PREPOSITION") and "unknown-address" not in self.phrase.text
        return None if has_place else 0

    def token_span(self, *roles: str) -> Span:
        return token_span(self.phrase, self.span, *roles)


def _accesses(mi: CheckedInstr) -> list[_MemoryAccess]:
    line, parts = mi.instruction.line, mi.instruction.layout.memory
    return [_MemoryAccess(part.of(line), mi.part_span(part)) for part in parts]


def check_effects(mi: CheckedInstr) -> Iterator[Problem]:
    line, layout = mi.instruction.line, mi.instruction.layout
    # The head of a bundle speaks for all the instructions in it.
    if not layout.memory or "{" in line[layout.end :].partition(";")[0]:
        return
    for access in _accesses(mi):
        for verb in access.phrase.words("LOAD", "STORE"):
            if not _may(mi, verb):
                message = f"`{mi.opcode.name}` does not {verb}, so no memory operand of it can"
                if mi.opcode.name in INLINE_ASM:
                    message = f"this inline assembly's flags lack `may{verb}` ({_ASM_BITS[verb]})"
                yield WRONG_ACCESS.at(access.token_span(verb.upper()), message)
                return


def check_bundle_effects(facts: FunctionFacts) -> Iterator[Problem]:
    target = facts.function.target
    if target is None or "BUNDLE" not in facts.opcodes:
        return
    for chunk, found in zip(facts.function.chunks, facts.mentions, strict=True):
        if "BUNDLE" in found.opcodes:
            yield from _bundle_effects(chunk, target)


@per_chunk
def _bundle_effects(chunk: Chunk, target: Target) -> list[Problem]:
    problems = []
    for bundle in chunk.bundles:
        members = [chunk.instructions[place] for place in bundle]
        opcodes = [target.opcode(member.opcode) for _, member in members]
        known = [opcode for opcode in opcodes if opcode and opcode.name not in INLINE_ASM]
        if not members or len(known) < len(members):
            continue
        row, head = members[0]
        for part in head.layout.memory:
            access = _MemoryAccess(part.of(head.line), Span(chunk, row, part.start, part.end))
            for verb in access.phrase.words("LOAD", "STORE"):
                if not any(f"may_{verb}" in opcode.flags for opcode in known):
                    message = f"nothing in this bundle {verb}s, so no memory operand of it can"
                    problems.append(WRONG_ACCESS.at(access.token_span(verb.upper()), message))
    return problems


def _may(mi: CheckedInstr, verb: str) -> bool:
    if mi.opcode.name in INLINE_ASM and len(mi.operands) > 1:
        extra = mi.operands[1]
        if extra.kind is Kind.ASM_EXTRA:
            return f"may{verb}" in extra.node.words("ASM_EXTRA")
        if (extra.value or 0) & _ASM_BITS[verb]:
            return True
    return f"may_{verb}" in mi.opcode.flags


def load_or_store(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    accesses, (value, pointer) = _accesses(mi), values[:2]
    verb = "store" if mi.opcode.may_store else "load"
    if len(accesses) != 1:
        space = f", addrspace {pointer.type.number}" if pointer.type.number else ""
        example = f"({verb} ({value.type}){space})"
        is_plain = mi.opcode.name in ("G_LOAD", "G_STORE")
        return _miscounted(mi, "one memory operand", example if is_plain else None)
    [access] = accesses
    ordering = access.phrase.word("ORDERING")
    if ordering in ("acq_rel", "acquire" if verb == "store" else "release"):
        message = f"an atomic {verb} cannot be `{ordering}`"
        return GENERIC_MEMORY.at(access.token_span("ORDERING"), message)
    return _oversized(mi, access, value) or _wrong_range(mi, access, value)


def _miscounted(mi: CheckedInstr, need: str, missing: str | None = None) -> Problem:
    layout, fixes = mi.instruction.layout, []
    if missing and not layout.memory and "::" not in mi.instruction.line[: layout.end]:
        edit = Edit(mi.columns(layout.end, layout.end), f" :: {missing}")
        fixes.append(Fix(f"Add `:: {missing}`", (edit,)))
    message = f"`{mi.opcode.name}` needs {need} after `::`, but has {len(layout.memory)}"
    return GENERIC_MEMORY.at(mi.span, message, fixes=fixes)


def _oversized(mi: CheckedInstr, access: _MemoryAccess, value: TypedValue) -> Problem | None:
    stored, extends = access.type, mi.opcode.name.endswith(("EXTLOAD", "TRUNCSTORE"))
    if value.type.is_scalable and stored and not stored.is_scalable:
        return None
    has_pointer = value.type.is_pointer_like or (stored and stored.is_pointer_like)
    if has_pointer and not knows_sizes(mi):
        return None
    bits = stored.size_bits(mi.target.pointer_size) if stored else 0
    if stored and (bits < value.bits if extends else _bytes(bits) <= _bytes(value.bits)):
        return None
    need = "fewer bits than" if extends else "no more bytes than"
    found = f"is `{stored}`" if stored else "has no known size"
    message = f"`{mi.opcode.name}` accesses {need} its value has, but the memory {found}"
    cures = [] if extends else [(value, bits)]
    problem = mistyped(GENERIC_MEMORY, mi, value.operand, f"{message} and {value}", cures)
    return problem._replace(span=access.size_span)


def _bytes(bits: int) -> int:
    return (bits + 7) // 8


def _wrong_range(mi: CheckedInstr, access: _MemoryAccess, value: TypedValue) -> Problem | None:
    if not VerifierRule.LOAD_RANGE_TYPE.holds_in(mi.release):
        return None
    named, stored = re.search(r"!range\s*!(\d+)", access.phrase.text), access.type
    if mi.opcode.name != "G_LOAD" or not (named and stored and (module := mi.context.module)):
        return None
    node = module.metadata(int(named[1]))
    bound = re.match(r"\s*!\d+\s*=\s*!{\s*i(\d+)\b", node.source) if node else None
    if bound is None:
        return None
    if not stored.element.matches(Type(False, int(bound[1]))):
        message = f"the range `!{named[1]}` is of `i{bound[1]}`, but the memory is `{stored}`"
    elif value.type.is_scalar != stored.is_scalar or value.type.length not in (0, stored.length):
        message = f"a load with a range must keep the shape of `{stored}`, but {value}"
    else:
        return None
    return GENERIC_MEMORY.at(access.size_span, message)


def block_copy(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    accesses = _accesses(mi)
    if len(accesses) != 2:
        return _miscounted(mi, "two memory operands, a store and then a load,")
    problem = _wrong_side(mi, accesses[0], "store", values[0])
    problem = problem or _wrong_side(mi, accesses[1], "load", values[1])
    sizes = {
        (_bytes(type_.size_bits(mi.target.pointer_size)), type_.is_scalable) if type_ else None
        for type_ in (access.type for access in accesses)
    }
    has_pointer = any(access.type and access.type.is_pointer_like for access in accesses)
    if problem or len(sizes) == 1 or (has_pointer and not knows_sizes(mi)):
        return problem
    message = f"`{mi.opcode.name}` must load as many bytes as it stores"
    return GENERIC_MEMORY.at(accesses[1].size_span, message)


def block_fill(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    accesses = _accesses(mi)
    if len(accesses) != 1:
        return _miscounted(mi, "one memory operand, a store,")
    return _wrong_side(mi, accesses[0], "store", values[0])


def _wrong_side(
    mi: CheckedInstr, access: _MemoryAccess, verb: str, pointer: TypedValue
) -> Problem | None:
    if access.phrase.words("LOAD", "STORE") != [verb]:
        message = f"this memory operand of `{mi.opcode.name}` must be a `{verb}` and no more"
        return GENERIC_MEMORY.at(access.token_span("LOAD", "STORE"), message)
    if access.address_space in (None, pointer.type.number):
        return None
    message = f"the {verb} is in address space {access.address_space}, but {pointer}"
    return mistyped(GENERIC_MEMORY, mi, pointer.operand, message)._replace(span=access.span)
