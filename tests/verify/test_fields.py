import pytest
from slips import check_slip

from support import check_diagnostics, check_fix, run_llc, wrap

CALL = "CALL64pcrel32 @f, implicit $rsp, implicit $ssp"
OBJECT = "stack:\n- id: 0\n  size: 4\n  "
VARIABLE = "debug-info-variable: '{}'\n  debug-info-expression: '{}'\n  debug-info-location: '!5'"
EMPTY = "!DIExpression()"

SLIPS = {
    "yaml-reference": [
        "liveins: [{ reg: '«edi¦$edi»' }]",
        "calleeSavedRegisters: ['«%0¦$rbx»']",
        "registers: [{ id: 0, class: gr32, preferred-register: '«%a¦%0»' }]",
        "registers: [{ id: 0, class: «_¦gr32», preferred-register: '$eax' }]",
        OBJECT + "callee-saved-register: '«rbx¦»'",
        OBJECT + "\nframeInfo: { stackProtector: '«0¦%stack.0»' }",
        "frameInfo: { savePoint: [{ point: '«bb.0¦%bb.0»' }] }",
        "frameInfo: { restorePoint: [{ point: '%bb.0', registers: ['«rbx¦$rbx»'] }] }",
        "jumpTable: { kind: inline, entries: [{ id: 0, blocks: ['«0¦%bb.0»'] }] }",
        "entry_values:\n- entry-value-register: '«$noreg¦$rdi»'\n  " + VARIABLE.format("!4", EMPTY),
    ],
    "unknown-register": ["registers: [{ id: 0, class: gr32, preferred-register: '«$ea¦$eax»' }]"],
    "unknown-name": ["registers: [{ id: 0, class: gr32, flags: [«WWM_REG¦»] }]"],
    "undefined-block": ["frameInfo: { savePoint: [{ point: '«%bb.1¦%bb.0»' }] }"],
    "undefined-object": ["frameInfo: { functionContext: '«%stack.0¦»' }"],
    "missing-class": [
        "registers: [{ id: 0, class: gr32 }]\nliveins: [{ reg: '$edi', virtual-reg: '«%1¦%0»' }]"
    ],
    "stack-object": [OBJECT + "name: «count¦slot»", OBJECT + "stack-id: «sgpr-spill¦noalloc»"],
    "bad-metadata": [
        OBJECT + VARIABLE.format("«!3¦!4»", EMPTY),
        OBJECT + VARIABLE.format("«4¦!4»", EMPTY),
        OBJECT + VARIABLE.format("!4", "!DIExpression(«DW_OP_dref¦DW_OP_deref»)"),
        OBJECT + "debug-info-variable: '«!4¦»'",
        "machineMetadataNodes: ['«9 = !{}¦!9 = !{}»']",
        "machineMetadataNodes: ['«!9 = !{null}¦!9 = distinct !{!9, !2, !\"!8\"}»']",
    ],
    "undefined-in-ir": ["machineMetadataNodes: ['⟦!9 = !{!8}⟧'«¦, '!8 = !{}'»]"],
    "bad-constant": [
        "constants: [{ id: 0, value: '«1¦i32 1»' }]",
        "constants: [{ id: 0, value: 'double «1¦1.0»' }]",
        "constants: [{ id: 0, value: 'ptr «@g¦null»' }]",
        "constants: [{ id: 0, value: ⟦'i32 1'⟧, isTargetSpecific: «true¦false» }]",
    ],
}


@pytest.mark.parametrize(("code", "header"), [(c, h) for c, all_ in SLIPS.items() for h in all_])
def test_slip(llc, code, header):
    check_slip(llc, code, header=header)


@pytest.mark.parametrize(
    "header",
    [
        "callSites: [{ bb: «2¦1», offset: 1 }]",
        "callSites: [{ bb: 1, offset: «2¦1» }]",
        "callSites: [{ bb: 1, offset: «0¦1» }]",
        "calledGlobals: [{ bb: 1, offset: «0¦1», callee: f, flags: 0 }]",
        "calledGlobals: [{ bb: 1, offset: 1, callee: «h¦f», flags: 0 }]",
    ],
)
def test_entries_point_at_calls_by_position(llc, header):
    body = f"bb.7:\nbb.0:\n  NOOP\n  {CALL}"
    check_slip(llc, "call-site", body, header=header, flags="-mtriple=x86_64 -emit-call-site-info")


def test_call_sites_need_their_option():
    text = "# RUN: llc {}-mtriple=x86_64\n---\nname: f\ncallSites: [{{ bb: 0, offset: 0 }}]\n"
    text += f"body: |\n  bb.0:\n    {CALL}\n"
    fixed = text.format("-emit-call-site-info ")
    check_fix(text.format(""), "Add `-emit-call-site-info` to the RUN line", fixed)
    check_diagnostics(fixed)


@pytest.mark.parametrize(
    ("triple", "code", "entry"),
    [
        ("x86_64", "yaml-value", "amxProgModel: «Managed¦ManagedRA»"),
        ("aarch64", "yaml-unknown-key", "«hasRedzone¦hasRedZone»: true"),
        ("riscv64", "yaml-value", "varArgsFrameIndex: «x¦-1»"),
        ("hexagon", "yaml-reference", "stackAlignBaseReg: '«r16¦$r16»'"),
        ("sparc", "yaml-unknown-key", "«⟦hasRedZone⟧: true¦»"),
    ],
)
def test_each_target_has_its_own_function_info(llc, triple, code, entry):
    check_slip(llc, code, header=f"machineFunctionInfo: {{ {entry} }}", flags=f"-mtriple={triple}")


@pytest.mark.parametrize(
    ("old", "title", "new"),
    [
        ("frameInfo:\n  savePoint: ''", "Write 'savePoint' as LLVM 22 does", "[]"),
        (
            "frameInfo:\n  restorePoint: '%bb.0'",
            "Write 'restorePoint' as LLVM 22 does",
            "[ { point: '%bb.0' } ]",
        ),
    ],
)
def test_points_of_llvm_21_are_brought_up_to_date(llc, old, title, new):
    _check_update(llc, old, title, f"{old.rpartition(' ')[0]} {new}")


def test_a_key_of_llvm_21_is_renamed(llc):
    old = "machineFunctionInfo:\n  stackSizeSVE: 16"
    marked = old + "\n# ^^^^^^^^^^^^ warning[yaml-outdated]: stackSizeZPR"
    check_diagnostics("bb.0:", header=marked, flags="-mtriple=aarch64")
    _check_update(llc, old, "Change to 'stackSizeZPR'", old.replace("SVE", "ZPR"))


def _check_update(llc, old, title, new):
    flags = "-mtriple=aarch64"
    before, after = (wrap("bb.0:", header=header, flags=flags) for header in (old, new))
    check_fix(before, title, after)
    assert run_llc(llc, before, flags=flags).returncode != 0
    assert run_llc(llc, after, flags=flags).returncode == 0


def test_a_function_is_defined_once():
    check_diagnostics("""
        ---
        name: f
        #     ^ note: the first
        ---
        name: g
        ---
        name: 'f'
        #      ^ error[duplicate-function]: already a function `f`
    """)


def test_with_no_target_a_register_flag_must_be_some_backends():
    header = """
        registers:
          - { id: 0, class: _, flags: [ WWM_REG ] }
          - { id: 1, class: _, flags: [ WWM ] }
          #                             ^^^ error[unknown-name]: no target has the flag `WWM`
    """
    check_diagnostics("bb.0:", header=header, flags=None)
