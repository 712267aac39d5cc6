import pytest

from support import check_diagnostics

BODY = "bb.0:\n  S_ENDPGM 0"


def check(entry, mark=None):
    """«…» marks the text that is reported."""
    lines = ["stack:", "  - { id: 0, size: 4 }", "machineFunctionInfo:"]
    lines.append("  " + entry.replace("«", "").replace("»", ""))
    if mark:
        start, end = entry.index("«"), entry.index("»")
        lines.append(f"#{' ' * (start + 1)}{'^' * (end - start - 1)} {mark}")
    check_diagnostics(BODY, header="\n".join(lines))


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("«isEntryFunctoin»: true", "did you mean 'isEntryFunction'"),
        ("maxKernArgAlign: «0»", "a power of two"),
        ("mode: { ieee: «2» }", "true or false"),
        ("frameOffsetReg: «''»", "a physical register"),
        ("frameOffsetReg: '«$vgpr0»'", "class `sgpr_32`"),
        ("scratchRSrcReg: '«$noreg»'", "class `sgpr_128`"),
        ("wwmReservedRegs: [ '«$vgpr0x»' ]", "$vgpr0x"),
        ("argumentInfo: { workItemIDX: { reg: '«$sgpr0»' } }", "class `vgpr_32`"),
        ("argumentInfo: { queuePtr: «{» mask: 1 } }", "needs 'reg' or 'offset'"),
        ("argumentInfo: { queuePtr: { reg: $vcc, «offset»: 0 } }", "cannot have 'offset'"),
        ("argumentInfo: { firstKernArgPreloadReg: { «offset»: 0 } }", "must be in a register"),
        ("scavengeFI: '«%stack.1»'", "'stack' has 1 object"),
        ("scavengeFI: '«%fixed-stack.0»'", "'fixedStack' has 0 objects"),
        ("scavengeFI: «0»", "expected '%stack.N'"),
    ],
)
def test_refused(entry, words):
    check(entry, f"error: {words}")


@pytest.mark.parametrize(
    "entry",
    [
        "frameOffsetReg: '$fp_reg'",
        "scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'",
        "vgprForAGPRCopy: ''",
        "wwmReservedRegs: [ '$vgpr0' ]",
        "argumentInfo: { workItemIDY: { reg: '$vgpr31', mask: 1047552 } }",
        "argumentInfo: { workItemIDY: { offset: 4 } }",
        "scavengeFI: '%stack.0'",
    ],
)
def test_accepted(entry):
    check(entry)


def test_register_flags():
    header = """
        registers:
          - { id: 0, class: vgpr_32, flags: [ WWM_REG ] }
          - { id: 1, class: vgpr_32, flags: [ WWM ] }
          #                                   ^^^ error: WWM_REG
    """
    check_diagnostics(BODY, header=header)
