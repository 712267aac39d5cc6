"""Turns dumps and pasted bodies into a `.mir` file that llc loads."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from mir_analysis.dump.fields import quoted
from mir_analysis.dump.marks import HEADING, has_dump
from mir_analysis.dump.missing import completed, stack_fields
from mir_analysis.dump.outline import falls_off_its_end
from mir_analysis.dump.quoted_file import quoted_file
from mir_analysis.dump.spelling import rewritten
from mir_analysis.dump.stub import stub_ir
from mir_analysis.ide.dumps.repair import narrowed_implicits, repair
from mir_analysis.ide.dumps.reports import placed_reports
from mir_analysis.ide.edits import edited_lines
from mir_analysis.ir.header import Header
from mir_analysis.releases import ALL
from mir_analysis.releases.keys import KEYS
from mir_analysis.snapshot import Document, Options
from mir_analysis.syntax.line import parse_line
from mir_analysis.syntax.llvm_ir import IrModule
from mir_analysis.syntax.yaml_nodes import YamlKind
from mir_analysis.target.backend import backend_of
from mir_analysis.target.records import TargetSpec
from mir_analysis.target.tables import Target
from mir_analysis.unit import Unit

_TRACKED = "tracksRegLiveness: true\n"
_UNNAMED = re.compile(r'"[^"]*+"|(@|%ir-block\.)([0-9]++)\b')
_PLAIN_NAME = re.compile(r"[A-Za-z_][\w.]*+", re.ASCII)
_SAFE_FLAG = re.compile(r"-[-\w=+,.]++", re.ASCII)


class Converted(NamedTuple):
    """`notes` say what had to be guessed or left out."""

    text: str
    notes: tuple[str, ...]


def convert(
    dump: Document,
    units: Sequence[Unit] | None = None,
    module: IrModule | None = None,
    original: Header | None = None,
) -> Converted:
    """Of `units`, by default all, the last dump of each function is taken.

    `module` is the IR that llc was given, and `original` the function's fields if that was MIR.
    They give what a dump does not say. A whole file with a prefix on each line only loses that.
    """
    if all(unit.section.is_fragment for unit in dump.units) and (whole := quoted_file(dump.lines)):
        return Converted(whole.text, ("the prefix of each line is removed",))
    chosen = {unit.name or "": unit for unit in (dump.units if units is None else units)}
    target = next((unit.context.target for unit in chosen.values()), None)
    bodies = {name: _body(dump, unit, target) for name, unit in chosen.items()}
    backend = backend_of(target)
    conventions = {
        name: "ccc" if original else backend.dumped_convention("\n".join(body))
        for name, body in bodies.items()
    }
    lines = ["--- |", *(f"  {line}" for line in stub_ir(bodies, conventions, module)), "..."]
    for name, unit in chosen.items():
        lines += ["---", *_fields(unit, original)]
        lines += stack_fields("\n".join(bodies[name])) if unit.section.is_fragment else ()
        lines += ["body: |", *bodies[name], "..."]
    text = "\n".join(lines) + "\n"
    notes = list(_notes(text, list(chosen.values()), module))
    if any(unit in chosen.values() for *_, unit in placed_reports(dump)):
        notes.append("llc's verifier reported this code, so it should refuse the file too")
    spec = target.spec if target else None
    options = Options(tables=dump.options.tables, release=dump.options.release)
    if target and not module and not original and not _names_a_cpu(dump, target):
        code = [line.partition(";")[0].strip() for body in bodies.values() for line in body]
        guess = backend.guess_subtarget(_as_given(dump, target.spec), code, target)
        if cpus := backend.cpus_to_try(guess):
            spec = _best_of([replace(guess, cpu=cpu) for cpu in cpus], text, options)
            notes.insert(0, f"a dump names no CPU, so {spec.cpu} is a guess")
    text = _run_line(spec) + text
    document = Document(text, options)
    if any(part in text for part in narrowed_implicits(document).values()):
        text = _repaired(document)
    if any(unit.section.is_fragment for unit in chosen.values()):
        text, remarks = _loadable_fragment(text, options)
        notes += remarks
    return Converted(text, tuple(notes))


def why_no_dump(document: Document) -> str:
    """For a document that has nothing to convert."""
    if document.is_dump:
        return f"this report has no function: copy it from the line `{HEADING.strip()}` on"
    if codes := document.colour_codes:
        return f"this is no dump: {codes.message}"
    if has_dump([line.replace("\xa0", " ") for line in document.lines]):
        why = "its heading has no-break spaces (U+00A0), as text from a web page can"
    elif any(unit.section.has_literal_body for unit in document.units):
        why = "it is a .mir file already, with nothing to repair"
    else:
        why = f"it has no line `{HEADING.strip()}`, and no instructions"
    return f"this is no dump: {why}"


def _repaired(document: Document) -> str:
    fix = repair(document)
    return "\n".join(edited_lines(document, fix.edits if fix else ()))


def _loadable_fragment(text: str, options: Options) -> tuple[str, list[str]]:
    """llc checks that what is read was written only if liveness is tracked."""
    untracked = text.replace(_TRACKED, "")
    errors, untracked_errors = _errors(text, options), _errors(untracked, options)
    notes = ["what the body names but lacks is made up: registers, blocks and stack objects"]
    if len(untracked_errors) < len(errors):
        text, errors = untracked, untracked_errors
        notes.append("the body reads what it has not written, so `tracksRegLiveness` is left out")
    if errors:
        notes.append(f"llc will not load the file yet: {errors[0]}")
    return text, notes


def _errors(text: str, options: Options) -> list[str]:
    units = Document(text, options).units
    return [p.message for unit in units for p in unit.problems if p.stops_analysis]


def _fields(unit: Unit, original: Header | None) -> Iterator[str]:
    name = unit.name or ""
    yield f"name: {name if _PLAIN_NAME.fullmatch(name) else quoted(name)}"
    fields = {
        key: text
        for key, text in unit.section.fields.items()
        if key != "name" and unit.context.release in KEYS.get(key, ALL)
    }
    if original and (info := fields.get("machineFunctionInfo")):
        given = {
            key: quoted(node.text)
            for key, node in original.machine_function_info.entries.items()
            if node.kind is YamlKind.SCALAR
            and "%" not in node.text
            and not node.text.endswith("_reg")
        }
        inferred = dict(line.strip().split(": ") for line in info.split("\n")[1:])
        merged = (f"\n  {key}: {value}" for key, value in (inferred | given).items())
        fields["machineFunctionInfo"] = "machineFunctionInfo:" + "".join(merged)
    yield from fields.values()


def _body(dump: Document, unit: Unit, target: Target | None) -> list[str]:
    start = unit.section.body_line
    lines = dump.bare_lines[start : start + len(unit.section.body.texts)]
    texts = [_named(rewritten(line, target)) for line in lines if "; predecessors:" not in line]
    is_fragment = unit.section.is_fragment
    texts = _without_repeated_classes(completed(texts, target) if is_fragment else texts)
    labels = [row for row, text in enumerate(texts) if text.startswith("bb.")]
    body: list[str] = []
    for first, last in pairwise([*labels, len(texts)]):
        block = [text for text in texts[first:last] if text]
        if not is_fragment and last < len(texts) and falls_off_its_end(block, target):
            block.insert(1, "successors:")
        body += ["", f"  {block[0]}", *_indented(block[1:])]
    return body[1:]


def _named(text: str) -> str:
    """An unnamed global's number depends on the globals before it, so it becomes its name."""
    return _UNNAMED.sub(lambda m: f'{m[1]}"{m[2]}"' if m[1] else m[0], text)


def _without_repeated_classes(texts: list[str]) -> list[str]:
    """A dump gives a register's class on every use too."""
    parsed = [parse_line(text).instructions for text in texts]
    operands = (op for line in parsed for each in line for op in each.operands)
    defined = {operand.name for operand in operands if operand.flags.is_def}
    shortened = []
    for text, instructions in zip(texts, parsed, strict=True):
        for each in reversed(instructions):
            for part, operand in reversed(list(zip(each.layout.operands, each.operands))):
                token = operand.token("CLASS")
                if token and not operand.flags.is_def and operand.name in defined:
                    text = text[: part.start + token.start - 1] + text[part.start + token.end :]
        shortened.append(text)
    return shortened


def _indented(texts: list[str]) -> Iterator[str]:
    in_bundle = False
    for text in texts:
        in_bundle &= text != "}"
        yield " " * (6 if in_bundle else 4) + text
        in_bundle |= text.endswith("{") and not text.startswith(";")


def _notes(text: str, units: list[Unit], module: IrModule | None) -> Iterator[str]:
    if any(unit.context.target is None for unit in units):
        yield "the names in the dump do not show its target"
    if module is None:
        yield "a dump has no IR: attributes are missing, and globals are only declared"
    if any(unit.context.header.constants for unit in units):
        yield "a dump gives no types for constants, so they are guessed from the alignments"
    if "; DBG_" in text:
        yield "debug instructions are kept as comments"
    if "CustomRegMask" in text:
        yield "a custom register mask has only the registers that the dump lists"


def _names_a_cpu(dump: Document, target: Target) -> bool:
    """Whether the user or a RUN line does, by itself or with the triple."""
    if dump.units[0].context.choice.is_from_names:
        return bool(dump.options.target.cpu or (dump.run_line and dump.run_line.values("mcpu")))
    return bool(target.spec.cpu)


def _as_given(dump: Document, spec: TargetSpec) -> TargetSpec:
    """Without what was guessed, which rests on the first lines alone."""
    given = [dump.options.target.features or "", *(dump.run_line.features if dump.run_line else ())]
    features = tuple(flag for flag in spec.features if flag in ",".join(given))
    return replace(spec, cpu="", features=features)


def _best_of(candidates: list[TargetSpec], text: str, options: Options) -> TargetSpec:
    """The first for which the text has no error, or else the one with the fewest."""
    errors = {}
    for candidate in candidates:
        errors[candidate] = len(_errors(_run_line(candidate) + text, options))
        if not errors[candidate]:
            break
    return min(errors, key=errors.__getitem__)


def _run_line(spec: TargetSpec | None) -> str:
    if spec is None:
        return ""
    values = {
        "mtriple": spec.triple,
        "mcpu": spec.cpu,
        "mattr": ",".join(spec.features),
        "target-abi": spec.abi,
    }
    flags = filter(_SAFE_FLAG.fullmatch, (f"-{key}={text}" for key, text in values.items() if text))
    return f"# RUN: llc {' '.join(flags)} -run-pass=none -o - %s\n"
