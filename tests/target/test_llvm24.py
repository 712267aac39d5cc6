"""The table that is read from Triton's library has LLVM 24's facts, in the terms of the rules."""

import pytest

from mir_analysis.backends.amdgcn import encoding
from mir_analysis.backends.amdgcn.constants import is_inline_constant
from mir_analysis.backends.amdgcn.register_files import kind_of, numbered_registers
from mir_analysis.target.records import TargetSpec, Uniformity
from mir_analysis.target.storage import SHIPPED_FOLDER
from mir_analysis.target.tables import load_target
from mir_ls.llvm.tables.from_triton.__main__ import main


def llvm22(cpu="gfx942", *features):
    return load_target(TargetSpec("amdgcn-amd-amdhsa", cpu, features))


def llvm24(cpu="gfx942", *features):
    return load_target(TargetSpec("amdgcn-amd-amdhsa", cpu, features), SHIPPED_FOLDER / "llvm24")


def names(records):
    return [record.name for record in records]


@pytest.mark.parametrize("cpu", ["gfx900", "gfx942", "gfx1100", "gfx1250"])
@pytest.mark.parametrize(
    "name",
    [
        "G_LOAD",
        "V_FMAC_F32_e64",
        "V_CNDMASK_B32_e32",
        "V_MFMA_F32_32X32X8F16_e64",
        "S_LOAD_DWORD_IMM",
        "S_ADDC_U32",
        "GLOBAL_LOAD_DWORDX2_SADDR",
        "DS_WRITE2_B32",
        "SI_SPILL_V32_SAVE",
        "IMAGE_GATHER4_V4_V2_nsa_gfx10",
    ],
)
def test_an_opcode_that_has_not_changed_reads_as_in_22(cpu, name):
    def described(opcode):
        operands = [
            (
                o.name,
                o.type_name,
                o.tied_to,
                o.early_clobber,
                o.generic_type,
                repr(o.register_class),
            )
            for o in opcode.operands
        ]
        implicit = names(opcode.implicit_defs), names(opcode.implicit_uses)
        return opcode.num_defs, opcode.flags, opcode.ts_flags, opcode.uniformity, operands, implicit

    assert described(llvm24(cpu).opcode(name)) == described(llvm22(cpu).opcode(name))


def test_an_opcode_that_has_changed_has_its_own_operands():
    operands = llvm24().opcode("GLOBAL_LOAD_LDS_DWORD").operands
    assert names(operands) == ["vaddr", "offset", "cpol", "IsAsync"]
    assert len(llvm24().opcode("SUBREG_TO_REG").operands) == 3


def test_registers_and_classes():
    target = llvm24()
    classes = map(target.register_class, ["sreg_64", "vgpr_32", "areg_64_align2", "av_32"])
    assert list(map(kind_of, classes)) == ["sgpr", "vgpr", "agpr", "av"]
    high = target.register("vgpr4_vgpr5_vgpr6_vgpr7").subreg(target.subreg_index("sub2_sub3"))
    assert high.name == "vgpr6_vgpr7"
    assert high.units == target.register("vgpr6").units | target.register("vgpr7").units
    assert target.register_class("vreg_64_align2").contains(high)


@pytest.mark.parametrize(
    "spec", [("tahiti",), ("gfx90a",), ("gfx1030", "+wavefrontsize64"), ("gfx1201",)]
)
def test_a_subtarget_that_has_not_changed_reads_as_in_22(spec):
    def described(target):
        facts = "wavefront_size", "total_sgprs", "total_vgprs", "max_vgprs_by_waves", "bank_sizes"
        registers = names(target.callee_saved), sorted(names(target.dwarf_registers))
        return [*map(target.fact, facts), registers, target.pressure_sets]

    assert described(llvm24(*spec)) == described(llvm22(*spec))


def test_vcc_is_no_numbered_register_though_sgpr_32_has_it():
    target = llvm24()
    assert target.register_class("sgpr_32").contains(target.register("vcc_lo"))
    assert names(numbered_registers(target)) == names(numbered_registers(llvm22()))


def test_reserved_registers():
    target = llvm24("gfx900")
    assert target.register("exec") in target.reserved
    assert target.register("vgpr63") not in target.reserved
    assert target.register("vgpr64") in target.reserved


@pytest.mark.parametrize(("cpu", "generation"), [("gfx1170", 11), ("gfx1310", 13), ("fiji", 8)])
def test_new_cpus_and_aliases_have_their_generation(cpu, generation):
    assert llvm24(cpu).knows_cpu
    assert encoding.generation(llvm24(cpu)) == generation


def test_uniformity():
    target = llvm24()
    assert target.opcode("G_DYN_STACKALLOC").uniformity is Uniformity.ALWAYS
    assert target.opcode("G_ADDRSPACE_CAST").uniformity is Uniformity.ADDRESS_CAST
    assert target.opcode("COPY").uniformity is Uniformity.COPY
    assert target.intrinsic("llvm.amdgcn.workitem.id.x").uniformity is Uniformity.NEVER
    assert target.intrinsic("llvm.amdgcn.readfirstlane.i32").uniformity is Uniformity.ALWAYS


@pytest.mark.parametrize(
    ("name", "inline", "literal"),
    [
        ("V_PK_ADD_F64", 0x3FF0000000000000, 0x3F800000),
        ("V_PK_ADD_NC_U64", 64, 65),
        ("V_PK_FMAC_F16_e32", -16, 0x3C00),
    ],
)
def test_inline_constants_of_packed_operands(name, inline, literal):
    target = llvm24("gfx1251")
    opcode = target.opcode(name)
    source = opcode.operands[opcode.operand_index("src0")]
    assert is_inline_constant(target, source, inline)
    assert not is_inline_constant(target, source, literal)


@pytest.mark.parametrize(
    ("content", "message"), [(b"\x7fELF", "is not Triton 3.9.0's"), (None, "No such file")]
)
def test_the_generator_refuses_any_other_library(tmp_path, capsys, content, message):
    library = tmp_path / "libtriton.so"
    if content:
        library.write_bytes(content)
    assert main([str(library), "--output", str(tmp_path / "tables")]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "tables").exists()
