"""What LLVM 22's AMDGPU backend checks of its own, chiefly in `SIInstrInfo::verifyInstruction`."""

from mir_analysis.backends.amdgcn.verify import (
    bus,
    dpp,
    function_info,
    images,
    immediates,
    memory,
    mnemonics,
    modifiers,
    registers,
    sdwa,
    special,
)
from mir_analysis.verify.rules import Rules, Stage

RULES = Rules(
    parser=Stage(
        instruction=[mnemonics.check_mnemonics],
        header=[function_info.check_function_info],
    ),
    verifier=Stage(
        instruction=[
            registers.check_copy,
            immediates.check_kinds,
            immediates.check_scalar_immediate,
            registers.check_alignment,
            registers.check_files,
            sdwa.check_sdwa,
            images.check_image,
            bus.check_bus,
            special.check_special_opcodes,
            special.check_exec,
            memory.check_memory,
            dpp.check_dpp,
            modifiers.check_modifiers,
        ]
    ),
)
