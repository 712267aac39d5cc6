"""What orders AMDGPU instructions besides their operands. Guarded by tests/ide/test_moving.py."""

from mir_analysis.backends.amdgcn.waits.counters import WAITS
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.scheduling.rules import ANY_MEMORY, MemoryKinds, SchedulingRules
from mir_analysis.syntax.nodes import Kind

_GLOBAL, _REGION, _LOCAL, _PRIVATE = 1, 2, 4, 8
#: A buffer's descriptor may also be that of scratch.
_BUFFER = _GLOBAL | _PRIVATE
#: By address space: global, region, local, constant, private, 32-bit constant, and the buffers.
_MEMORY_KINDS = {
    1: _GLOBAL,
    2: _REGION,
    3: _LOCAL,
    4: _GLOBAL,
    5: _PRIVATE,
    6: _GLOBAL,
    7: _BUFFER,
    8: _BUFFER,
    9: _BUFFER,
}

_TIMING = ("S_WAIT", "S_NOP", "V_NOP", "S_DELAY_ALU", "S_CLAUSE")
#: Why no instruction may cross an opcode that has one of these prefixes.
_BOUNDARIES = {
    "is a scheduling barrier": ("SCHED_BARRIER",),
    "sets the wave's priority": ("S_SETPRIO",),
    "writes MODE": ("S_SETREG", "S_DENORM_MODE", "S_ROUND_MODE"),
    "changes how VGPRs are addressed": ("S_SET_GPR_IDX", "S_SET_VGPR_MSB"),
    "is a wait": ("S_WAIT", "S_DELAY_ALU", "S_CLAUSE"),
    "depends on its own address": ("S_GETPC", "S_GET_PC"),
    "changes EXEC": ("SI_INIT_EXEC", "SI_INIT_WHOLE_WAVE", "SI_END_CF", "SI_KILL", "SI_DEMOTE"),
}


class AmdgpuScheduling(SchedulingRules):
    critical_files = ("VGPR", "AGPR")
    exec_register = "$exec"

    def why_order_is_final(self, facts: FunctionFacts) -> str | None:
        if facts.mentions_registers:
            return None
        opcodes = facts.opcodes
        if not WAITS.isdisjoint(opcodes):
            return "its registers are allocated and its waits count on this order"
        # Hazards are fixed after the waits are inserted. A load with no wait shows that both
        # are still to come.
        descs = filter(None, map(facts.function.context.opcode, opcodes))
        if any(desc.may_load for desc in descs) and not any(
            name.startswith(_TIMING) and not name.endswith("_soft") for name in opcodes
        ):
            return None
        return "its registers are allocated, and its hazards may have been mended for this order"

    def boundary(self, instr: MachineInstr) -> str | None:
        for reason, prefixes in _BOUNDARIES.items():
            if instr.opcode.startswith(prefixes):
                return reason
        for operand in instr.operands:
            # A COPY of a VGPR depends on EXEC without saying so.
            if operand.flags.is_def and operand.name in ("$exec", "$exec_lo", "$exec_hi"):
                return "writes EXEC"
            is_symbol = operand.kind in (Kind.GLOBAL, Kind.EXTERNAL, Kind.MC_SYMBOL)
            if is_symbol and instr.opcode.startswith("S_ADD"):
                return "depends on its own address"
        return None

    def is_barrier(self, instr: MachineInstr) -> bool:
        return instr.opcode.startswith(("S_BARRIER", "WAVE_BARRIER", "ATOMIC_FENCE", "G_FENCE"))

    def memory_kinds(self, address_space: int) -> MemoryKinds:
        return _MEMORY_KINDS.get(address_space, ANY_MEMORY)

    def allows_rematerialization(self, facts: FunctionFacts) -> bool:
        # A register that whole-wave code writes has to be allocated apart from the others.
        return not any("WWM" in name or "STRICT_WQM" in name for name in facts.opcodes)
