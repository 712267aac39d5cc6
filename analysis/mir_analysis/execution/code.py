"""The functions of a file, ready to run. An instruction is decoded when it is first reached.

A module holds nothing of any one run, so many runs can share it.
"""

from collections.abc import Callable
from functools import cached_property

from mir_analysis.execution import pseudos
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.phis import PhiCopies
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.wave import WaveAction, in_turn
from mir_analysis.ir.machine import MachineFunction, MachineInstr
from mir_analysis.syntax.nodes import Kind
from mir_analysis.target.backend import backend_of


class ExecutableModule:
    """`entry` is the function to run, and `find` gives those that it may call, by name."""

    def __init__(
        self, entry: MachineFunction, find: Callable[[str], MachineFunction | None]
    ) -> None:
        target = entry.context.target
        if target is None:
            raise NotModelled("the file names no target; choose one with --mtriple and --mcpu")
        semantics = backend_of(target).semantics(entry.context)
        if semantics is None:
            raise NotModelled(f"only AMDGPU code can be run, and this is for {target.backend}")
        self.target = target
        self.semantics = semantics
        self.entry = FunctionCode(entry, self)
        self.entry.check_selection()
        self._find = find
        self._functions: dict[str | None, FunctionCode | None] = {self.entry.name: self.entry}

    def function(self, name: str) -> "FunctionCode | None":
        if name not in self._functions:
            found = self._find(name)
            self._functions[name] = FunctionCode(found, self) if found else None
        return self._functions[name]


class FunctionCode:
    """`actions` and `ends_block` go by instruction number."""

    def __init__(self, function: MachineFunction, program: ExecutableModule) -> None:
        self.function = function
        self.name = function.context.header.name or ""
        self.decoder = Decoder(function, program)
        self.actions: list[WaveAction | None] = [None] * len(function.instructions)
        self.ends_block = [n == block[-1] for block in function.in_block for n in block]
        self._edges: dict[tuple[int | None, int], list[WaveAction]] = {}

    @cached_property
    def phis(self) -> PhiCopies:
        return PhiCopies(self.decoder)

    def check_selection(self) -> None:
        """Where GlobalISel gives up, it leaves a body that is empty or half translated."""
        if self.function.context.header.flag("failedISel"):
            raise NotModelled(
                f"instruction selection failed for {self.name} (failedISel: true),"
                " so its body may be incomplete"
            )

    def decode(self, number: int) -> WaveAction:
        instr = self.function.instructions[number]
        block = self.function.block_of[number]
        action = self._meaning(instr, block)
        action = self.decoder.semantics.in_its_lanes(instr, action, self.decoder)
        if instr.is_terminator and number == self._first_terminator(block):
            action = in_turn(*self.phis.before_terminators(block), action)
        self.actions[number] = action
        return action

    def edge(self, source: int | None, target: int) -> list[WaveAction]:
        """What is done between two blocks. `source` is None on entering the function."""
        if (source, target) not in self._edges:
            self._check_readable(target)
            actions = [] if source is None else self.phis.on_edge(source, target)
            if source is not None and self._first_terminator(source) is None:
                actions = self.phis.before_terminators(source) + actions
            entry = self.decoder.semantics.block_entry(self.function.blocks[target], self.decoder)
            self._edges[source, target] = [*actions, entry] if entry else actions
        return self._edges[source, target]

    def _check_readable(self, block: int) -> None:
        """A line from which no instruction could be read must not be passed over."""
        source = self.function.source
        for chunk in (source.chunks[index] for index in source.blocks[block].chunks):
            for shape in chunk.shapes:
                if shape.mistake and not shape.sketchers:
                    name = source.blocks[block].name
                    raise NotModelled(f"a line of {name} does not parse: {shape.mistake.message}")

    def _first_terminator(self, block: int) -> int | None:
        instructions = self.function.instructions
        return next(
            (n for n in self.function.in_block[block] if instructions[n].is_terminator), None
        )

    def _meaning(self, instr: MachineInstr, block: int) -> WaveAction:
        if instr.origin.sample.is_broken:
            raise NotModelled("the line does not parse")
        if instr.is_phi:
            return self.phis.action(instr, block)
        count, desc = len(instr.explicit_operands), instr.desc
        if desc and not desc.is_variadic and count < len(desc.operands):
            raise NotModelled(f"it has {count} operands, and needs {len(desc.operands)}")
        action = self.decoder.semantics.decode(instr, self.decoder)
        action = action or pseudos.decode(instr, self.decoder)
        if action is None and instr.opcode.startswith("G_"):
            from mir_analysis.execution import generic

            action = generic.decode(instr, self.decoder)
        if action is None:
            names = (op.text for op in instr.operands if op.kind is Kind.INTRINSIC)
            raise NotModelled(f"{next(names, 'this opcode')} is not modelled")
        return action
