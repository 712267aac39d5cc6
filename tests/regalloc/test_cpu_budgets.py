"""Whole registers against a budget, on x86, AArch64 and RISC-V."""

import json

import pytest

from conformance import cpu_spills
from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.ide.pictures.picture import picture
from mir_analysis.ide.pressure.hints import pressure_hints
from mir_analysis.ide.pressure.tooltips import hint_tooltip
from mir_analysis.snapshot import Document
from support import check_hints, wrap

X86 = "-mtriple=x86_64"
AARCH64 = "-mtriple=aarch64-linux"
RISCV = "-mtriple=riscv64"
NO_CALL_FRAME = "frameInfo: {maxCallFrameSize: 0}"
REALIGNED = "stack:\n- {id: 0, type: variable-sized, alignment: 64}"
X86_CALL = "CALL64pcrel32 &g, csr_64, implicit $rsp"
AARCH64_CALL = "BL &g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp"


def held(classes, middle="", **options):
    """A function in which a value of each class is live at once, and across `middle`."""
    lines = [f"KILL implicit-def %{number}:{name}" for number, name in enumerate(classes)]
    lines += [*middle.splitlines(), *(f"KILL %{number}" for number in range(len(classes)))]
    return wrap("\n  ".join(["bb.0:", *lines]), **options)


def messages(text):
    return [f"{found.code}: {found.message}" for found in diagnostics(Document(text))]


def function_json(run, text):
    return json.loads(run("pressure", "--format", "json", "-", stdin=text)[1])["functions"][0]


@pytest.mark.parametrize(
    ("flags", "header", "expected"),
    [
        (X86, "", {"gpr": 15, "xmm": 16}),
        ("-mtriple=i686 -mattr=+avx512f", "", {"gpr": 7, "xmm": 8, "mask": 8}),
        (f"{X86} -mattr=+avx512f,+egpr", "", {"gpr": 31, "xmm": 32}),
        (f"{X86} -frame-pointer=all", "", {"gpr": 14}),
        (f"{X86} -frame-pointer=non-leaf", "", {"gpr": 14}),
        (X86, REALIGNED, {"gpr": 13}),
        (AARCH64, NO_CALL_FRAME, {"gpr": 31, "fpr": 32}),
        (AARCH64, "", {"gpr": 30}),
        (f"{AARCH64} -mattr=+reserve-x18,+reserve-x20", NO_CALL_FRAME, {"gpr": 29}),
        ("-mtriple=arm64-apple-macos -mattr=+sve", NO_CALL_FRAME, {"gpr": 29, "ppr": 16}),
        (f"{RISCV} -mattr=+v", "", {"gpr": 28, "fpr": 32, "vr": 32}),
        (f"{RISCV} -frame-pointer=non-leaf", "", {"gpr": 28}),
        (f"{RISCV} -frame-pointer=non-leaf", "frameInfo: {hasCalls: true}", {"gpr": 27}),
        (RISCV, REALIGNED, {"gpr": 26}),
        ("-mtriple=riscv32 -mattr=+e,+reserve-x5", "", {"gpr": 11}),
        ("-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900", "", {"vgpr": 64, "agpr": 0}),
    ],
)
def test_budgets(run, flags, header, expected):
    files = function_json(run, wrap("bb.0:", flags=flags, header=header))["files"]
    assert expected.items() <= {file["name"]: file["budget"] for file in files}.items()


@pytest.mark.parametrize("flags", ["-mtriple=armv7", f"{X86} -mcpu=nonesuch", None])
def test_no_files_without_a_budget(run, flags):
    assert function_json(run, wrap("bb.0:", flags=flags))["files"] == []


def test_the_json_keeps_llvms_pressure_sets_beside_whole_registers(run):
    function = function_json(run, held(["gr8", "gr64"], flags=X86))
    assert function["files"][0] == {"name": "gpr", "peak": 2, "budget": 15}
    assert function["limits"]["GR16"] == 66
    assert function["blocks"][0]["instructions"][1]["at"]["GR16"] == 3


@pytest.mark.parametrize(
    ("flags", "name", "most", "words"),
    [
        (X86, "gr32", 15, "16 GPRs are live here, but the budget is 15"),
        (X86, "vr128", 16, "17 XMMs are live here, but the budget is 16"),
        (AARCH64, "qqqq", 8, "36 FPRs are live here, but the budget is 32"),
        (f"{RISCV} -mattr=+v", "vrm8", 4, "40 VRs are live here, but the budget is 32"),
    ],
)
def test_one_value_too_many_is_over_budget(flags, name, most, words):
    assert messages(held([name] * most, flags=flags)) == []
    [message] = messages(held([name] * (most + 1), flags=flags))
    assert message.startswith(f"over-budget: {words}")


def test_the_warning_names_what_takes_a_register():
    ir = 'define graalcc void @f() "frame-pointer"="all" { ret void }'
    assert messages(held(["gr64"] * 13, flags=X86, ir=ir)) == [
        (
            "over-budget: 13 GPRs are live here, but the budget is 12: `$rbp` is the frame pointer,"
            " `$r14` is reserved for `graalcc`, `$r15` is reserved for `graalcc`"
        )
    ]


def test_the_halves_of_a_physical_register_count_once():
    check_hints(
        """
        bb.0:  «in GPR:2»
          liveins: $ah, $al, $r8
          KILL $ah, $al, $r8d  «GPR:2▲»
        """,
        flags=X86,
    )


def test_a_constant_need_not_be_held():
    def text(definition):
        above = f"bb.0:\n    $eax = MOV32r0 implicit-def $eflags\n    {definition}\n"
        lines = held(["gr32"] * 15, flags=X86).replace("bb.0:\n", above)
        return lines.replace("KILL %14\n", "KILL %14\n    KILL %99\n")

    constant = text("%99:gr32 = MOV32ri 7")
    assert messages(constant) == []
    document = Document(constant)
    [series] = picture(document, document.units[0], None).series
    assert not series.is_over_budget
    assert "Constants count here" in series.reason
    load = text("%99:gr32 = MOV32rm $rsp, 1, $noreg, 0, $noreg :: (load (s32))")
    assert "16 GPRs are live here" in messages(load)[0]


def test_values_across_a_call_need_callee_saved_registers():
    assert messages(held(["gr64"] * 6, X86_CALL, flags=X86)) == []
    text = held(["gr64"] * 7, X86_CALL, flags=X86)
    words = (
        "7 GPRs are live across this call, but only 6 callee-saved registers can hold such"
        " values: `%0`, `%1`, `%2`, `%3`, `%4`, `%5`, `%6`"
    )
    assert messages(text) == [f"over-budget: {words}"]
    document = Document(text)
    [marked] = [hint for hint in pressure_hints(document, 0, 99) if "!" in hint.label]
    assert X86_CALL in document.lines[marked.position.line]
    assert words in hint_tooltip(document, marked.position.line)
    assert "live across this call" in picture(document, document.units[0], None).series[0].reason


def test_an_argument_that_dies_at_the_call_is_not_live_across_it():
    middle = f"KILL implicit-def %9:gr64\n{X86_CALL}, implicit %9"
    assert messages(held(["gr64"] * 6, middle, flags=X86)) == []


def test_the_link_register_and_the_frame_pointer_hold_no_value_across_a_call():
    assert messages(held(["gpr64"] * 10, AARCH64_CALL, flags=AARCH64)) == []
    assert "only 10 callee-saved" in messages(held(["gpr64"] * 11, AARCH64_CALL, flags=AARCH64))[0]


def test_a_call_may_preserve_only_the_low_half_of_a_register():
    assert messages(held(["fpr64"] * 8, AARCH64_CALL, flags=AARCH64)) == []
    assert messages(held(["fpr64", "fpr128"], AARCH64_CALL, flags=AARCH64)) == [
        (
            "over-budget: 1 FPR is live across this call, but no callee-saved register can hold such"
            " values: `%1`"
        )
    ]


@pytest.mark.usefixtures("llc", "clang")
@pytest.mark.parametrize("backend", ["x86", "aarch64", "riscv"])
def test_the_warning_agrees_with_llcs_spills(backend):
    for tally in cpu_spills.score(backend, range(2)):
        assert tally.holds, tally.misses
