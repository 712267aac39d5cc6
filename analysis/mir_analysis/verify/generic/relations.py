"""Which rules relate the operands of each generic opcode."""

from collections.abc import Callable, Iterator

from mir_analysis.problems import Problem
from mir_analysis.releases.syntax import VerifierRule
from mir_analysis.verify.checked import CheckedInstr
from mir_analysis.verify.generic import intrinsics, memory, scalars, vectors
from mir_analysis.verify.generic.values import (
    TYPE_SIZE,
    TypedValue,
    by_opcode,
    knows_sizes,
    values_of,
)

_TypeRule = Callable[[CheckedInstr, list[TypedValue]], Problem | None]

_FAMILIES: dict[str, list[_TypeRule]] = {
    "CONSTANT FCONSTANT": [scalars.constant_size],
    "VSCALE": [scalars.nonzero_factor],
    "STEP_VECTOR": [scalars.constant_size, scalars.positive_step],
    "PHI": [scalars.phi],
    "ASSERT_SEXT ASSERT_ZEXT": [scalars.narrower_field, scalars.same_bank],
    "SEXT_INREG": [scalars.narrower_field],
    "BITCAST": [scalars.bitcast],
    "INTTOPTR PTRTOINT ICMP FCMP LROUND LLROUND IS_FPCLASS": [vectors.same_lanes],
    "ADDRSPACE_CAST": [vectors.same_lanes, scalars.other_address_space],
    "PTR_ADD": [scalars.offset_size],
    "PTRMASK": [vectors.mask_lanes],
    "SEXT ZEXT ANYEXT FPEXT": [vectors.same_lanes, scalars.widens],
    "TRUNC FPTRUNC TRUNC_SSAT_S TRUNC_SSAT_U TRUNC_USAT_U": [vectors.same_lanes, scalars.narrows],
    "SCMP UCMP": [scalars.three_way_result, vectors.same_lanes],
    "SELECT": [vectors.condition_lanes],
    "BSWAP": [scalars.whole_byte_pairs],
    "SHL LSHR ASHR ROTR ROTL": [scalars.shift_amount],
    "EXTRACT": [scalars.extracted_field],
    "INSERT": [scalars.inserted_field],
    "MERGE_VALUES": [vectors.same_sources, vectors.merge],
    "UNMERGE_VALUES": [vectors.unmerge],
    "BUILD_VECTOR": [vectors.same_sources, vectors.same_element, vectors.source_count],
    "BUILD_VECTOR_TRUNC": [vectors.same_sources, vectors.truncated_sources],
    "CONCAT_VECTORS": [vectors.same_sources, vectors.source_count],
    "SPLAT_VECTOR": [vectors.splat],
    "SHUFFLE_VECTOR": [vectors.same_element, vectors.shuffle_mask],
    "EXTRACT_VECTOR_ELT INSERT_VECTOR_ELT": [vectors.element_index],
    "EXTRACT_SUBVECTOR": [vectors.same_element, vectors.extracted_subvector],
    "INSERT_SUBVECTOR": [vectors.same_element, vectors.inserted_subvector],
    "LOAD SEXTLOAD ZEXTLOAD FPEXTLOAD STORE FPTRUNCSTORE": [memory.load_or_store],
    "MEMCPY MEMCPY_INLINE MEMMOVE": [memory.block_copy],
    "MEMSET MEMSET_INLINE BZERO": [memory.block_fill],
    "INTRINSIC INTRINSIC_W_SIDE_EFFECTS": [intrinsics.call],
    "INTRINSIC_CONVERGENT INTRINSIC_CONVERGENT_W_SIDE_EFFECTS": [intrinsics.call],
}
_RULES = by_opcode(_FAMILIES)
_NOT_IN_EVERY_RELEASE: dict[_TypeRule, VerifierRule] = {
    scalars.offset_size: VerifierRule.POINTER_OFFSET_SIZE,
    scalars.three_way_result: VerifierRule.THREE_WAY_RESULT_SIZE,
    scalars.whole_byte_pairs: VerifierRule.BYTE_SWAP_SIZE,
    vectors.element_index: VerifierRule.VECTOR_ELEMENT_TYPES,
}


def check_relations(mi: CheckedInstr) -> Iterator[Problem]:
    """Only the first is reported, so each rule can count on those before it."""
    values = values_of(mi)
    is_doubtful = not knows_sizes(mi) and any(value.type.is_pointer_like for value in values)
    for rule in _RULES.get(mi.opcode.name, ()):
        if rule in _NOT_IN_EVERY_RELEASE and not _NOT_IN_EVERY_RELEASE[rule].holds_in(mi.release):
            continue
        if problem := rule(mi, values):
            if not (is_doubtful and problem.code is TYPE_SIZE):
                yield problem
            return
