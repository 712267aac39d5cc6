"""Whether a value reaches each read of a virtual register."""

import random
import re

import pytest

from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.snapshot import Document
from support import check_diagnostics, check_fix, narrow_bands, run_llc, wrap

CASES = {
    "nothing defines it, which says more than that it has no class": """
        bb.0:
          S_NOP 0, implicit %7
          ;                 ^^ error[undefined-virtual-register]: nothing in this function defines it
          S_NOP 0, implicit %7, implicit undef %8:sreg_32
          ;                 ^^ note: also read here
    """,
    "a kill in the same block": """
        bb.0:
          %0:sreg_32 = S_MOV_B32 0
          S_NOP 0, implicit killed %0, implicit %0
          ;                 ^^^^^^ note: `%0` ends here
          S_NOP 0, implicit %0
          ;                 ^^ error[use-after-kill]: after `killed %0`
    """,
    "a kill in a loop": """
        bb.0:
          %0:sreg_32 = S_MOV_B32 0
        bb.1:
          S_NOP 0, implicit killed %0
          ;                 ^^^^^^ note: ends here
          ;                        ^^ error[use-after-kill]: after `killed %0`
          S_BRANCH %bb.1
    """,
    "a new definition after a kill": """
        bb.0:
          %0:sreg_32 = S_MOV_B32 0
          %0 = S_MOV_B32 killed %0
        bb.1:
          S_NOP 0, implicit %0
    """,
    "a dead definition": """
        bb.0:
          dead %0:sreg_32 = S_MOV_B32 0
          ;^^^ note: ends here
        bb.1:
          S_NOP 0, implicit %0
          ;                 ^^ error[use-after-kill]: after `dead %0`
    """,
    "a path without the definition": """
        bb.0:
          S_CBRANCH_EXECZ %bb.2, implicit $exec
        bb.1:
          %0:sreg_32 = S_MOV_B32 0
          ;^ note: defined here
        bb.2:
          S_ENDPGM 0, implicit %0
          ;                    ^^ error[not-dominated]: the path bb.0 → bb.2
    """,
    "a misspelt return does not fall through": """
        bb.0:
          S_CBRANCH_EXECZ %bb.2, implicit $exec
        bb.1:
          %0:sreg_32 = S_MOV_B32 0
          S_BRANCH %bb.3
        bb.2:
          S_ENDPG 0
          ;^^^^^^ error: `S_ENDPGM`
        bb.3:
          S_ENDPGM 0, implicit %0
    """,
    "llc overlooks the entry block": """
        bb.0:
          S_NOP 0, implicit %0
          ;                 ^^ warning[unwritten-lanes]: no path to here writes it
          %0:sreg_32 = S_MOV_B32 0
          ;^ note: defined later
    """,
    "lanes that no path writes": """
        bb.0:
          undef %0.sub0:vreg_96_align2 = IMPLICIT_DEF
          S_CBRANCH_EXECZ %bb.2, implicit $exec
        bb.1:
          %0.sub1 = IMPLICIT_DEF
        bb.2:
          S_NOP 0, implicit %0, implicit %0.sub1, implicit undef %0.sub2
          S_NOP 0, implicit %0.sub2
          ;                 ^^^^^^^ warning[unwritten-lanes]: `sub2` of `%0`
    """,
}


@pytest.mark.parametrize("name", CASES)
def test_reads(name):
    check_diagnostics(CASES[name])


def test_a_kill_is_a_warning_where_llc_does_not_check():
    source = CASES["a kill in the same block"].replace("error[use", "warning[hidden-use")
    check_diagnostics(source, header="")


def test_a_stale_kill_is_removed():
    before = CASES["a kill in a loop"]
    after = "bb.0:\n  %0:sreg_32 = S_MOV_B32 0\nbb.1:\n  S_NOP 0, implicit %0\n  S_BRANCH %bb.1"
    check_fix(before, "Remove the `killed` flag of `%0`", after)


def test_a_first_partial_definition_gets_its_undef():
    source = "bb.0:\nbb.1:\n  {}%0.sub0:vreg_64_align2 = IMPLICIT_DEF"
    check_fix(
        source.format(""), "Mark `%0` as `undef` (hides a lost value)", source.format("undef ")
    )


def random_function(rng):
    lines = []
    for block in range(4):
        lines.append(f"bb.{block}:")
        lines += ["  %0:vreg_64_align2 = IMPLICIT_DEF"] * (block == 0 and rng.random() < 0.8)
        for _ in range(rng.randrange(3)):
            result = rng.choice(["%0", "%0", "dead %0", "%0.sub0", "undef %0.sub1"])
            use = rng.choice(["", "", "killed ", "undef "])
            written = f"  {result}:vreg_64_align2 = IMPLICIT_DEF"
            lines.append(rng.choice([written, f"  S_NOP 0, implicit {use}%0:vreg_64_align2"]))
        if block < 3 and rng.random() < 0.6:
            lines.append(f"  S_CBRANCH_EXECZ %bb.{rng.randrange(4)}, implicit $exec")
    return wrap("\n".join([*lines, "  S_ENDPGM 0"]))


def test_random_functions_get_the_verdict_of_llc(llc):
    rng = random.Random(0)
    verdicts = set()
    for _ in range(60):
        text = random_function(rng)
        is_refused = run_llc(llc, text).returncode != 0
        assert any(d.severity == "error" for d in diagnostics(Document(text))) == is_refused, text
        verdicts.add(is_refused)
    assert verdicts == {True, False}


def test_bands_find_what_one_set_of_all_registers_finds(monkeypatch):
    rng = random.Random(0)
    texts = [
        re.sub("%0", lambda _: f"%{rng.randrange(3)}", random_function(rng)) for _ in range(60)
    ]
    whole = [diagnostics(Document(text)) for text in texts]
    narrow_bands(monkeypatch, 1)
    assert [diagnostics(Document(text)) for text in texts] == whole
    assert {"not-dominated", "use-after-kill"} <= {d.code for found in whole for d in found}
