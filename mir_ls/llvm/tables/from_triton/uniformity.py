"""Finds each opcode's and intrinsic's rule of uniformity, as generator/uniformity.cpp does.

A few instructions are parsed from MIR. Each is then given every opcode in turn, and the rule is
recognised by LLVM's verdicts on them.
"""

import re
from ctypes import addressof, c_uint32
from typing import Any

from mir_ls.llvm.tables.from_triton import layouts
from mir_ls.llvm.tables.from_triton.instructions import intrinsic_names, opcode_descriptions
from mir_ls.llvm.tables.from_triton.probe import Probe

_BODY = """
  bb.0:
    %0:sgpr(p1) = G_IMPLICIT_DEF
    %1:vgpr(p1) = G_IMPLICIT_DEF
    %2:sgpr(p5) = G_IMPLICIT_DEF
    %3:sgpr(p0) = G_LOAD %0 :: (load (p0), addrspace 1)
    %4:sgpr(s32) = COPY $sgpr0
    %5:sgpr(p1) = COPY %0
    %6:sgpr(p0) = G_LOAD %1 :: (load (p0), addrspace 1)
    %7:sgpr(p0) = G_LOAD %2 :: (load (p0), addrspace 1)
    %8:sgpr(p0) = G_INTRINSIC intrinsic(@llvm.amdgcn.addrspacecast.nonnull), %0
    %9:sgpr(p0) = G_INTRINSIC intrinsic(@llvm.amdgcn.addrspacecast.nonnull), %2
"""
# The virtual registers that the instructions above define.
_PLAIN, _PHYSICAL, _NO_ACCESS, _VECTOR, _PRIVATE, _CALL, _PRIVATE_CALL = range(3, 10)
_FIRST_VIRTUAL_REGISTER = 1 << 31
# `ValueUniformity`
_DEFAULT, _ALWAYS, _NEVER = range(3)
#: An instruction, a verdict on it, and the rule that this shows. The first that holds decides.
_TELLING_VERDICTS = (
    (_PLAIN, _ALWAYS, "always"),
    (_PLAIN, _NEVER, "never"),
    (_NO_ACCESS, _NEVER, "memory"),
    (_VECTOR, _NEVER, "operand-banks"),
    (_PRIVATE, _NEVER, "address-cast"),
    # Last, because LLVM aborts on an address cast of a register that has no type.
    (_PHYSICAL, _ALWAYS, "copy"),
)
_TELLING_CALL_VERDICTS = (
    (_CALL, _ALWAYS, "always"),
    (_CALL, _NEVER, "never"),
    (_PRIVATE_CALL, _NEVER, "address-cast"),
)
#: LLVM reads the flag operands of these, which the instructions above do not have. It also calls
#: them never uniform if they define a vector register, for which format 1 has no rule.
_INLINE_ASSEMBLY = ("INLINEASM", "INLINEASM_BR")
_INTRINSIC_CALL = re.compile("G_INTRINSIC(_CONVERGENT)?(_W_SIDE_EFFECTS)?")


def describe_uniformity(probe: Probe) -> dict[str, Any]:
    """The rules by name. `probe` needs globally-addressable-scratch to show them all."""
    llvm = probe.llvm
    mri = layouts.MachineFunctionLayout.from_address(probe.function_from_mir(_BODY)).RegInfo
    definition = "MachineRegisterInfo::getVRegDef(Register) const"
    instructions = {
        vreg: llvm.call(definition, mri, _FIRST_VIRTUAL_REGISTER + vreg)
        for vreg in range(_PLAIN, _PRIVATE_CALL + 1)
    }

    def verdict(vreg: int) -> int:
        get = "SIInstrInfo::getValueUniformity(MachineInstr const&) const"
        return int(llvm.call(get, probe.tii, instructions[vreg], returns=c_uint32))

    def opcode_rule(name: str, description: Any) -> str:
        if name in _INLINE_ASSEMBLY:
            return "operand-banks"
        if _INTRINSIC_CALL.fullmatch(name):
            return "intrinsic"
        for vreg, telling, rule in _TELLING_VERDICTS:
            set_opcode = "MachineInstr::setDesc(MCInstrDesc const&)"
            llvm.call(set_opcode, instructions[vreg], addressof(description))
            if verdict(vreg) == telling:
                return rule
        return "default"

    def intrinsic_rule(number: int) -> str:
        for vreg, telling, rule in _TELLING_CALL_VERDICTS:
            operands = layouts.MachineInstrLayout.from_address(instructions[vreg]).Operands
            operands[1].IntrinsicID = number
            if verdict(vreg) == telling:
                return rule
        return "default"

    intrinsics = {name: intrinsic_rule(number) for number, name in intrinsic_names(llvm).items()}
    return {
        "opcodes": {name: opcode_rule(name, d) for name, d in opcode_descriptions(llvm).items()},
        "intrinsics": {name: rule for name, rule in intrinsics.items() if rule != "default"},
    }
