"""The syntax and rules of a function's body that only some releases have.

mir.lark accepts all of it, and the verifier reports what the file's release lacks. What LLVM's main
branch has and 22 lacks is listed as `since(23)`, though some of it came later than that.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from mir_analysis.releases import DEFAULT, Releases, since, until

#: `i32`, `f32` and `bf16` as the types of registers and accesses.
EXTENDED_TYPES = since(23)
#: `<vscale x 2 x s32>`
SCALABLE_TYPES = since(18)
#: `float f0x3F800000`, `float +inf`, and decimal numbers that are rounded to their type.
FLOAT_LITERALS = since(23)
#: `sideeffect attdialect` and `reguse:VGPR_32` in place of inline assembly's numbers.
SYMBOLIC_ASM_FLAGS = since(23)
#: `S_WAITCNT .Vmcnt_0` and the like.
SYMBOLIC_WAITS = since(23)
#: `S_DELAY_ALU .id0_VALU_DEP_1`
SYMBOLIC_DELAYS = since(19)
#: An integer input's `sext` modifier is the bit that is `neg` on a floating-point input.
SEXT_IS_NEG_BIT = until(20)

KEYWORDS = {
    # Flags
    "unpredictable": since(17),
    "noconvergent": since(18),
    "nneg": since(19),
    "disjoint": since(19),
    "nusw": since(19),  # 19 and 20 print it, but do not load it.
    "samesign": since(20),
    "inbounds": since(22),
    "bb-prolog": since(23),
    "lr-split": since(23),
    "nonnull": since(23),
    # Blocks, operands and marks
    "call-frame-size": since(18),
    "bfloat": since(19),
    "ehscope-entry": since(22),
    "lanemask": since(22),
    "deactivation-symbol": since(22),
    "mmra": since(23),
    "!noalias.addrspace": since(22),
    # CFI directives
    "negate_ra_sign_state_with_pc": since(20),
    "llvm_register_pair": since(23),
    "llvm_set_ra_state": since(23),
    "llvm_vector_offset": since(23),
    "llvm_vector_register_mask": since(23),
    "llvm_vector_registers": since(23),
}


class RemovedOperand(NamedTuple):
    """In `releases`, an opcode that had `old_count` operands lacks the one at `position`."""

    position: int
    old_count: int
    releases: Releases


#: For the opcodes that all backends share, so that an older release's tables serve a later one.
OPERANDS_REMOVED = {"SUBREG_TO_REG": RemovedOperand(1, 4, since(23))}


class VerifierRule(Enum):
    """What the machine verifier checks, or allows, only in the releases of `_VERIFIER_RULES`."""

    SHUFFLES_NEED_VECTORS = auto()
    MIN_MAX_REFUSE_POINTERS = auto()
    THREE_WAY_RESULT_SIZE = auto()
    LOAD_RANGE_TYPE = auto()
    CONVERGENT_INTRINSICS = auto()
    BYTE_SWAP_SIZE = auto()
    POINTER_OFFSET_SIZE = auto()
    VECTOR_ELEMENT_TYPES = auto()
    FIXED_PART_OF_SCALABLE = auto()
    STACK_PROTECTOR_PLACE = auto()

    def holds_in(self, release: int) -> bool:
        return release in _VERIFIER_RULES[self]


_VERIFIER_RULES = {
    VerifierRule.CONVERGENT_INTRINSICS: since(18),
    VerifierRule.BYTE_SWAP_SIZE: since(18),
    VerifierRule.POINTER_OFFSET_SIZE: since(19),
    VerifierRule.VECTOR_ELEMENT_TYPES: since(19),
    VerifierRule.THREE_WAY_RESULT_SIZE: since(20),
    VerifierRule.LOAD_RANGE_TYPE: since(20),
    VerifierRule.STACK_PROTECTOR_PLACE: since(20),
    VerifierRule.MIN_MAX_REFUSE_POINTERS: since(22),
    VerifierRule.SHUFFLES_NEED_VECTORS: since(22),
    VerifierRule.FIXED_PART_OF_SCALABLE: since(23),
}


def lacking(what: str, releases: Releases, release: int) -> str:
    """The message for syntax that is not in the file's release."""
    return (
        f"{what} loads in {releases}, but this file is read as LLVM {release};"
        " name its release with the setting `llvmRelease` or `--llvm-release`"
    )


# Each pattern starts with plain text, which `re` finds many times faster than a choice.
_ELEMENT = r"(?:i|f|bf)[0-9]+"
_EVIDENCE = [
    (rf"\((?:{_ELEMENT}|<(?:vscale x )?[0-9]+ x {_ELEMENT}>)\)", EXTENDED_TYPES),
    (r"f0x(?<=[ \t]f0x)[0-9A-Fa-f]+\b", FLOAT_LITERALS),
    (r"G_FCONSTANT \w+ [-+](?:inf|[qs]?nan)\b", FLOAT_LITERALS),
    (r"attdialect(?<=[ ,]attdialect)\b", SYMBOLIC_ASM_FLAGS),
    (r"inteldialect(?<=[ ,]inteldialect)\b", SYMBOLIC_ASM_FLAGS),
    (r"S_WAIT(?:CNT(?:_soft|_DEPCTR)?|_LOADCNT_DSCNT) +\.[A-Z]\w*", SYMBOLIC_WAITS),
    (
        r"SUBREG_TO_REG (?:[a-z]+ )*[%$][^,\n]*, %subreg\.\w+",
        OPERANDS_REMOVED["SUBREG_TO_REG"].releases,
    ),
    *(
        (rf"{re.escape(word)}(?<![^\s,]{re.escape(word)})(?= )", releases)
        for word, releases in KEYWORDS.items()
        if DEFAULT not in releases
    ),
]
_OUTSIDE_QUOTES = re.compile(r'(?:[^"`;/]|"[^"]*"|`[^`]*`|/\*.*?\*/)*+')


def syntax_evidence(text: str) -> Iterator[tuple[str, Releases]]:
    """Each piece of these body lines that the default release lacks, and the releases that have it.

    They come grouped by kind, not in the order of the text.
    """
    for pattern, releases in _EVIDENCE:
        for match in re.finditer(pattern, text):
            line_start = text.rfind("\n", 0, match.start()) + 1
            if _OUTSIDE_QUOTES.fullmatch(text, line_start, match.start()):
                yield match[0].strip("()"), releases
