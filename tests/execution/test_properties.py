"""Random functions compute the same before and after each fold, and each allocation.

A run's result is what each `S_NOP` reads in the active lanes. The interpreter shares no arithmetic
with the folds, and no liveness with the allocator.
"""

import random
import re
from contextlib import suppress
from functools import cache

import numpy as np
import pytest
from folding import folded
from random_functions import ALL, arguments, generic, selected

from allocating import allocated
from mir_analysis.backends.amdgcn import fold_immediate
from mir_analysis.execution.launch import RunLaunch
from mir_analysis.execution.machine import Execution
from mir_analysis.execution.values import UNDEFINED, Value
from mir_analysis.folds import generic_constant, redundant_copy
from mir_analysis.folds.engine import RULES
from mir_analysis.ide.running.start import default_unit, executable
from mir_analysis.regalloc.events import Refusal
from mir_analysis.snapshot import Document
from random_mir import random_function
from support import run_llc, wrap

SEEDS = range(30)
BOTH = ["redundant-copy", "dead-instruction", "all"]
CASES = [
    *((selected, rule) for rule in ["copy-source", "identity-copy", "rebuilt-register"]),
    *((selected, rule) for rule in ["immediate", *BOTH]),
    *((generic, rule) for rule in ["generic-constant", "generic-identity", *BOTH]),
]
# These may give a value where there was none: to an inactive lane, or to `undefined * 0`.
REFINING = ("copy-source", "generic-identity", "all")
CALL_CLOBBERS = [*(f"$vgpr{n}" for n in range(1, 40)), *(f"$sgpr{n}" for n in range(4, 32))]


def observed(text, launch):
    """What each `S_NOP` read, as one list of words for each operand. None if the run never ends."""
    document = Document(text)
    program = executable(document, default_unit(document))
    code, seen, dice = program.entry, [], np.random.default_rng(0)

    def nop(wave):
        """It also gives a new value to each register that it defines."""
        operands = code.function.instructions[wave.frame.number].operands[1:]
        reads = [op for op in operands if not op.flags.is_def]
        seen.append([active_words(wave, code.decoder.place(op)) for op in reads])
        for operand in (op for op in operands if op.flags.is_def):
            place = code.decoder.place(operand)
            words = dice.integers(2**32, size=(4, wave.size), dtype=np.uint32)
            place.write_words(wave, [Value(w if place.is_per_lane else w[:1]) for w in words])

    def call(wave):
        """The callee returns its argument, and leaves the inactive lanes alone."""
        for name in CALL_CLOBBERS:
            code.decoder.place(code.decoder.physical(name)).write_words(wave, [UNDEFINED])

    for number, instr in enumerate(code.function.instructions):
        code.actions[number] = {"S_NOP": nop, "SI_CALL": call}.get(instr.opcode)
    execution = Execution(program, launch)
    execution.run()
    assert execution.ending.status in ("done", "limit"), execution.ending.message
    return seen if execution.ending.status == "done" else None


def active_words(wave, place):
    """With None for a word of which any bit is undefined."""
    words = []
    for word in place.read_words(wave):
        both = (word.bits, word.undefined_bits)
        bits, undefined = (np.broadcast_to(each, wave.size)[wave.lanes].tolist() for each in both)
        words += [None if doubt else number for number, doubt in zip(bits, undefined, strict=True)]
    return words


def agree(before, after, may_refine):
    """Allocation may add operands to an instruction, after those that it had."""
    if after is None or len(before) != len(after):
        return False
    operands = [pair for nops in zip(before, after, strict=True) for pair in zip(*nops)]
    pairs = [pair for old, new in operands for pair in zip(old, new, strict=True)]
    assert any(old for old, _ in pairs)
    return all(old == new or (old is None and may_refine) for old, new in pairs)


# Folds


@cache
def original(make, seed):
    """The text, its launch, and what it computes."""
    text, launch = wrap(make(seed)), RunLaunch(registers=arguments(seed), active_lanes=ALL)
    return text, launch, observed(text, launch)


def trial(make, rule, seed):
    """The new text, the number of folds, and whether it computes the same."""
    old, launch, before = original(make, seed)
    new, count = folded(old, *(RULES if rule == "all" else [rule]))
    return new, count, agree(before, observed(new, launch), rule in REFINING)


@cache
def trials(make, rule):
    return [trial(make, rule, seed) for seed in SEEDS]


def test_every_rule_has_a_case():
    assert {rule for _, rule in CASES} == {*RULES, "all"}


@pytest.mark.parametrize(("make", "rule"), CASES)
def test_a_rule_fires_often_and_changes_no_value(make, rule):
    results = trials(make, rule)
    assert [seed for seed, (*_, is_same) in enumerate(results) if not is_same] == []
    assert sum(count for _, count, _ in results) >= len(SEEDS)
    assert sum(count > 0 for _, count, _ in results) >= len(SEEDS) / 2


def test_llc_loads_the_results(llc):
    texts = [text for case in CASES for text, *_ in trials(*case)]
    batch = "".join(re.sub("name: f", f"name: f{n}", text) for n, text in enumerate(texts))
    done = run_llc(llc, batch)
    assert done.returncode == 0, done.stderr[-2000:]


def wrong_half(patch):
    whole = fold_immediate.wrapped
    constant = fold_immediate._constant

    def low_half(draft, number, operand):
        found = constant(draft, number, operand)
        if found and operand.subreg:
            return whole(draft.definition(operand.name)[1].operands[1].value, 32), 32
        return found

    patch.setattr(fold_immediate, "_constant", low_half)
    return selected, "immediate"


def blind_to_exec(patch):
    patch.setattr(redundant_copy, "may_move", lambda *_: True)
    return selected, "redundant-copy"


def rounding_down(patch):
    patch.setitem(generic_constant._SIGNED, "G_SDIV", lambda a, b: a // b)
    return generic, "generic-constant"


@pytest.mark.parametrize("spoil", [wrong_half, blind_to_exec, rounding_down])
def test_a_wrong_fold_is_caught(spoil, monkeypatch):
    make, rule = spoil(monkeypatch)
    assert not all(trial(make, rule, seed)[2] for seed in range(300))


# Allocation

KERNEL_LAUNCH = RunLaunch(
    registers={"$vgpr0": tuple(range(1, 65)), "$sgpr4": (0x1234_5678,), "$sgpr5": (0x0F0F_F00F,)},
    max_steps=1_500,
)


@cache
def allocations():
    """For each function that ends and can be allocated, what it computes and its allocated text."""
    results = {}
    for seed in range(40):
        text = random_function(random.Random(seed))
        if before := observed(text, KERNEL_LAUNCH):
            with suppress(Refusal):
                results[seed] = before, allocated(text)[0]
    return results


def changed_by_allocation(spoil=str):
    return [
        seed
        for seed, (before, text) in allocations().items()
        if not agree(before, observed(spoil(text), KERNEL_LAUNCH), may_refine=True)
    ]


def test_allocation_changes_no_value():
    assert changed_by_allocation() == []
    texts = [text for _, text in allocations().values()]
    assert len(texts) >= 25
    assert sum("SI_SPILL_V" in text for text in texts) >= 10
    assert sum("SI_SPILL_S" in text for text in texts) >= 5


def test_a_lost_reload_is_caught():
    def without_reloads(text):
        return re.sub(r"SI_SPILL_A?V\d+_RESTORE.*", "IMPLICIT_DEF", text)

    assert len(changed_by_allocation(without_reloads)) >= 10
