"""The tables of LLVM 16 and 19 speak in LLVM 22's terms, so that the same rules read them all."""

import pytest

from mir_analysis.backends.amdgcn import encoding
from mir_analysis.backends.amdgcn.register_files import kind_of
from mir_analysis.target.records import TargetSpec, Uniformity
from mir_analysis.target.storage import SHIPPED_FOLDER
from mir_analysis.target.tables import load_target
from mir_ls.llvm.tables.amdgpu.older import restate_instructions


@pytest.fixture(params=["llvm16", "llvm19"])
def folder(request):
    return SHIPPED_FOLDER / request.param


def gpu(folder=None, cpu="gfx90a"):
    return load_target(TargetSpec("amdgcn-amd-amdhsa", cpu), folder)


@pytest.mark.parametrize(
    "name",
    [
        "V_FMA_F32_e64",
        "V_FMAAK_F32",
        "V_PK_ADD_F16",
        "V_ADD_F32_dpp",
        "S_LOAD_DWORD_IMM",
        "GLOBAL_LOAD_DWORD_SADDR",
        "DS_WRITE2_B32",
        "EXP",
        "SI_SPILL_S32_SAVE",
        "SI_SPILL_V32_SAVE",
        "IMAGE_GATHER4_V4_V2_nsa_gfx10",
    ],
)
def test_an_opcode_that_has_not_changed_reads_the_same(folder, name):
    def described(opcode):
        kind = opcode.ts_flags & 0xFFFFFFFF
        return kind, [(operand.name, operand.type_name) for operand in opcode.operands]

    assert described(gpu(folder).opcode(name)) == described(gpu().opcode(name))


def test_an_opcode_that_has_changed_has_its_own_operands(folder):
    names = [operand.name for operand in gpu(folder).opcode("V_SET_INACTIVE_B32").operands]
    assert len(names) == 3 < len(gpu().opcode("V_SET_INACTIVE_B32").operands)


def test_classes_know_their_file(folder):
    classes = map(gpu(folder).register_class, ["sreg_64", "vgpr_32", "areg_64_align2", "av_32"])
    assert list(map(kind_of, classes)) == ["sgpr", "vgpr", "agpr", "av"]


def test_tuples_are_aligned_from_gfx90a(folder):
    assert gpu(folder, "gfx90a").has_feature("vgpr-align2")
    assert not gpu(folder, "gfx908").has_feature("vgpr-align2")


@pytest.mark.parametrize("cpu", ["gfx900", "gfx90a", "gfx1100"])
def test_budgets(folder, cpu):
    for key in "max_vgprs_by_waves", "waves_by_sgprs", "addressable_arch_vgprs", "total_sgprs":
        assert gpu(folder, cpu).fact(key) == gpu(None, cpu).fact(key) is not None


def test_an_intrinsic_is_uniform_only_for_a_reason(folder):
    names = "readfirstlane", "fract", "workitem.id.x"
    rules = [gpu(folder).intrinsic(f"llvm.amdgcn.{name}").uniformity for name in names]
    assert rules == [Uniformity("always"), Uniformity("default"), Uniformity("never")]


def test_llvm_18_has_a_flag_of_its_own_for_scalar_spills():
    instructions = {"opcodes": [{"ts_flags": 1 << 27}, {"ts_flags": encoding.DS}]}
    restate_instructions(18, instructions)
    flags = [opcode["ts_flags"] for opcode in instructions["opcodes"]]
    assert flags == [encoding.SPILL | encoding.SALU, encoding.DS]
