"""What hover says of an immediate is what llc prints for it in assembly."""

import re
from itertools import product

import pytest

from mir_analysis.ide.hovering.hover import hover
from mir_analysis.snapshot import Document
from mir_analysis.text import Position
from support import CURSOR, run_llc, wrap

X86 = "-mtriple=x86_64 -x86-asm-syntax=intel"
AARCH64 = "-mtriple=aarch64 -mattr=+sve,+fullfp16,+hbc"
RISCV = "-mtriple=riscv64 -mattr=+v,+d"
LAST_PASS = "-start-after=stack-frame-layout"


def file_of(flags, lines):
    body = "".join(f'  {line}\n  INLINEASM &".ident next", 1\n' for line in lines)
    return wrap(f"bb.0:\n{body}", flags=flags, header="")


def hovers(flags, lines):
    marked = file_of(flags, lines)
    document = Document(marked.replace(CURSOR, ""))
    return [
        hover(document, Position(number, line.index(CURSOR))).markdown
        for number, line in enumerate(marked.split("\n"))
        if CURSOR in line
    ]


def hovers_and_assembly(llc, flags, lines, start=LAST_PASS):
    """For each line, the hover at its cursor and its assembly, from one run of llc."""
    text = file_of(flags, lines).replace(CURSOR, "")
    result = run_llc(llc, text, start, "-no-integrated-as", "-o", "-", flags=flags)
    assert result.returncode == 0, result.stderr
    pieces = result.stdout.split(".ident next")[:-1]
    assembly = [
        " ".join(" ".join(re.findall(r"(?m)^\t([a-z].*)", each)).split()) for each in pieces
    ]
    return list(zip(hovers(flags, lines), assembly, strict=True))


def quoted(markdown):
    return re.findall("`([^`]+)`", markdown)


def check_spellings(llc, flags, cases, start=LAST_PASS):
    """A case has a line with `{}` for the value, the values, and a pattern for the assembly.

    The pattern's groups, joined by a space, are the last thing that the hover quotes.
    """
    rows = [(line.format(v), pattern) for line, values, pattern in cases for v in values]
    found = hovers_and_assembly(llc, flags, [line for line, _ in rows], start)
    for (line, pattern), (markdown, assembly) in zip(rows, found):
        match = re.search(pattern, assembly)
        assert match, (line, assembly)
        assert quoted(markdown)[-1:] == [" ".join(match.groups())], (line, assembly)


def test_x86(llc):
    codes = range(16)
    addresses = [
        f"{base}, ‸{scale}, {index}, {displacement}, {segment}"
        for base, (scale, index), displacement, segment in product(
            ("$rdi", "$noreg"),
            ((1, "$noreg"), (1, "$rsi"), (2, "$rsi"), (4, "$rsi"), (8, "$rsi")),
            (0, 24, -8),
            ("$noreg", "$fs"),
        )
    ]
    cases = [
        ("$al = SETCCr ‸{}, implicit $eflags", codes, r"set(\w+)"),
        ("$eax = CMOV32rr $eax, $ecx, ‸{}, implicit $eflags", codes, r"cmov(\w+)"),
        (
            "CCMP32rr $eax, $ecx, 0, ‸{}, implicit-def $eflags, implicit $eflags",
            codes,
            r"ccmp(\w+)",
        ),
    ]
    check_spellings(llc, X86, cases)
    users = ("$eax = MOV32rm {}", "$rax = LEA64r {}", "MOV32mi {}, 7", "MOV16ms {}, $ds")
    lines = [user.format(address) for user in users for address in addresses]
    for markdown, assembly in hovers_and_assembly(llc, X86, lines):
        address = re.search(r"(fs:)?\[.*\]", assembly)[0].replace("[1*", "[")
        assert markdown.replace("$", "") == f"Scale of the address `{address}`"


def logical_immediates(width):
    """Every run of ones in every size of element, with a few rotations."""
    for size in (2, 4, 8, 16, 32, 64):
        size_bits = 1 << 12 if size == 64 else -2 * size & 63
        if size <= width:
            for ones, rotation in product(range(size - 1), {0, 1, size // 2, size - 1}):
                yield size_bits | rotation << 6 | ones


def test_aarch64(llc):
    codes = range(16)
    shifts = [kind << 6 | amount for kind in range(4) for amount in (1, 17, 31)]
    extends = [kind << 3 | amount for kind in range(8) for amount in (1, 4)]
    fields = [f"‸{r}, {s}" for r in (1, 5, 16, 31) for s in (0, 4, 15, 30, 31)]
    last, alias = r"(\S+)$", r"(\w+) \w+, \w+, (.*)"
    shift = r"(\w+ #\d+)$"
    cases = [
        ("$w0 = CSELWr $w1, $w2, ‸{}, implicit $nzcv", codes, last),
        ("$x0 = CSINCXr $x1, $x2, ‸{}, implicit $nzcv", codes, last),
        ("$d0 = FCSELDrrr $d1, $d2, ‸{}, implicit $nzcv", codes, last),
        ("CCMPWi $w0, 1, 2, ‸{}, implicit-def $nzcv, implicit $nzcv", codes, last),
        ("$w0 = ANDWri $w1, ‸{}", logical_immediates(32), r"#(\w+)"),
        ("$x0 = EORXri $x1, ‸{}", logical_immediates(64), r"#(\w+)"),
        ("$z0 = AND_ZI $z0, ‸{}", (4096, 4167, 8000), r"#(\w+)"),
        ("$w0 = ORRWrs $w1, $w2, ‸{}", shifts, shift),
        ("$x0 = ADDXrs $x1, $x2, ‸{}", [*shifts[:9], 63], shift),
        ("$w0 = SUBWrx $w1, $w2, ‸{}", extends, shift),
        ("$x0 = ADDXri $x1, 3, ‸{}", [12], r"(lsl #\d+)"),
        ("$x0 = MOVKXi $x0, 3, ‸{}", (16, 32, 48), r"(lsl #\d+)"),
        ("$x0 = LDRXroW $x1, $w2, ‸{}, 1", (0, 1), r"(\w+) #3"),
        ("STRWroX $w0, $x1, $x2, ‸{}, 1", (0, 1), r"(\w+) #2"),
        ("$w0 = UBFMWri $w1, {}", fields, alias),
        ("$w0 = SBFMWri $w1, {}", fields, alias),
        ("$x0 = UBFMXri $x1, {}", [*fields, "‸3, 63", "61, ‸60"], alias),
    ]
    check_spellings(llc, AARCH64, cases)


def test_riscv(llc):
    vtypes = [v for v in range(256) if v & 7 != 4 and not v & 32]
    state = "implicit-def $vl, implicit-def $vtype"
    vtype = r"(e\d+, \w+, t., m.)"
    masked = "$v8 = PseudoVADD_VV_M1_MASK $v8, $v9, $v10, $v0, "
    cases = [
        ("$x10 = PseudoVSETVLI $x11, ‸{}, " + state, vtypes, vtype),
        ("$x10 = PseudoVSETIVLI 4, ‸{}, " + state, vtypes[::7], vtype),
        ("$f0_d = FADD_D $f1_d, $f2_d, ‸{}", range(5), r"(\w+)$"),
        ("$x10 = FCVT_W_S $f1_f, ‸{}", range(5), r"(\w+)$"),
        (masked + "4, ‸{}, 0", range(3, 7), r"(e\d+),"),
        (masked + "4, 5, ‸{}", range(4), r"(t., m.)"),
    ]
    check_spellings(llc, RISCV, cases, "-start-before=riscv-insert-vsetvli")


def amdgpu(cpu):
    return f"-mtriple=amdgcn -mcpu={cpu}"


def meaning(markdown):
    """Without the operand's name and value, and the numbers of the bits."""
    return re.sub(r"`| \(\d+\)", "", markdown.partition(": ")[2])


@pytest.mark.parametrize("cpu", ["gfx803", "gfx90a", "gfx1010", "gfx1200"])
def test_dpp_controls(llc, cpu):
    move = "$vgpr0 = V_MOV_B32_dpp $vgpr0, $vgpr1, ‸{}, 15, 15, 0, implicit $exec"
    lines = [move.format(value) for value in (*range(0, 0x100, 7), *range(0x100, 0x172))]
    flags = amdgpu(cpu)
    decoded = [line for line, text in zip(lines, hovers(flags, lines)) if "dpp_ctrl" in text]
    for markdown, assembly in hovers_and_assembly(llc, flags, decoded):
        assert f"v1 {meaning(markdown)} row_mask" in assembly
    # llc's verifier rejects each of the others.
    others = [line.replace(CURSOR, "") for line in lines if line not in decoded]
    report = run_llc(llc, file_of(flags, others), flags=flags).stderr
    assert report.count("Invalid dpp_ctrl value") == len(others)


def test_dpp8_and_delays(llc):
    delays = [a | skip << 4 | b << 7 for a in range(12) for skip in range(6) for b in (0, 4, 11)]
    move = "$vgpr0 = V_MOV_B32_dpp8_gfx11 $vgpr0, $vgpr1, ‸{}, 233, implicit $exec"
    cases = [
        ("S_DELAY_ALU ‸{}", delays[1:], "s_delay_alu (.*)"),
        (move, range(0, 1 << 24, 999_983), r"(dpp8:\S+)"),
    ]
    check_spellings(llc, amdgpu("gfx1100"), cases)


def test_dpp_masks_and_switches(llc):
    move = "$vgpr0 = V_MOV_B32_{}_gfx11 $vgpr0, $vgpr1, 1, {}, implicit $exec"
    cases = [
        ("dpp", "‸5, 15, 0, 0", "only row 0, row 2", "row_mask:0x5 bank_mask:0xf"),
        ("dpp", "15, ‸8, 0, 0", "only bank 3", "row_mask:0xf bank_mask:0x8"),
        ("dpp", "15, 15, ‸0, 0", "not written", "0xf"),
        ("dpp", "15, 15, ‸-1, 0", "reads 0", "bound_ctrl:1"),
        ("dpp", "15, 15, 0, ‸1", "are read too", "fi:1"),
        ("dpp8", "‸233", "are not read", "]"),
        ("dpp8", "‸234", "are read too", "fi:1"),
    ]
    found = hovers_and_assembly(llc, amdgpu("gfx1100"), [move.format(*case) for case in cases])
    for (*_, words, spelling), (markdown, assembly) in zip(cases, found):
        assert markdown.endswith(words)
        assert assembly.endswith(spelling)


def test_sdwa(llc):
    add = "$vgpr0 = V_ADD_F32_sdwa {}, $vgpr1, 0, $vgpr2, 0, {}, implicit $mode, implicit $exec"
    xor = "$vgpr0 = V_XOR_B32_sdwa {}, $vgpr1, 0, $vgpr2, 0, 6, 0, 6, 6, implicit $exec"
    selections = [f"0, ‸{v}, 0, 6, 6" for v in range(7)] + [f"0, 6, ‸{v}, 6, 6" for v in range(2)]
    selections += [f"0, 6, 0, ‸{v}, 6" for v in range(7)] + [f"0, 6, 0, 6, ‸{v}" for v in range(7)]
    spellings = {
        add.format("‸1", "0, 6, 0, 6, 6"): ("neg", " -v1,"),
        add.format("‸2", "0, 6, 0, 6, 6"): ("abs", " |v1|,"),
        add.format(0, "‸1, 6, 0, 6, 6"): ("result * 2", "mul:2"),
        add.format(0, "‸2, 6, 0, 6, 6"): ("result * 4", "mul:4"),
        add.format(0, "‸3, 6, 0, 6, 6"): ("result / 2", "div:2"),
        xor.format("‸16"): ("sext", "sext(v1)"),
    }
    lines = [*spellings, *(add.format(0, each) for each in selections)]
    lines.append(add.format(0, "0, 4, ‸2, 6, 6") + ", implicit $vgpr0(tied-def 0)")
    found = hovers_and_assembly(llc, amdgpu("gfx900"), lines)
    for (words, spelling), (markdown, assembly) in zip(spellings.values(), found):
        assert meaning(markdown) == words
        assert spelling in assembly
    for markdown, assembly in found[len(spellings) :]:
        assert f"{quoted(markdown)[0]}:{meaning(markdown)}" in assembly.split()


def counts(text):
    return set(re.findall(r"\w+\(\d+\)", text))


@pytest.mark.parametrize("cpu", ["gfx803", "gfx900", "gfx1010", "gfx1030", "gfx1100"])
def test_wait_counts(llc, cpu):
    values = [*range(0, 0xFFFF, 1237), *(0xFFFF ^ 1 << bit for bit in range(16))]
    lines = [f"S_WAITCNT ‸{value}" for value in values]
    if cpu.startswith("gfx1"):
        # llc prints a number if a bit that belongs to no counter is set.
        used = 0xFF1F if cpu == "gfx1010" else 0xFF9F
        lines += [f"S_WAITCNT_DEPCTR ‸{value & used}" for value in values]
    for markdown, assembly in hovers_and_assembly(llc, amdgpu(cpu), lines):
        if "for nothing" in markdown:
            # Only then does llc print the counters that are at their largest.
            assert len(counts(assembly)) >= 3
            assert not any("(0)" in count for count in counts(assembly))
        else:
            assert counts(markdown) == counts(assembly) != set()


@pytest.mark.parametrize("counter", ["LOADCNT", "STORECNT"])
def test_a_combined_wait_has_the_counts_that_llc_merged(llc, counter):
    """The assembly has only a number, so llc is made to encode one."""
    body = f"bb.0:\n  S_NOP 0\n  S_WAIT_{counter} 3\n  S_WAIT_DSCNT 37\n  S_ENDPGM 0"
    flags = amdgpu("gfx1200")
    text = wrap(body, flags=flags)
    merged = run_llc(llc, text, "-run-pass=si-insert-waitcnts", "-o", "-", flags=flags).stdout
    value = re.findall(rf"S_WAIT_{counter}_DSCNT (\d+)", merged)[-1]
    [(markdown, _)] = hovers_and_assembly(llc, flags, [f"S_WAIT_{counter}_DSCNT ‸{value}"])
    assert quoted(markdown) == [f"{counter.lower()}(3)", "dscnt(37)"]


ACCESSES = [
    "$vgpr0 = GLOBAL_LOAD_DWORD $vgpr2_vgpr3, 0, ‸{}, implicit $exec",
    "GLOBAL_STORE_DWORD $vgpr2_vgpr3, $vgpr0, 0, ‸{}, implicit $exec",
    "$sgpr0 = S_LOAD_DWORD_IMM $sgpr2_sgpr3, 0, ‸{}",
    "GLOBAL_ATOMIC_ADD $vgpr2_vgpr3, $vgpr0, 0, ‸{}, implicit $exec",
]
ASYNC = "implicit-def $asynccnt, implicit $exec, implicit $asynccnt"
TENSOR = "implicit-def $tensorcnt, implicit $exec, implicit $tensorcnt"
DESCRIPTORS = "$sgpr0_sgpr1_sgpr2_sgpr3, $sgpr8_sgpr9_sgpr10_sgpr11_sgpr12_sgpr13_sgpr14_sgpr15"
GFX1250_ACCESSES = [
    "GLOBAL_LOAD_ASYNC_TO_LDS_B32 $vgpr0, $vgpr2_vgpr3, 0, ‸{}, " + ASYNC,
    "GLOBAL_STORE_ASYNC_FROM_LDS_B32 $vgpr2_vgpr3, $vgpr0, 0, ‸{}, " + ASYNC,
    "GLOBAL_PREFETCH_B8 $vgpr2_vgpr3, 0, ‸{}, implicit $exec",
    f"TENSOR_LOAD_TO_LDS_D2 {DESCRIPTORS}, 0, ‸{{}}, {TENSOR}",
    f"TENSOR_STORE_FROM_LDS_D2 {DESCRIPTORS}, 0, ‸{{}}, {TENSOR}",
    "$vgpr0 = GLOBAL_LOAD_MONITOR_B32 $vgpr2_vgpr3, 0, ‸{}, implicit $exec",
    "GLOBAL_WB ‸{}, implicit $exec",
    "GLOBAL_INV ‸{}, implicit $exec",
]


@pytest.mark.parametrize("cpu", ["gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1200", "gfx1250"])
def test_cache_policies(llc, cpu):
    accesses, values = ACCESSES, range(32)
    if cpu == "gfx1250":
        accesses, values = ACCESSES + GFX1250_ACCESSES, [*values, 32, 49]
    lines = [each.format(value) for each in accesses for value in values]
    flag = r"\b(?:glc|slc|dlc|scc|sc0|sc1|nt|nv|TH_[A-Z_]+|SCOPE_(?:SE|DEV|SYS))\b"
    found = hovers_and_assembly(llc, amdgpu(cpu), lines)
    for line, (markdown, assembly) in zip(lines, found):
        assert markdown.startswith("`cpol`")
        printed = re.findall(flag, assembly)
        # With `cascade` set, llc ignores the bit that asks for a result. Hover gives the number.
        if re.search("th:[57]", markdown):
            printed = [each for each in printed if "CASCADE" not in each]
        assert re.findall(flag, markdown) == printed, line
