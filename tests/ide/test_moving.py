"""How far an instruction can move, and the text that each move leaves."""

import random
from textwrap import dedent

import pytest

from mir_analysis.ide.edits import edited_lines
from mir_analysis.ide.hovering.hover import hover
from mir_analysis.ide.moving.actions import movable_on, moves_of, reordering
from mir_analysis.ide.source.values import tracer_of
from mir_analysis.scheduling.dependences import dependence, predecessors
from mir_analysis.snapshot import Document
from mir_analysis.text import Position, Range
from support import run_llc, wrap

HERE = " ; here"
LOAD = "GLOBAL_LOAD_DWORD %p, 0, 0, implicit $exec"
STORE = "GLOBAL_STORE_DWORD %p, %v, 0, 0, implicit $exec :: (store (s32), addrspace 1)"
START = "%p:vreg_64_align2 = IMPLICIT_DEF\n%v:vgpr_32 = IMPLICIT_DEF\n"


def opened(code, **options):
    """The cursor is on the line whose comment is `here`."""
    code = dedent(code).strip()
    document = Document(wrap(code if code.startswith("bb.") else f"bb.0:\n{code}", **options))
    return document, next(i for i, text in enumerate(document.lines) if HERE in text)


def limits(code, **options):
    document, line = opened(code, **options)
    column = movable_column(document.lines[line])
    return hover(document, Position(line, column)).markdown


def movable_column(text):
    return next(i for i, letter in enumerate(text) if letter.isupper())


def offered(code):
    """The body's lines after each action, by its title."""
    document, line = opened(code)
    found = movable_on(document, line)
    fixes = [*moves_of(found), reordering(found.unit, found.code)] if found else []
    return {fix.title: edited_lines(document, fix.edits) for fix in fixes if fix}


@pytest.fixture
def check_move(llc):
    def check(code, title, expected):
        actions = offered(code)
        assert title in actions
        lines = [text.strip() for text in actions[title]]
        body = lines[lines.index("bb.0:") + 1 : lines.index("...")]
        assert body == [text.strip() for text in expected.strip().splitlines()]
        arguments = "-run-pass=liveintervals", "-verify-machineinstrs", "-filetype=null"
        done = run_llc(llc, "\n".join(actions[title]), *arguments)
        assert done.returncode == 0, done.stderr

    return check


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (STORE, "may write the same memory"),
        (STORE.replace(", addrspace 1", ""), "may write the same memory"),
        (f"%x:vgpr_32 = {LOAD} :: (volatile load (s32), addrspace 1)", "may be a volatile"),
        (f"%x:vgpr_32 = {LOAD}", "may be a volatile"),
        ("S_BARRIER", "is a barrier"),
        ("S_SLEEP 1", "has side effects"),
        ("SCHED_BARRIER 0", "is a scheduling barrier"),
        ("S_WAITCNT 0", "is a wait"),
        ("$exec = S_MOV_B64 -1", "writes EXEC"),
        ("S_SETREG_IMM32_B32 0, 1, implicit-def $mode, implicit $mode", "writes MODE"),
        ("%p.sub1 = V_MOV_B32_e32 0, implicit $exec", "writes `%p.sub1`, which this reads"),
        ("%x:vgpr_32 = COPY %l", "reads `%l`, which this writes"),
        ("%l = IMPLICIT_DEF", "also writes `%l`"),
        ("BUNDLE {\nS_NOP 0\n}", "is part of a bundle"),
        ("S_ENDPGM 0", "is a terminator"),
    ],
)
def test_what_stops_a_load(other, reason):
    text = limits(f"{START}%l:vgpr_32 = {LOAD} :: (load (s32), addrspace 1){HERE}\n{other}")
    assert f"on line 10 {reason}" in text.partition("Cannot move down: ")[2]
    assert "Can move up past 1 instruction. Then `IMPLICIT_DEF` on line 7 writes `%p`" in text


@pytest.mark.parametrize(
    ("access", "other"),
    [
        ("load", "DS_WRITE_B32_gfx9 %v, %v, 0, 0, implicit $exec :: (store (s32), addrspace 3)"),
        ("load", f"%x:vgpr_32 = {LOAD} :: (load (s32), addrspace 1)"),
        ("invariant load", STORE),
        ("invariant load", "S_BARRIER"),
    ],
)
def test_what_a_load_passes(access, other):
    text = limits(f"{START}%l:vgpr_32 = {LOAD} :: ({access} (s32), addrspace 1){HERE}\n{other}")
    assert "Can move down past 1 instruction, to the end of the block." in text


@pytest.mark.parametrize(("flag", "words"), [("dead ", "past 1"), ("", "also writes `$scc`")])
def test_only_dead_writes_of_a_register_change_places(flag, words):
    first = f"%0:sreg_32 = S_ADD_U32 1, 2, implicit-def dead $scc{HERE}"
    assert words in limits(f"{first}\n%1:sreg_32 = S_ADD_U32 1, 2, implicit-def {flag}$scc")


def test_nothing_goes_above_a_phi():
    code = f"""
        bb.0:
          %0:sreg_32 = S_MOV_B32 0
        bb.1:
          %1:sreg_32 = PHI %0, %bb.0
          %2:sreg_32 = S_MOV_B32 0{HERE}"""
    assert "Cannot move up: `PHI` on line 9 is a PHI." in limits(code)


@pytest.mark.parametrize(
    ("last", "words"),
    [
        ("S_WAITCNT 0", "its waits count on this order"),
        ("S_NOP 1", "its hazards may have been mended"),
        ("S_ENDPGM 0", None),
    ],
)
def test_finished_code_is_not_moved(last, words):
    code = f"""
        $vgpr0 = V_MOV_B32_e32 0, implicit $exec{HERE}
        $vgpr1 = DS_READ_B32_gfx9 undef $vgpr2, 0, 0, implicit $exec
        {last}"""
    assert (words or "Can move down") in limits(code)
    assert bool(offered(code)) == (words is None)


def test_a_function_with_errors_is_not_moved():
    code = f"%0:sreg_32 = S_MOV_B32 0{HERE}\n%1:sreg_32 = S_MOV_B32 0\n%2:sreg_32 = S_MOV_B32 ,"
    assert offered(code) == {}
    assert "it has errors" in limits(code)


def test_hover_on_an_opcode_does_not_analyse_the_whole_of_a_long_function():
    values = "\n".join(f"%{n}:vgpr_32 = V_MOV_B32_e32 0, implicit $exec" for n in range(9))
    uses = ", ".join(f"implicit %{n}" for n in range(9))
    comments = "; A line.\n" * 3000
    document, line = opened(f"{values}{HERE}\n{comments}S_ENDPGM 0, {uses}")
    unit, text = document.unit_at(line), document.lines[line]

    def at(word):
        return hover(document, Position(line, document.lines[line].index(word))).markdown

    assert "Can move up past 8" in at("V_MOV")
    assert "still to be checked" in at("V_MOV")
    assert not unit.is_checked
    assert not tracer_of.is_ready(unit)
    assert "9  constants" in at("=")
    assert not any(problem.stops_analysis for problem in unit.problems)
    assert "still to be checked" not in at("V_MOV")

    end = Position(line, text.index(HERE))
    document.edit(Range(end, end), ", ,")
    assert "still to be checked" in at("V_MOV")
    assert movable_on(document, line) is None
    assert "No moves are offered in this function: it has errors." in at("V_MOV")


def test_a_repeated_value_does_not_kill_an_implicit_input_twice(check_move):
    check_move(
        f"""
        $vcc = S_MOV_B64 1
        %0:sreg_32 = S_MOV_B32 1, implicit killed $vcc
        %1:sreg_32 = COPY %0
        %2:sreg_32 = COPY %0{HERE}""",
        "Compute %0 again here (peak SGPR 2 → 1)",
        f"""
        $vcc = S_MOV_B64 1
        %0:sreg_32 = S_MOV_B32 1, implicit $vcc
        %1:sreg_32 = COPY %0
        %3:sreg_32 = S_MOV_B32 1, implicit $vcc
        %2:sreg_32 = COPY %3{HERE}""",
    )


def test_sinking_takes_the_comment_and_the_debug_value_along():
    code = f"""
        %0:sreg_32 = IMPLICIT_DEF{HERE}
        DBG_VALUE %0, $noreg
        ; About the next line.
        %1:sreg_32 = S_MOV_B32 1
        DBG_VALUE %1, $noreg
        S_NOP 0, implicit %1
        S_ENDPGM 0, implicit %0"""
    lines = offered(code)["Move down past 2 instructions (peak SGPR 2 → 1)"]
    given = dedent(code).strip().splitlines()
    assert [text.strip() for text in lines[6:13]] == [*given[2:6], *given[:2], given[6]]


def test_a_kill_passes_to_the_last_reader(check_move):
    check_move(
        f"""
        %0:sreg_32 = IMPLICIT_DEF
        %1:sreg_32 = COPY %0{HERE}
        %2:sreg_32 = COPY killed %0
        S_NOP 0, implicit %1, implicit %2""",
        "Sink to its first use, past 1 instruction (peak unchanged)",
        f"""
        %0:sreg_32 = IMPLICIT_DEF
        %2:sreg_32 = COPY %0
        %1:sreg_32 = COPY killed %0{HERE}
        S_NOP 0, implicit %1, implicit %2""",
    )


def test_the_kill_of_a_tuple_goes_when_a_part_is_read_later(check_move):
    check_move(
        f"""
        $sgpr0_sgpr1 = IMPLICIT_DEF
        %1:sreg_32 = COPY $sgpr1
        %2:sreg_64 = COPY killed $sgpr0_sgpr1{HERE}
        S_ENDPGM 0, implicit %1, implicit %2""",
        "Move up past 1 instruction (peak unchanged)",
        f"""
        $sgpr0_sgpr1 = IMPLICIT_DEF
        %2:sreg_64 = COPY $sgpr0_sgpr1{HERE}
        %1:sreg_32 = COPY $sgpr1
        S_ENDPGM 0, implicit %1, implicit %2""",
    )


def test_undef_goes_to_the_part_that_is_now_written_first(check_move):
    check_move(
        f"""
        undef %0.sub0:sreg_64 = S_MOV_B32 0
        %0.sub1:sreg_64 = S_MOV_B32 1{HERE}
        S_ENDPGM 0, implicit %0""",
        "Move up past 1 instruction (peak unchanged)",
        f"""
        undef %0.sub1:sreg_64 = S_MOV_B32 1{HERE}
        %0.sub0:sreg_64 = S_MOV_B32 0
        S_ENDPGM 0, implicit %0""",
    )


def test_a_second_undef_would_cut_the_live_interval_in_two(check_move):
    check_move(
        f"""
        undef %0.sub0:sreg_64 = S_MOV_B32 0{HERE}
        %0.sub1:sreg_64 = S_MOV_B32 1
        S_NOP 0, implicit %0.sub1
        S_NOP 0, implicit killed %0.sub0""",
        "Sink to its first use, past 2 instructions (peak SGPR 2 → 1)",
        f"""
        undef %0.sub1:sreg_64 = S_MOV_B32 1
        S_NOP 0, implicit %0.sub1
        %0.sub0:sreg_64 = S_MOV_B32 0{HERE}
        S_NOP 0, implicit %0.sub0""",
    )


def test_undef_goes_when_an_older_part_is_read_later(check_move):
    check_move(
        f"""
        %0:sreg_64 = S_MOV_B64 0
        %1:sreg_32 = COPY killed %0.sub1
        undef %0.sub0:sreg_64 = S_MOV_B32 1{HERE}
        S_ENDPGM 0, implicit %0.sub0, implicit %1""",
        "Move up past 1 instruction (peak unchanged)",
        f"""
        %0:sreg_64 = S_MOV_B64 0
        %0.sub0:sreg_64 = S_MOV_B32 1{HERE}
        %1:sreg_32 = COPY %0.sub1
        S_ENDPGM 0, implicit %0.sub0, implicit %1""",
    )


CONSTANT = f"""
    bb.0:
      %0:vgpr_32 = V_MOV_B32_e32 7, implicit $exec
      S_NOP 0, implicit %0
      %1:vreg_64_align2 = IMPLICIT_DEF
      S_NOP 0, implicit %1
    bb.1:
      %2:USE killed %0, implicit $exec{HERE}"""


def test_a_constant_is_computed_again_in_another_block(check_move):
    check_move(
        CONSTANT.replace("USE", "vgpr_32 = V_NOT_B32_e32"),
        "Compute %0 again here (peak VGPR 3 → 2)",
        f"""
        %0:vgpr_32 = V_MOV_B32_e32 7, implicit $exec
        S_NOP 0, implicit %0
        %1:vreg_64_align2 = IMPLICIT_DEF
        S_NOP 0, implicit %1
        bb.1:
        %3:vgpr_32 = V_MOV_B32_e32 7, implicit $exec
        %2:vgpr_32 = V_NOT_B32_e32 killed %3, implicit $exec{HERE}""",
    )


def test_a_use_that_sees_other_threads_keeps_the_first_value():
    code = CONSTANT.replace("USE", "sreg_32_xm0 = V_READFIRSTLANE_B32")
    assert "Cannot move up: it is at the top" in limits(code)
    assert not any(title.startswith("Compute") for title in offered(code))


WITH_INPUT = f"""
    %0:vgpr_32 = IMPLICIT_DEF
    %1:vgpr_32 = V_NOT_B32_e32 killed %0, implicit $exec{HERE}
    S_NOP 0
    S_NOP 1, implicit %1
    S_NOP 2, implicit %1"""


def test_a_value_with_an_input_is_computed_at_each_use(check_move):
    check_move(
        WITH_INPUT,
        "Compute %1 again at 2 of its 2 uses (peak VGPR 1 → 2)",
        f"""
        %0:vgpr_32 = IMPLICIT_DEF
        S_NOP 0
        %1:vgpr_32 = V_NOT_B32_e32 %0, implicit $exec{HERE}
        S_NOP 1, implicit %1
        %2:vgpr_32 = V_NOT_B32_e32 %0, implicit $exec{HERE}
        S_NOP 2, implicit %2""",
    )


@pytest.mark.parametrize("between", ["%0 = IMPLICIT_DEF", "$exec = S_MOV_B64 -1"])
def test_a_value_is_not_computed_again_from_other_inputs(between):
    code = WITH_INPUT.replace("S_NOP 0", between)
    assert movable_on(*opened(code))
    assert not any(title.startswith("Compute") for title in offered(code))


def test_reordering_lowers_the_peak_and_then_is_not_offered(check_move):
    made = [f"%{n}:vgpr_32 = V_MOV_B32_e32 {n}, implicit $exec" for n in range(3)]
    used = [f"S_NOP 0, implicit killed %{n}" for n in range(3)]
    end = f"S_ENDPGM 0{HERE}"
    paired = "\n".join([*(line for pair in zip(made, used, strict=True) for line in pair), end])
    title = "Reorder bb.0 for the least pressure, ignoring latency (peak VGPR 3 → 1)"
    check_move("\n".join([*made, *used, end]), title, paired)
    assert offered(paired) == {}


def random_block(chance):
    """Pairs that are written in parts, over and over, with dead writes of SCC."""
    lines, written = [], []
    for _ in range(14):
        name, part = f"%{chance.randrange(4)}", chance.choice(["sub0", "sub1"])
        source = chance.choice(written) if written else "1"
        is_fresh = not any(each.startswith(name) for each in written)
        result = f"{'undef ' if is_fresh else ''}{name}.{part}:sreg_64"
        lines.append(f"{result} = S_NOT_B32 {source}, implicit-def dead $scc")
        written.append(f"{name}.{part}")
    return [*lines, "S_ENDPGM 0, " + ", ".join(f"implicit {each}" for each in written[-3:]) + HERE]


@pytest.mark.parametrize("seed", range(4))
def test_every_move_of_a_random_block_loads(llc, seed):
    document, end = opened("\n".join(random_block(random.Random(seed))))
    places = [movable_on(document, line) for line in range(end - 14, end)]
    fixes = [fix for found in places for fix in moves_of(found)]
    fixes += filter(None, [reordering(*places[0][:2])])
    assert len(fixes) > 5
    texts = ["\n".join(edited_lines(document, fix.edits)) for fix in fixes]
    assert all(movable_on(Document(text), end) for text in texts)
    whole = "".join(text.replace("name: f", f"name: f{n}") for n, text in enumerate(texts))
    done = run_llc(llc, whole, "-run-pass=liveintervals", "-verify-machineinstrs", "-filetype=null")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("seed", range(10))
def test_the_graph_implies_every_dependence(seed):
    code = movable_on(*opened("\n".join(random_block(random.Random(seed))))).code
    footprints = [code.footprint(place) for place in range(len(code.instructions))]
    ancestors = []
    for second, direct in enumerate(predecessors(footprints)):
        ancestors.append(direct.union(*(ancestors[each] for each in direct)))
        needed = {i for i in range(second) if dependence(footprints[i], footprints[second])}
        assert needed <= ancestors[second]
