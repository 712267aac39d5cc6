import pytest

from mir_analysis.ide.completion import completions
from mir_analysis.ide.hovering.hover import hover
from mir_analysis.ide.opcodes import signature
from mir_analysis.snapshot import Document, Options
from mir_analysis.text import Position
from support import CURSOR, check_hover, wrap

BODY = """\
bb.0:
  %0:vgpr_32 = IMPLICIT_DEF
  %1:sreg_32 = IMPLICIT_DEF
  %2:vreg_64_align2 = IMPLICIT_DEF
  LINE
bb.1.exit:
"""
STACK = "stack:\n  - { id: 0, size: 4 }"


def ask(query, text):
    above = text[: text.index(CURSOR)].split("\n")
    return query(Document(text.replace(CURSOR, "")), Position(len(above) - 1, len(above[-1])))


def on_line(line):
    return wrap(BODY.replace("LINE", line), header=STACK)


def check_offers(text, first, absent):
    """The list starts with the words of `first`, and is empty if there are none."""
    labels = [item.label for item in ask(completions, text).items]
    assert labels[: len(first.split()) or None] == first.split()
    assert not set(absent.split()) & set(labels)


@pytest.mark.parametrize(
    ("line", "first", "absent"),
    [
        ("%3:vgpr_32 = v_add_f32_e‸", "V_ADD_F32_e32 V_ADD_F32_e64", ""),
        ("%3:vgpr_32 = nofp‸", "nofpexcept", ""),
        ("IMP‸", "IMPLICIT_DEF", ""),
        ("early‸", "early-clobber", ""),
        ("BUNDLE { S_NO‸", "S_NOP", ""),
        ("%3:vgpr_32 = V_ADD_F32_e32 %‸", "%1 %0 %2.sub0 %2.sub1", "%2 %bb.0"),
        ("%3:vgpr_32 = V_ADD_F32_e32 %0, killed %‸", "%0 %2.sub0", "%1 %stack.0"),
        ("%3:vgpr_32 = V_ADD_F32_e32 %0, $‸", "$vgpr0 $vgpr1", "$sgpr0"),
        ("$‸ = S_MOV_B64 0", "$sgpr0_sgpr1", "$sgpr0"),
        ("%3:vgpr_32 = V_MOV_B32_e32 0, implicit $‸", "$exec", ""),
        ("%3:vgpr_32 = V_MOV_B32_e32 0, impl‸", "implicit-def implicit", ""),
        ("%3:vgpr_32 = V_MOV_B32_e32 %st‸", "%stack.0", ""),
        ("%3:vgpr_32 = V_ADD_F32_e64 ‸", "", ""),
        ("%3:av_64‸", "av_64", "av_64_with_sub0_in_vgpr_32_lo256"),
        ("%3:vc‸", "vcc", ""),
        ("%3:‸ = V_MOV_B32_e32 0", "vgpr_32", "sreg_32 vgpr _"),
        ("%3:vgpr_32 = V_MOV_B32_e32 %2.‸", "sub0 sub1", "sub2 lo16"),
        ("undef %3.sub‸:vreg_96 = COPY %0", "sub0 sub1 sub2", "sub3"),
        ("%3:vreg_64 = REG_SEQUENCE %0, %subreg.‸", "%subreg.sub0 %subreg.sub1", "%subreg.sub2"),
        ("S_BRANCH %‸", "%bb.0 %bb.1", "%0 %stack.0"),
        ("successors: %bb.0(0x1), %bb.‸", "%bb.0 %bb.1", ""),
        ("liveins: $vgpr0, $sgpr1‸", "$sgpr1 $sgpr10", ""),
        ("$sgpr0 = S_MOV_B32 target-flags(amdgpu-abs32-l‸", "amdgpu-abs32-lo", ""),
        ("G_INTRINSIC intrinsic(@llvm.amdgcn.workitem‸)", "@llvm.amdgcn.workitem.id.x", ""),
        ("%3:_(s1) = G_ICMP intpred(s‸", "sgt sge", ""),
        ("S_NOP 0 :: (vol‸", "volatile", ""),
        ("S_NOP 0 ; %‸", "", ""),
        ("S_NOP /* %‸ */ 0", "", ""),
        ('INLINEASM &"v_mov $‸', "", ""),
        ("S_BRANCH /* ; */ %‸", "%bb.0", ""),
    ],
)
def test_in_a_body(line, first, absent):
    check_offers(on_line(line), first, absent)


def test_derived_classes_wait_until_they_are_typed():
    def has_derived(line):
        return any("_with_" in item.label for item in ask(completions, on_line(line)).items)

    assert not has_derived("%3:av_64‸")
    assert has_derived("%3:av_64_wi‸")


@pytest.mark.parametrize(
    ("header", "first", "absent"),
    [
        ("tracks‸", "tracksRegLiveness", ""),
        ("alignment: 4\n‸", "exposesReturnsTwice", "name alignment body"),
        ("legalized: ‸", "true false", ""),
        ("frameInfo:\n  hasCalls: true\n  has‸\n  hasVAStart: true", "hasStackMap", "hasVAStart"),
        ("stack:\n  - { id: 0, ‸ }", "size name", "id"),
        ("stack:\n  - { id: 0, size: 4,\n      type: sp‸", "spill-slot", ""),
        ("stack:\n- id: 0\n  size: 4\n- id: 1\n  ‸", "size", "id"),
        ("registers:\n  - { id: 0, class: vgpr_3‸ }", "vgpr_32", ""),
        ("liveins:\n  - { reg: '$vgpr‸' }", "$vgpr0", ""),
        ("machineFunctionInfo:\n  isEntry‸", "isEntryFunction", ""),
        ("machineFunctionInfo:\n  argumentInfo:\n    queuePtr: { r‸ }", "reg", ""),
        ("machineFunctionInfo:\n  mode:\n    ieee: true\n  lds‸", "ldsSize", ""),
        ("# tracks‸", "", ""),
        ("legalized: true # t‸", "", ""),
    ],
)
def test_in_the_yaml(header, first, absent):
    check_offers(wrap("bb.0:", header=header), first, absent)


def test_a_global_is_offered_as_the_ir_must_spell_it():
    names = ['@"g\\22"', '@"g\\FF"', '@"gé"', "@g.1"]
    ir = "".join(f"{name} = global i32 0\n" for name in names) + "define void @f() { ret void }"
    offered = ask(completions, wrap("bb.0:\n  S_NOP 0, @‸", ir=ir)).items
    assert {item.label for item in offered} == {*names, "@f"}


def test_nothing_in_the_ir_or_between_functions():
    check_offers(wrap("bb.0:", ir="na‸"), "", "")
    check_offers(wrap("bb.0:") + CURSOR, "", "")


@pytest.mark.parametrize(
    ("line", "active"),
    [
        ("‸%3:vgpr_32 = V_ADD_F32_e64 0", "vdst: vgpr_32"),
        ("%3:vgpr_32 = nofpexcept V_ADD_F32_e64 ‸", "src0_modifiers: imm"),
        ("%3:vgpr_32 = V_ADD_F32_e64 0, target-flags(a, b) @‸", "src0: vs_32"),
        ("%3:vgpr_32 = V_ADD_F32_e32 0, %0, implicit $mode, implicit ‸", "implicit $exec"),
        ("%3:vreg_64 = REG_SEQUENCE %0, %subreg.sub0, %0, ‸", "..."),
        ("S_NOP 0, ‸", "..."),
        ("S_NO‸P 0", None),
        ("S_NOP 0 ; ‸", None),
    ],
)
def test_the_active_operand(line, active):
    found = ask(signature, on_line(line))
    assert (found and found.label[slice(*found.parameters[found.active])]) == active


@pytest.mark.parametrize(
    ("cpu", "line", "expected"),
    [
        ("gfx90a", "V_ADD_F32_e64 ‸3", "`src0_modifiers` = 3: neg (1), abs (2)"),
        ("gfx90a", "V_PK_ADD_F16 ‸10", "`src0_modifiers` = 10: neg_hi (2), op_sel_hi (8)"),
        ("gfx90a", "V_ADD_F32_e64 0, 0, 0, 0, 0, ‸3", "`omod` = 3: result / 2"),
        ("gfx90a", "V_MOV_B32_dpp $vgpr0, $vgpr0, ‸273", "`dpp_ctrl` = 273: row_shr:1"),
        ("gfx900", "GLOBAL_LOAD_DWORD _, 0, ‸5", "`cpol` = 5: glc (1), other bits (4)"),
        ("gfx942", "GLOBAL_LOAD_DWORD _, 0, ‸17", "`cpol` = 17: sc0 (1), sc1 (16)"),
        ("gfx1030", "GLOBAL_LOAD_DWORD _, 0, ‸5", "`cpol` = 5: glc (1), dlc (4)"),
        ("gfx1200", "GLOBAL_LOAD_DWORD _, 0, ‸17", "`cpol` = 17: TH_LOAD_NT, SCOPE_DEV"),
    ],
)
def test_hover_on_a_modifier(cpu, line, expected):
    check_hover(f"bb.0:\n  $vgpr0 = {line}", expected, flags=f"-mtriple=amdgcn -mcpu={cpu}")


def test_hover_on_wait_counts():
    expected = """
        `simm16` = 3952: vmcnt(0)
        **Covers**
        - whatever a caller left running (vmcnt)
    """
    check_hover("bb.0:\n  S_WAITCNT ‸3952", expected)


@pytest.mark.parametrize(
    ("line", "first"),
    [
        ("%3:vgpr_32 = V_ADD_F32_e32 0, %1‸", "%1 %10"),
        ("%3:vgpr_32 = V_ADD_F32_e32 %1‸", "%1 %10"),
        ("%3:vgpr_32 = V_ADD_F32_e32 0, %2‸", "%2 %2.sub0"),
        ("$sgpr0_sgpr1 = S_MOV_B64 $sgpr2‸", "$sgpr2 $sgpr2_sgpr3"),
        ("%3:vreg_64_align2 = V_MOV_B64_PSEUDO %11.sub0‸", "sub0 sub0_sub1"),
        ("%3:vreg_64‸ = V_MOV_B64_PSEUDO 0", "vreg_64 vreg_64_align2"),
        ("%3:vgpr_32 = V_ADD_F32_e32 0, %11.sub0‸", "sub0"),
    ],
)
def test_a_name_typed_in_full_comes_first_even_if_it_does_not_fit(line, first):
    wide = "%10:vgpr_32 = IMPLICIT_DEF\n  %11:vreg_128_align2 = IMPLICIT_DEF"
    check_offers(on_line(f"{wide}\n  {line}"), first, "")


@pytest.mark.parametrize(
    ("release", "line", "meaning"),
    [
        (20, "V_XOR_B32_sdwa ‸1", "`src0_modifiers` = 1: sext (1)"),
        (20, "V_XOR_B32_sdwa ‸16", "`src0_modifiers` = 16: other bits (16)"),
        (20, "V_ADD_F32_sdwa ‸1", "`src0_modifiers` = 1: neg (1)"),
        (20, "V_LDEXP_F16_sdwa 0, $vgpr0, ‸1", "`src1_modifiers` = 1: sext (1)"),
        (21, "V_XOR_B32_sdwa ‸16", "`src0_modifiers` = 16: sext (16)"),
        (22, "V_XOR_B32_sdwa ‸1", "`src0_modifiers` = 1: other bits (1)"),
    ],
)
def test_an_integer_sdwa_input_has_the_sext_of_its_release(release, line, meaning):
    text = wrap(f"bb.0:\n  $vgpr0 = {line}", flags="-mtriple=amdgcn -mcpu=gfx900")

    def in_release(document, position):
        document.options = Options(release=release)
        return hover(document, position)

    assert ask(in_release, text).markdown.strip() == meaning
