"""Users keep the tables that they made, so every later release must read format 1.

format1/ has LLVM 22's Lanai with a few opcodes and intrinsics. Never generate it again.
"""

from pathlib import Path

from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.ide.pressure.hints import pressure_hints
from mir_analysis.snapshot import Document, Options
from mir_analysis.target.folders import folder_fault
from mir_analysis.target.records import TargetSpec
from mir_analysis.target.tables import load_target
from support import wrap

FROZEN = Path(__file__).with_name("format1")


def test_every_kind_of_record_is_read():
    assert folder_fault(FROZEN) is None
    target = load_target(TargetSpec("lanai", "v11"), FROZEN)
    gpr = target.register_class("gpr")
    assert target.knows_cpu
    assert target.opcode("ADD_R").operands[0].register_class is gpr
    assert [register.name for register in target.opcode("RET").implicit_uses] == ["rca"]
    assert gpr.contains(target.register("r3"))
    assert target.register("sp") in target.reserved
    assert target.register("r4").subreg(target.subreg_index("sub_32")) is None
    assert target.register_mask("csr").clobbered_units & target.register("r3").units
    assert target.intrinsic("llvm.memcpy.p0.p0.i32").writes_memory
    assert (target.pointer_size(), target.pressure_sets[-1]) == (32, ("GPR", 32))


def test_a_file_is_analysed_with_it():
    body = "bb.0:\n  %0:gpr = IMPLICIT_DEF\n  %1:gpr = ADD_I_LO %0, 1\n  %2:gpr = SUB_I_LO %1, 1"
    document = Document(wrap(body, flags="-mtriple=lanai"), Options(tables=FROZEN))
    assert [entry.code for entry in diagnostics(document)] == ["unknown-opcode"]
    assert pressure_hints(document, 0, 99)[-1].label == "GPR:1"
