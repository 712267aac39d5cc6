"""Runs a few lines of MIR for a test. Only this file calls the interpreter for such tests."""

from mir_analysis.execution.launch import RunLaunch
from mir_analysis.execution.machine import Execution
from mir_analysis.ide.running.start import default_unit, executable
from mir_analysis.snapshot import Document
from support import wrap


def flags_for(cpu):
    name, _, wave64 = cpu.partition("-")
    return f"-mtriple=amdgcn-amd-amdhsa -mcpu={name}" + (
        " -mattr=+wavefrontsize64" if wave64 else ""
    )


def execute(source, *, cpu="gfx90a", registers=None, launch=None, header="", ir="", **settings):
    """`registers` has a number, or one for each lane. `settings` are fields of the launch."""
    document = Document(wrap(source, flags=flags_for(cpu), header=header, ir=ir))
    given = {
        name: (value,) if isinstance(value, int) else tuple(value)
        for name, value in (registers or {}).items()
    }
    program = executable(document, default_unit(document))
    execution = Execution(program, launch or RunLaunch(registers=given, **settings))
    execution.run()
    return execution


def lanes_of(execution, register):
    """The register's number in each lane of the last wave, or None where a bit is undefined."""
    assert execution.ending.status == "done", execution.ending.message
    wave = execution.wave
    decoder = wave.frame.code.decoder
    words = decoder.place(decoder.physical(register)).read_words(wave)
    numbers = []
    for lane in range(wave.size):
        own = [word.in_lane(lane) for word in words]
        is_defined = all(word.undefined is None for word in own)
        number = sum(int(word.bits[0]) << 32 * index for index, word in enumerate(own))
        numbers.append(number if is_defined else None)
    return numbers
