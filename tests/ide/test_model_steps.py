"""The steps of mir-ls's own folds and allocator, and the register files that go with them."""

import os
import random
import re
from collections import Counter
from dataclasses import replace

import pytest
from folding import folded
from random_functions import generic, selected
from regalloc.lowering_programs import random_ssa

from allocating import allocated
from mir_analysis.folds.engine import RULES, WHY
from mir_analysis.ide.allocation.report import figures, shortened
from mir_analysis.ide.debugging.model_steps import Holding, Occupant, model_steps
from mir_analysis.regalloc.allocate import Allocator
from mir_analysis.regalloc.events import Refusal
from mir_analysis.snapshot import Document
from random_mir import random_function
from support import run_llc, wrap

ROUNDS = int(os.environ.get("MIR_LS_ROUNDS", "20"))
FOLDABLE = """
    bb.0:
      %0:sreg_64 = S_MOV_B64_IMM_PSEUDO 21474836489
      %1:vgpr_32 = COPY %0.sub1
      S_ENDPGM 0, implicit %1
"""
CROWDED = """
    bb.0:
      S_NOP 0, implicit-def %idle:vreg_64
      S_NOP 0, implicit-def %busy:vreg_64
    bb.1:
      S_NOP 0, implicit-def %new:vreg_64
      S_NOP 0, implicit %new, implicit %busy
      S_CBRANCH_EXECNZ %bb.1, implicit $exec
    bb.2:
      S_ENDPGM 0, implicit %idle
"""


def in_four_vgprs(body):
    return wrap(
        body,
        flags="-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900",
        header="tracksRegLiveness: true\nmachineFunctionInfo: { isEntryFunction: true }",
        ir='define amdgpu_kernel void @f() "amdgpu-num-vgpr"="4" { ret void }',
    )


def steps_of(text, index=0):
    document = Document(text)
    return model_steps(document, document.units[index])


def line_of(step):
    return step.text.split("\n")[step.line].strip()


def vgprs(step):
    return next(file for file in step.register_file() if file.name == "VGPR")


def errors(text):
    return [p.message for unit in Document(text).units for p in unit.problems if p.is_error]


def test_each_fold_is_a_step_on_its_own_line():
    steps = steps_of(wrap(FOLDABLE, header="registers:\n  - { id: 0, class: sreg_64 }"))
    move = "%1:vgpr_32 = V_MOV_B32_e32 5, implicit $exec"
    assert [(step.name, step.register, line_of(step)) for step in steps] == [
        ("input", None, "bb.0:"),
        ("immediate", "%1", move),
        ("dead-instruction", "%0", move),
        ("assign", "%1", move),
        ("allocated", None, "bb.0:"),
    ]
    assert ["id: 0" in step.text for step in steps] == [True, True, False, False, False]
    assert steps[1].reason.startswith("Set %1 to 5 directly: the value is a constant")
    assert all("mir-ls model" in step.title for step in steps)
    assert steps[1].register_file() == ()
    assert WHY.keys() == RULES.keys()


def test_a_spill_with_its_reason_and_the_registers_at_its_line():
    steps = steps_of(in_four_vgprs(CROWDED))
    [spill] = [step for step in steps if step.name == "spill"]
    assert (spill.register, line_of(spill)) == ("%idle", "S_NOP 0, implicit-def %new:vreg_64")
    assert re.search(r"weight is [\d.]+ against [\d.]+ .* collides with %busy, %new", spill.reason)
    assert [step.spills for step in steps].index(1) == steps.index(spill)
    file = vgprs(spill)
    assert (file.budget, file.free, file.free_at_line) == (4, (), ())
    assert {(each.virtual, each.is_before, each.is_after) for each in file.at_line} == {
        ("%busy", True, True),
        ("%new", False, True),
    }
    assert len({id(step.text) for step in steps[:-1]}) == 1
    assert line_of(steps[-1]) == "bb.0:"


def test_an_eviction_frees_the_register_that_the_next_step_takes():
    steps = steps_of(in_four_vgprs(CROWDED))
    at = next(number for number, step in enumerate(steps) if step.name == "evict")
    before, evict, assign = steps[at - 1 : at + 2]
    [lost] = set(vgprs(before).holdings) - set(vgprs(evict).holdings)
    [won] = set(vgprs(assign).holdings) - set(vgprs(evict).holdings)
    assert (lost.virtual, won.virtual, won.physical) == ("%idle", "%new", lost.physical)
    assert evict.reason.startswith(f"%idle loses {lost.physical} to %new, whose spill weight")


def test_a_register_that_the_code_names_is_not_free():
    *_, step, _ = steps_of(in_four_vgprs("""
        bb.0:
          liveins: $vgpr2
          %0:vgpr_32 = COPY $vgpr2
          S_ENDPGM 0, implicit %0
    """))  # fmt: skip
    file = vgprs(step)
    assert step.reason == "%0 gets $vgpr2, which is free and saves a copy with $vgpr2."
    assert file.holdings == (Holding("$vgpr2", "%0", (step.line, step.line + 1)),)
    assert file.at_line == (
        Occupant("$vgpr2", None, is_before=True, is_after=False),
        Occupant("$vgpr2", "%0", is_before=False, is_after=True),
    )
    assert file.free == file.free_at_line == ("$vgpr0", "$vgpr1", "$vgpr3")


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (wrap("bb.0:\n  %0:vgpr_32 = V_MOV_"), "it has errors"),
        (wrap("bb.0:\n  RET 0", flags="-mtriple=x86_64"), "only amdgcn"),
        (wrap(generic(0)), "not selected yet"),
        ("# RUN: llc -mtriple=amdgcn %s\n---\nname: f", "it has no blocks"),
    ],
    ids=["errors", "x86", "generic", "empty"],
)
def test_the_last_step_says_why_there_is_no_allocation(text, why):
    steps = steps_of(text)
    assert (steps[0].name, steps[-1].name) == ("input", "stopped")
    assert why in steps[-1].reason
    assert all(map(line_of, steps))


def test_the_decisions_before_registers_run_out_are_kept():
    steps = steps_of(in_four_vgprs("""
        bb.0:
          S_NOP 0, implicit-def %a:vreg_96
          S_NOP 0, implicit-def %b:vreg_96
          S_ENDPGM 0, implicit %a, implicit %b
    """))  # fmt: skip
    assert {"assign", "evict", "split", "spill"} < {step.name for step in steps}
    assert "no `vreg_96` register is left" in steps[-1].reason
    assert line_of(steps[-1]) == "S_ENDPGM 0, implicit %a, implicit %b"
    assert vgprs(steps[-1]).free_at_line == ("$vgpr3",)


def test_line_ends_a_bom_and_other_functions_change_nothing():
    text = wrap(FOLDABLE)
    odd = "\ufeff" + text.replace("\n", "\r\n")
    assert [(s, s.text) for s in steps_of(odd)] == [(s, s.text) for s in steps_of(text)]
    both = text + wrap(FOLDABLE, flags=None).replace("name: f", "name: g")
    steps = steps_of(both, 1)
    assert [*map(line_of, steps)] == [*map(line_of, steps_of(text))]
    assert all(step.text.startswith(text) for step in steps)


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_the_replay_ends_at_the_allocation(seed):
    text = random_function(random.Random(seed))
    steps = steps_of(text)
    if steps[-1].name == "stopped":
        with pytest.raises(Refusal, match="register is left") as refusal:
            allocated(folded(text)[0])
        assert str(refusal.value) in steps[-1].reason
        return
    new, [result] = allocated(folded(text)[0])
    assert steps[-1].text == new
    assert steps[-1].spills == figures(result)["spills"]
    top = Document(steps[-2].text).units[0].section.body_line
    homes = (
        Holding(shortened(register), name, (top + first, top + last))
        for name, own in result.homes.items()
        for first, last, register in own
        if register
    )
    assert Counter(homes) == Counter(h for file in steps[-2].register_file() for h in file.holdings)


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_no_state_has_two_live_values_in_one_register(seed):
    allocator = Allocator(Document(random_function(random.Random(seed), 2)).units[0].function)
    journal = allocator.journal
    for count in range(len(journal.events) + 1):
        taken = Counter()
        for piece, start in journal.starts_after(count).items():
            for first, end, positions in piece.segments:
                for slot in range(first, end):
                    assert not taken[slot] & positions << start, (count, piece.value.name)
                    taken[slot] |= positions << start


@pytest.mark.parametrize("seed", range(ROUNDS // 4))
def test_each_result_has_registers_to_itself_at_its_line(seed):
    step = steps_of(random_function(random.Random(seed), 2))[-2]
    for line, text in enumerate(step.text.split("\n")):
        for name in re.findall(r"^ +(%\d+) = [VS]_", text):
            files = replace(step, line=line).register_file()
            after = [each for file in files for each in file.at_line if each.is_after]
            assert name in {each.virtual for each in after}
            assert len({each.physical for each in after}) == len(after)
            assert not {each.physical for each in after} & {
                register for file in files for register in file.free_at_line
            }


@pytest.mark.parametrize("make", [selected, random_ssa])
@pytest.mark.parametrize("seed", range(ROUNDS // 8))
def test_every_text_loads(llc, make, seed):
    text = wrap(make(seed), header="tracksRegLiveness: true\nisSSA: true")
    steps = steps_of(text)
    names = [step.name for step in steps]
    assert (names.index("lower") - 1, steps[names.index("lower") - 1].text) == folded(text)[::-1]
    assert names[-1] == "allocated"
    texts = list(dict.fromkeys(step.text for step in steps))
    assert not [message for each in texts for message in errors(each)]
    together = "".join(each.replace("name: f", f"name: f{n}") for n, each in enumerate(texts))
    done = run_llc(llc, together)
    assert done.returncode == 0, done.stderr[-2000:]
