"""The first lines of a file's bodies, which choose its release and target if nothing else does.

An edit there has the choice made again only if it can change it. Guarded by
tests/test_incremental.py.
"""

from itertools import islice

from mir_analysis.ir.release_choice import Evidence, body_evidence
from mir_analysis.releases.syntax import syntax_evidence
from mir_analysis.syntax.outline import Section
from mir_analysis.text import has_content

SAMPLE_LINES = 500


class BodySample:
    """Counts only lines with content. `evidence` is what they show of the release."""

    def __init__(self) -> None:
        self.evidence: tuple[Evidence, ...] = ()
        #: Goes up whenever the lines change after a target was guessed from them.
        self.guess_version = 0
        self._is_target_guessed = False
        self._sections: list[Section] = []
        self._lines: list[str] = []
        #: The row of the file just below the lines. None if there is room for more.
        self._end: int | None = None

    def for_guess(self) -> list[str]:
        self._is_target_guessed = True
        return self._lines

    def update(self, sections: list[Section]) -> None:
        """Takes all the sections of one file."""
        self._sections = sections
        if self._read():
            self.evidence = body_evidence(self._lines)

    def follow_edit(self, row: int, old: list[str], new: list[str]) -> bool:
        """Whether the release and target stay, once a body has `new` at this row of the file."""
        if self._end is not None and row >= self._end:
            return True
        before, evidence, version = self._lines, self.evidence, self.guess_version
        self._read()
        # Lines also leave or enter at the sample's end, when an edit changes their number.
        count = max(len(old), len(new))
        if any(syntax_evidence("\n".join([*old, *new, *before[-count:], *self._lines[-count:]]))):
            self.evidence = body_evidence(self._lines)
        return (self.evidence, self.guess_version) == (evidence, version)

    def _read(self) -> bool:
        """Says whether the lines have changed."""
        numbered = (
            pair
            for section in self._sections
            for pair in enumerate(section.body.texts, section.body_line - section.file.line)
            if has_content(pair[1])
        )
        first = list(islice(numbered, SAMPLE_LINES))
        self._end = first[-1][0] + 1 if len(first) == SAMPLE_LINES else None
        before, self._lines = self._lines, [text for _, text in first]
        if self._lines == before:
            return False
        if self._is_target_guessed:
            self.guess_version += 1
            self._is_target_guessed = False
        return True
