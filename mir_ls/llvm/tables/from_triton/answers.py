"""Stands in for the C++ generator: it takes the same questions and gives the same answers."""

import os
import pickle
import resource
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from mir_ls.llvm.tables.from_triton import instructions, subtarget
from mir_ls.llvm.tables.from_triton.library import Library
from mir_ls.llvm.tables.from_triton.probe import Probe
from mir_ls.llvm.tables.from_triton.registers import describe_register_file
from mir_ls.llvm.tables.from_triton.uniformity import describe_uniformity
from mir_ls.llvm.tables.program import Generator, GeneratorError, Question


@dataclass(frozen=True)
class TritonGenerator(Generator):
    """`program` is the path of libtriton.so."""

    def ask(self, *question: str) -> Any:
        """LLVM must be able to answer, so it is asked in this process, where it can say why not."""
        topic, *choice = question
        if topic == "intrinsics":
            return list(instructions.describe_intrinsics(self._llvm))
        triple, cpu, features, _abi = choice
        topics: dict[str, Callable[[Probe], Any]] = {
            "processors": subtarget.describe_processors,
            "subtarget": partial(subtarget.describe_subtarget, call_frame=self._call_frame),
            "operand_classes": instructions.describe_operand_classes,
            "class_modes": subtarget.describe_class_modes,
            "register_file": describe_register_file,
            "instructions": _describe_instructions,
        }
        return topics[topic](Probe(self._llvm, triple, cpu, features))

    def ask_all(self, questions: Sequence[Question]) -> list[Any]:
        return [_isolated(partial(self.ask, *question)) for question in questions]

    @cached_property
    def _llvm(self) -> Library:
        return Library(self.program)

    @cached_property
    def _call_frame(self) -> tuple[int, int]:
        opcodes = instructions.opcode_descriptions(self._llvm)
        return opcodes["ADJCALLSTACKUP"].Opcode, opcodes["ADJCALLSTACKDOWN"].Opcode


def _describe_instructions(probe: Probe) -> dict[str, Any]:
    return {
        "opcodes": list(instructions.describe_opcodes(probe.llvm)),
        "serializable": instructions.describe_serializable_names(probe),
        "uniformity": describe_uniformity(probe),
    }


def _isolated(work: Callable[[], Any]) -> Any:
    """Does the work in a child process. Gives None if LLVM ends it, as on some subtargets."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            try:
                outcome = work()
            except Exception:
                outcome = GeneratorError(traceback.format_exc())
            with os.fdopen(writing, "wb") as pipe:
                pickle.dump(outcome, pipe)
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        data = pipe.read()
    os.waitpid(child, 0)
    outcome = pickle.loads(data) if data else None
    if isinstance(outcome, GeneratorError):
        raise outcome
    return outcome
