from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "checksum.mir"


def test_wrong_value_stops_on_the_first_wrong_instruction(debugger, llc):
    debugger.launch(EXAMPLE, llc=llc).ask("setExceptionBreakpoints", filters=["wrong-value"])
    assert debugger.go() == "si-peephole-sdwa"
    assert "V_ADD_U32_sdwa" in debugger.line
    assert "checksum differs after si-peephole-sdwa" in debugger.stop["text"]


def test_wrong_value_uses_the_launch_and_says_when_nothing_differs(debugger, llc):
    harmless = {"registers": {"$vgpr0_vgpr1": 4096, "$vgpr2": 5}, "seed": 1, "exec": 1}
    debugger.launch(EXAMPLE, llc=llc, input=harmless).break_on("wrong value")
    assert debugger.go() != "si-peephole-sdwa"
    assert "Wrong value: same" in debugger.output


def test_a_step_is_handed_over_with_what_its_dump_lacks(debugger, llc):
    debugger.launch(EXAMPLE, llc=llc, stopOnEntry=True).go()
    handed = Path(debugger.ask("mir-ls/runStep")["program"]).read_text()
    assert "argumentInfo:" in handed
    assert "argumentInfo:" not in debugger.text
