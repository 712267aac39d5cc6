"""Gives each section of an outline its unit, which is the one that it had before if possible.

Guarded by tests/test_edits_outside_bodies.py.
"""

from itertools import groupby

from mir_analysis.ir.header import FieldReader, read_header
from mir_analysis.snapshot.chooser import Chooser
from mir_analysis.snapshot.contexts import FileContexts
from mir_analysis.syntax.changes import common_ends
from mir_analysis.syntax.outline import Outline, Section
from mir_analysis.syntax.split_file import File
from mir_analysis.target.choice import TargetChoice
from mir_analysis.unit import Unit


class UnitList:
    def __init__(self) -> None:
        self.units: list[Unit] = []
        self.contexts: dict[File, FileContexts] = {}
        self._field_reader = FieldReader()

    def update(self, found: Outline, chooser: Chooser, dump_choice: TargetChoice | None) -> None:
        old, sections = self.units, found.sections
        head, tail = common_ends([unit.section for unit in old], sections)
        new = sections[head : len(sections) - tail]
        earlier = _matched(new, old[head : len(old) - tail])
        self.units = [*old[:head], *map(self._unit, new, earlier), *old[len(old) - tail :]]

        by_name = {file.name: contexts for file, contexts in self.contexts.items()}
        by_file = {file: list(own) for file, own in groupby(self.units, lambda u: u.section.file)}
        self.contexts = {}
        for file in found.files:
            contexts = self.contexts[file] = by_name.pop(file.name, FileContexts())
            contexts.update(file, by_file.get(file, []), chooser, dump_choice)

    def _unit(self, section: Section, old: Unit | None) -> Unit:
        if old is None:
            return Unit(section, read_header(section.fields, self._field_reader))
        if list(old.section.fields.items()) != list(section.fields.items()):
            old.header = read_header(section.fields, self._field_reader)
        body = old.section.body
        body.replace(0, len(body.texts), section.body.texts)
        section.body, old.section = body, section
        return old


def _matched(sections: list[Section], units: list[Unit]) -> list[Unit | None]:
    """For each section, the unit that it most likely was before the edit; no unit twice."""
    if len(sections) == len(units):
        return list(units)
    by_name: dict[str | None, list[Unit]] = {}
    for unit in reversed(units):
        by_name.setdefault(unit.section.fields.get("name"), []).append(unit)
    namesakes = (by_name.get(section.fields.get("name")) for section in sections)
    return [each.pop() if each else None for each in namesakes]
