"""Reads text that is not a `.mir` file: llc's dumps and reports, and pasted bodies."""

import re
from collections.abc import Callable
from dataclasses import replace

from mir_analysis.dump.fragments import fragment_outline
from mir_analysis.dump.marks import has_dump, has_yaml
from mir_analysis.dump.outline import dump_outline
from mir_analysis.dump.prefixes import patterns_at_headings, without_prefixes
from mir_analysis.dump.quoted_file import quoted_file
from mir_analysis.problems import Severity
from mir_analysis.syntax.outline import BAD_DOCUMENT, Outline
from mir_analysis.target.tables import Target

# A file or a dump that pasting has spoilt is told what is wrong with it.
_MORE_THAN_A_BODY = re.compile(r"\s*+body:|.*Machine\scode\sfor\sfunction")
_PREFIXED = "this .mir file has a prefix on each line, {}; `mir-ls convert` removes it"


def pasted_outline(
    lines: list[str], as_yaml: Outline, choose: Callable[[list[str]], Target | None]
) -> Outline | None:
    """None if the text is best taken for YAML. `choose` gives the target for some instructions."""
    is_begun = any(file.ir_text for file in as_yaml.files) or any(
        not section.rows.keys().isdisjoint(("name", "body")) for section in as_yaml.sections
    )
    if is_begun and not has_dump(lines):
        return None
    patterns = patterns_at_headings(lines, range(len(lines)))
    bare_lines = without_prefixes(lines, patterns)
    is_refused = bool(as_yaml.problems or as_yaml.sections)
    found: Outline | None = None
    if has_dump(bare_lines):
        found = dump_outline(bare_lines, patterns, choose)
        found.has_yaml = has_yaml(lines)
    elif quoted := quoted_file(lines):
        found = fragment_outline(bare_lines, choose, is_refused=False) or Outline()
        if is_refused:
            problem = BAD_DOCUMENT.at(quoted.prefix, _PREFIXED.format("so llc does not load it"))
        else:
            message = _PREFIXED.format("so llc takes all of it for comments")
            problem = replace(BAD_DOCUMENT, severity=Severity.WARNING).at(quoted.prefix, message)
        found.problems.append(problem)
    elif not any(map(_MORE_THAN_A_BODY.match, lines)):
        found = fragment_outline(bare_lines, choose, is_refused=is_refused)
    if found:
        found.bare_lines = bare_lines
    return found
