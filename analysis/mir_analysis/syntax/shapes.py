"""What all the lines of one shape have in common, and a quick sketch of each one's instructions.

Making an instruction's nodes costs more than the whole of liveness and pressure. A sketch is ten
times cheaper: the names of its virtual registers, and a sample that stands for all the rest.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import cast

from mir_analysis.syntax.nodes import Instruction, Kind, Line, Mistake
from mir_analysis.syntax.templates import Template

_SAMPLED = frozenset({"OPCODE", "SUBREG", "CLASS", "TYPE", "PHYSICAL", "MASK"})
_REMEMBERED_SAMPLES = 4096
_NOTHING = slice(0, 0)


@dataclass(slots=True, eq=False)
class Sample:
    """Stands for the instructions that differ from this one only in numbers: those of virtual
    registers, immediates, blocks and memory operands.

    `classes` and `types` give each annotation with its register's place among the sketch's names.
    """

    instruction: Instruction
    classes: list[tuple[int, str]]
    types: list[tuple[int, str]]


#: An instruction's row; its virtual registers in order, followed by one or two empty names; and
#: its sample. The last name stands for all physical registers.
Sketch = tuple[int, tuple[str, ...], Sample]


class Sketcher:
    """Cuts the sketch of one instruction out of any line of a shape.

    `samples` is keyed by what `words` cuts from the line.
    """

    __slots__ = ("_template", "names", "samples", "words")

    def __init__(self, template: Template, instruction: Instruction) -> None:
        line, tokens = instruction.line, instruction.layout.tokens
        names = [slice(start, end) for role, start, end in tokens if role == "VIRTUAL"]
        words = [
            slice(start, end)
            for role, start, end in tokens
            if role in _SAMPLED and any(map(str.isdigit, line[start:end]))
        ]
        self._template = template
        self.names: Callable[[str], tuple[str, ...]] = itemgetter(*names or [_NOTHING], _NOTHING)
        self.words: Callable[[str], object] = itemgetter(*words or [_NOTHING])
        self.samples: dict[object, Sample] = {}

    def new_sample(self, text: str) -> Sample:
        if len(self.samples) > _REMEMBERED_SAMPLES:
            self.samples.clear()
        instruction = cast("Instruction", self._template(text))
        virtual = list(enumerate([op for op in instruction.operands if op.is_virtual]))[::-1]
        sample = self.samples[self.words(text)] = Sample(
            instruction,
            [(place, op.class_name) for place, op in virtual if op.class_name],
            [(place, op.type) for place, op in virtual if op.type],
        )
        return sample


class LineShape:
    """The parse that all lines share which differ only in their digits.

    `is_plain` means that the line is empty, or is a well-formed instruction that names no block.
    """

    __slots__ = ("__weakref__", "_templates", "is_plain", "mistake", "sketchers", "tokens")

    def __init__(
        self, text: str, templates: Sequence[Template], mistake: Mistake | None = None
    ) -> None:
        self._templates = templates
        self.mistake = mistake
        statements = self.line(text).statements
        self.tokens = [token for node in statements for token in node.layout.tokens]
        self.sketchers = [
            Sketcher(template, node)
            for template, node in zip(templates, statements, strict=True)
            if type(node) is Instruction
        ]
        self.is_plain = mistake is None and all(
            type(node) is Instruction and not any(op.kind is Kind.BLOCK for op in node.operands)
            for node in statements
        )

    def line(self, text: str) -> Line:
        return Line(tuple([template(text) for template in self._templates]), self.mistake)
