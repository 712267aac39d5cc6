"""Files that are large in other ways than a kernel is. Guarded by tests/test_benchmarks.py."""

from benchmarks.kernels import TARGET

RUN_LINE = f"# RUN: llc {' '.join(TARGET)} -run-pass=none -o - %s"
_ADD = "V_ADD_U32_e32"


def module(count: int) -> list[str]:
    """The lines of so many small functions with their IR, as a compiler writes a module."""
    lines = [RUN_LINE, "--- |", "  ; a comment"]
    for number in range(count):
        lines += [f"  define void @f{number}() #0 {{", "    ret void", "  }"]
    lines += ['  attributes #0 = { "target-cpu"="gfx900" }', "..."]
    for number in range(count):
        lines += ["---", f"name: f{number}", "body: |", "  bb.0:"]
        lines += ["    %0:vgpr_32 = IMPLICIT_DEF", "    SI_RETURN implicit %0", "..."]
    return lines


def diamonds(blocks: int) -> list[str]:
    """A chain of branches, each around one block."""
    code = []
    for side in range(1, blocks, 2):
        old, join = side - 1, side + 1
        code += [
            f"    S_CBRANCH_SCC1 %bb.{join}, implicit undef $scc",
            f"  bb.{side}:",
            f"    %{side}:vgpr_32 = {_ADD} 1, %{old}, implicit $exec",
            f"  bb.{join}:",
            f"    %{join}:vgpr_32 = PHI %{old}, %bb.{old}, %{side}, %bb.{side}",
        ]
    return _function(code)


def loops(blocks: int) -> list[str]:
    """A chain of loops, each of one block and with one after it."""
    code = []
    for loop in range(1, blocks, 2):
        old, new = loop - 1, loop + 1
        code += [
            f"  bb.{loop}:",
            f"    %{loop}:vgpr_32 = PHI %{old}, %bb.{old}, %{new}, %bb.{loop}",
            f"    %{new}:vgpr_32 = {_ADD} 1, %{loop}, implicit $exec",
            f"    S_CBRANCH_SCC1 %bb.{loop}, implicit undef $scc",
            f"  bb.{new}:",
        ]
    return _function(code)


def with_error(function: list[str]) -> list[str]:
    """A chain whose last block reads an undefined register, which takes the whole verifier."""
    return [*function[:-2], "    S_NOP 0, implicit %none:sreg_32", *function[-2:]]


def _function(code: list[str]) -> list[str]:
    head = [RUN_LINE, "---", "name: f", "tracksRegLiveness: true", "body: |", "  bb.0:"]
    first = "    %0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec"
    return [*head, first, *code, "    S_ENDPGM 0", "..."]
