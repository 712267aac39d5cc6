"""The allocator's decisions. `allocated` has the checker and the verifier look at each result."""

import os
import random
import re

import pytest

from allocating import allocated
from mir_analysis.regalloc.events import Action, Refusal
from random_mir import random_function
from support import run_llc, wrap

ROUNDS = int(os.environ.get("MIR_LS_ROUNDS", "60"))
GFX900 = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900"
KERNEL = "tracksRegLiveness: true\nmachineFunctionInfo: { isEntryFunction: true }"


def kernel(body, vgprs=4, flags=GFX900, header=KERNEL):
    ir = f'define amdgpu_kernel void @f() "amdgpu-num-vgpr"="{vgprs}" {{ ret void }}'
    return wrap(body, flags=flags, header=header, ir=ir)


def clobber(*numbers):
    return "S_NOP 0, " + ", ".join(f"implicit-def dead $vgpr{number}" for number in numbers)


def outline(text):
    """The labels and the opcodes."""
    body = text.partition("body: |")[2]
    return " ".join(re.findall(r"bb\.\d+(?=:)|\b[A-Z]\w{3,}", body)).replace("SI_SPILL_", "")


def test_copies_to_and_from_fixed_registers_vanish():
    text, [result] = allocated(kernel("""
        bb.0:
          liveins: $vgpr2
          %0:vgpr_32 = COPY $vgpr2 ; a comment
          %1:vgpr_32 = V_NOT_B32_e32 killed %0, implicit $exec ; stays
          $vgpr1 = COPY %1
          S_ENDPGM 0, implicit $vgpr1
    """))  # fmt: skip
    assert "renamable $vgpr1 = V_NOT_B32_e32 renamable $vgpr2, implicit $exec ; stays" in text
    assert outline(text) == "bb.0 V_NOT_B32_e32 S_ENDPGM"
    assert result.resources.registers["vgpr"] == 3


def test_dead_lanes_of_a_tuple_hold_other_values():
    _, [result] = allocated(kernel("""
        bb.0:
          S_NOP 0, implicit-def %0:vreg_128
          S_NOP 0, implicit-def %1:vreg_96
          S_NOP 0, implicit %0.sub0, implicit %1
    """))  # fmt: skip
    assert (result.resources.registers["vgpr"], result.slots) == (4, [])


def test_an_early_clobber_result_avoids_the_inputs():
    source = "bb.0:\n  S_NOP 0, implicit-def %0:vgpr_32\n  S_NOP 0, implicit-def {}%1:vgpr_32, implicit %0"
    counts = [
        allocated(kernel(source.format(flag)))[1][0].resources.registers["vgpr"]
        for flag in ("", "early-clobber ")
    ]
    assert counts == [1, 2]


def test_a_split_copies_only_the_live_lanes():
    text, _ = allocated(kernel(f"""
        bb.0:
          S_NOP 0, implicit-def %0:vreg_128
          {clobber(4, 5, 6, 7)}
          S_NOP 0, implicit %0.sub0
          {clobber(0, 1, 2, 3)}
          S_NOP 0, implicit %0.sub0, implicit %0.sub2
    """, vgprs=8))  # fmt: skip
    assert re.findall(r"\$vgpr(\d+) = COPY renamable \$vgpr(\d+)\b", text) == [
        ("4", "0"),
        ("6", "2"),
    ]
    assert "SPILL" not in text


def test_one_save_and_one_restore_serve_many_uses():
    text, [result] = allocated(kernel(f"""
        bb.0:
          S_NOP 0, implicit-def undef %0.sub0:vreg_64
          S_NOP 0, implicit-def %0.sub1
          {clobber(0, 1, 2, 3)}
          S_NOP 0, implicit %0.sub0
          S_NOP 0, implicit %0.sub1
    """))  # fmt: skip
    assert outline(text) == "bb.0 S_NOP S_NOP V64_SAVE S_NOP V64_RESTORE S_NOP S_NOP"
    assert "- { id: 0, type: spill-slot, size: 8, alignment: 4 }" in text
    [spill] = [event for event in result.events if event.action is Action.SPILL]
    assert (spill.register, spill.row) == ("%0", 3)


def test_saves_and_reloads_stay_out_of_a_loop():
    text, _ = allocated(kernel(f"""
        bb.0:
          S_NOP 0, implicit-def %0:vgpr_32
        bb.1:
          {clobber(0, 1, 2, 3)}
          S_CBRANCH_EXECNZ %bb.1, implicit $exec
        bb.2:
          S_NOP 0
        bb.3:
          S_NOP 0, implicit %0
          S_CBRANCH_EXECNZ %bb.3, implicit $exec
        bb.4:
    """))  # fmt: skip
    assert re.fullmatch(
        r"bb.0 S_NOP V32_SAVE bb.1 \w+ \w+ bb.2 (S_NOP )?V32_RESTORE (S_NOP )?bb.3 S_NOP \w+ bb.4",
        outline(text),
    )


def test_the_value_that_a_loop_does_not_use_is_the_one_to_spill():
    _, [result] = allocated(kernel("""
        bb.0:
          S_NOP 0, implicit-def %idle:vreg_64
          S_NOP 0, implicit-def %busy:vreg_64
        bb.1:
          S_NOP 0, implicit-def %new:vreg_64
          S_NOP 0, implicit %new, implicit %busy
          S_CBRANCH_EXECNZ %bb.1, implicit $exec
        bb.2:
          S_ENDPGM 0, implicit %idle
    """))  # fmt: skip
    [spill] = [event for event in result.events if event.action is Action.SPILL]
    assert (spill.register, set(spill.others)) == ("%idle", {"%busy", "%new"})


def test_a_vector_is_reloaded_only_after_exec_is_restored():
    text, _ = allocated(kernel(f"""
        bb.0:
          S_NOP 0, implicit-def %0:vgpr_32, implicit-def %1:sreg_64
          {clobber(0, 1, 2, 3)}
        bb.1:
          $exec = S_OR_B64 $exec, %1, implicit-def $scc
          S_ENDPGM 0, implicit %0
    """))  # fmt: skip
    assert outline(text).endswith("bb.1 S_OR_B64 V32_RESTORE S_ENDPGM")


def test_a_constant_is_computed_again():
    text, [result] = allocated(kernel(f"""
        bb.0:
          %0:vgpr_32 = V_MOV_B32_e32 7, implicit $exec
          {clobber(0, 1, 2, 3)}
          S_ENDPGM 0, implicit %0
    """))  # fmt: skip
    assert outline(text) == "bb.0 S_NOP V_MOV_B32_e32 S_ENDPGM"
    assert result.resources.scratch_bytes == 0


def test_a_value_waits_in_an_agpr_where_there_are_some():
    body = f"bb.0:\n  S_NOP 0, implicit-def %0:vgpr_32\n  {clobber(*range(8))}\n  S_ENDPGM 0, implicit %0"
    text, _ = allocated(kernel(body, vgprs=8, flags=GFX900.replace("gfx900", "gfx908")))
    assert "$agpr0 = COPY" in text
    assert "SPILL" not in text


def test_two_values_that_swap_registers_go_through_the_stack_or_a_third():
    allocated(kernel("""
        bb.0:
          liveins: $vgpr0, $vgpr1, $vgpr2, $vgpr3
          %0:vgpr_32 = COPY $vgpr0
          %1:vgpr_32 = COPY $vgpr1
          $vgpr1 = COPY %0
          $vgpr0 = COPY %1
          S_ENDPGM 0, implicit $vgpr0, implicit $vgpr1, implicit $vgpr2, implicit $vgpr3
    """))  # fmt: skip


def test_an_instruction_that_needs_too_many_is_refused_at_its_line():
    with pytest.raises(Refusal, match="no `vreg_96` register is left") as caught:
        allocated(
            kernel("bb.0:\n  S_NOP 0\n  S_NOP 0, implicit-def %0:vreg_96, implicit-def %1:vreg_96")
        )
    assert caught.value.row == 2


def test_generic_code_is_refused():
    with pytest.raises(Refusal, match="not selected yet"):
        allocated(kernel("bb.0:\n  %0:_(s32) = G_IMPLICIT_DEF"))


@pytest.mark.parametrize(
    "fields",
    [
        "stack: []",
        "stack: [{ id: 0, size: 4 }]",
        "stack:\n  - { id: 3, size: 4,\n      alignment: 4 }\n  # last\nnoVRegs: false",
        "registers:\n  - id: 0\n    class: vgpr_32\nliveins: [{ reg: '$vgpr0', virtual-reg: '%0' }]",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_yaml_follows_the_body(fields, line_end, llc):
    body = f"bb.0:\n  liveins: $vgpr0\n  %0:vgpr_32 = COPY $vgpr0\n  {clobber(0, 1, 2, 3)}\n  S_ENDPGM 0, implicit %0"
    text, _ = allocated(kernel(body, header=f"{KERNEL}\n{fields}").replace("\n", line_end))
    assert "%0" not in text
    assert text.count("\n") == text.count(line_end)
    assert run_llc(llc, text, flags=GFX900).returncode == 0


def test_runs_of_blocks_that_are_taken_as_one(monkeypatch):
    monkeypatch.setattr("mir_analysis.regalloc.split._LEAST_LEAP", 1)
    results = [allocated(random_function(random.Random(seed), 8))[1][0] for seed in range(5)]
    assert any(result.count(Action.RELOAD) for result in results)


def test_random_functions(llc):
    """A few need more than the allocator can do: whole tuples for operands that read a part."""
    actions, refused = set(), 0
    for seed in range(ROUNDS):
        source = random_function(random.Random(seed))
        try:
            text, [result] = allocated(source)
        except Refusal:
            refused += 1
            continue
        actions |= {event.action for event in result.events}
        if seed % 4 == 0:
            assert allocated(source)[0] == text
            flags = " ".join(re.findall(r"-m(?:triple|cpu|attr)=\S+", source))
            done = run_llc(llc, text, flags=flags)
            assert done.returncode == 0, done.stderr[-2000:]
    assert actions == set(Action)
    assert refused <= ROUNDS / 30


@pytest.mark.parametrize(
    ("definition", "read"),
    [
        ("undef %0.sub0:vreg_128 = V_MOV_B32_e32 1, implicit $exec", "%0"),
        ("undef %0.sub3:vreg_128 = V_MOV_B32_e32 1, implicit $exec", "%0"),
        ("S_NOP 1", "undef %0:vreg_128"),
        ("$vgpr0 = V_MOV_B32_e32 1, implicit $exec", "$vgpr0_vgpr1_vgpr2_vgpr3"),
    ],
)
def test_an_early_clobber_result_avoids_undefined_lanes_of_an_input(definition, read):
    body = f"""
        bb.0:
          {definition}
          S_NOP 0, implicit-def early-clobber %1:vreg_64, implicit {read}
          S_ENDPGM 0, implicit %1
    """
    line = re.search("S_NOP 0.*", allocated(kernel(body, vgprs=24))[0])[0]
    result, source = (set(re.findall(r"vgpr\d+", part)) for part in line.split(",")[1:])
    assert (len(result), len(source), result & source) == (2, 4, set())


def test_an_mfma_result_avoids_the_unwritten_part_of_its_accumulator():
    body = """
        bb.0:
          %0:vgpr_32 = V_MOV_B32_e32 1, implicit $exec
          undef %1.sub15:areg_512 = V_ACCVGPR_WRITE_B32_e64 0, implicit $exec
          %2:areg_512 = V_MFMA_F32_16X16X1F32_e64 %0, %0, %1, 0, 0, 0, implicit $mode, implicit $exec
          S_ENDPGM 0, implicit %2
    """
    text, _ = allocated(kernel(body, vgprs=64, flags=GFX900.replace("900", "908")))
    assert len(set(re.findall(r"agpr\d+", re.search(".*V_MFMA.*", text)[0]))) == 32


def test_a_reload_at_the_end_of_a_block_goes_below_a_bundle():
    text, _ = allocated(kernel(f"""
        bb.0:
          %0:vgpr_32 = V_MBCNT_LO_U32_B32_e64 -1, 0, implicit $exec
          S_NOP 0, implicit-def %0, implicit %0
          BUNDLE implicit-def dead $vgpr0 {{
            {clobber(0, 1, 2, 3)}
          }}
        bb.1:
          S_NOP 0, implicit %0
          S_CBRANCH_SCC1 %bb.1, implicit undef $scc
        bb.2:
          S_ENDPGM 0
    """))  # fmt: skip
    assert re.search(r"\}\n.*_RESTORE.*\n\s*bb\.1:", text)


def test_only_a_real_call_needs_the_sgprs_of_flat_scratch():
    def sgprs(line):
        flags = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx700"
        body = f"bb.0:\n  %0:sreg_64 = S_MOV_B64 0\n  {line}"
        return allocated(kernel(body, flags=flags))[1][0].resources.registers["sgpr"]

    assert sgprs("S_SETPC_B64 %0") == 2
    assert sgprs("%1:sreg_64 = S_SWAPPC_B64 %0\n  S_ENDPGM 0") == 6
    # As in llc, a tail call is a call.
    assert sgprs("SI_TCRETURN undef $sgpr0_sgpr1, 0, 0, implicit %0") == 6
