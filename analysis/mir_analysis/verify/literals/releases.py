"""Words that the grammar takes, since some release has them, but that the file's release lacks."""

import re
from collections.abc import Iterator

from mir_analysis.ir.context import Context
from mir_analysis.ir.types import parse_type
from mir_analysis.problems import Code, Problem, change_to
from mir_analysis.releases import ALL, syntax
from mir_analysis.verify.literals.words import PhraseWords, Word

OTHER_RELEASE = Code(
    "other-release-syntax",
    "A body has syntax that the file's release of LLVM lacks, though another release has it.",
    "bb.0:\n  %0:_(i32) = G_IMPLICIT_DEF\n",
)

KEYWORD_ROLES = (
    *("INSTRUCTION_FLAG", "BLOCK_FLAG", "FRAME_SIZE", "FLOAT_TYPE", "LANEMASK"),
    *("METADATA_MARK", "GLOBAL_MARK", "METADATA_KIND"),
    *("CFI_PLAIN", "CFI_PAIR", "CFI_LANES", "CFI_VECTOR_OFFSET", "CFI_VECTOR_MASK", "CFI_RA_STATE"),
)


def check_keyword(context: Context, words: PhraseWords) -> Iterator[Problem]:
    [word] = words
    releases = syntax.KEYWORDS.get(word.text, ALL)
    if context.release not in releases:
        message = syntax.lacking(f"`{word.text}`", releases, context.release)
        yield OTHER_RELEASE.at(word.span, message)


def check_type(context: Context, words: PhraseWords) -> Iterator[Problem]:
    [word] = words
    found, release = parse_type(word.text), context.release
    if found.is_extended and release not in syntax.EXTENDED_TYPES:
        yield _extended_type(word, release)
    elif found.is_scalable and release not in syntax.SCALABLE_TYPES:
        message = syntax.lacking("a scalable vector", syntax.SCALABLE_TYPES, release)
        yield OTHER_RELEASE.at(word.span, message)


def _extended_type(word: Word, release: int) -> Problem:
    message = syntax.lacking(f"the type `{word.text}`", syntax.EXTENDED_TYPES, release)
    plain = re.sub(r"(?:i|b?f)(?=[0-9])", "s", word.text)
    return OTHER_RELEASE.at(word.span, message, fixes=[change_to(word.span, plain)])
