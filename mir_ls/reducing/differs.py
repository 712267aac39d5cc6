"""`--while differs`. Importing this loads NumPy. Guarded by tests/cli/test_reduce.py."""

from dataclasses import dataclass

from mir_analysis.execution.launch import RunLaunch
from mir_analysis.ide.debugging.timeline.wrong_value import GuiltyStep
from mir_analysis.snapshot import Document
from mir_ls.llvm.miscompiles import ValueSearch, changed_value
from mir_ls.llvm.process import Failure
from mir_ls.reducing.conditions import FailureCondition, Symptom, opcode_on

#: A longer file is run on the last failing input alone. A search takes seconds.
_MOST_LINES_TO_SEARCH = 150


@dataclass(frozen=True, kw_only=True)
class WrongResult(Symptom):
    launch: RunLaunch


class ChangesValue(FailureCondition):
    """The same pass changes a result, and the first wrong instruction has the same opcode."""

    runs_the_code = True

    def symptom(self, text: str, wanted: Symptom | None) -> Symptom:
        assert self.llc is not None
        is_long = text.rpartition("\nbody:")[2].count("\n") > _MOST_LINES_TO_SEARCH
        launch = wanted.launch if isinstance(wanted, WrongResult) and is_long else None
        function = wanted.function if wanted else self.function
        search = ValueSearch(self.options, self.llc.path, (), self.seconds, function, launch)
        check = changed_value("reduced.mir", text, search)
        if check is None or check.guilty is None:
            raise Failure("no input was found on which the RUN line's passes change a result")
        guilty, line = check.guilty, check.guilty.difference.line
        opcode = None if line is None else opcode_on(Document(guilty.after, self.options), line)
        wrong = f", first at {opcode}" if opcode else ""
        source_line, source_opcode = self._source(text, check.function, guilty)
        return WrongResult(
            f"{guilty.name} changes a result{wrong}",
            (guilty.name, opcode),
            function=check.function,
            line=source_line,
            opcode=source_opcode or opcode,
            launch=guilty.launch,
        )

    def _source(self, text: str, name: str, guilty: GuiltyStep) -> tuple[int | None, str | None]:
        """The line and opcode of what became the first wrong instruction.

        The line is known only if no earlier pass has added or removed one with that opcode.
        """
        value = guilty.difference.value
        if value is None or value.before_line is None:
            return None, None
        before = Document(guilty.before, self.options)
        opcode = opcode_on(before, value.before_line)
        printed, given = (
            [
                unit.section.body_line + unit.machine.row(instr)
                for unit in document.units
                if unit.name == name
                for instr in unit.machine.instructions
                if instr.opcode == opcode
            ]
            for document in (before, Document(text, self.options))
        )
        lines = dict(zip(printed, given, strict=True)) if len(printed) == len(given) else {}
        return lines.get(value.before_line), opcode
