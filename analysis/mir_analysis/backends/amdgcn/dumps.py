"""What an AMDGPU function's instructions show of its calling convention and reserved registers.

The verifier lets an instruction read a register that nothing wrote only if it is reserved, so a
converted dump must name those.
"""

import re

_STACK_POINTER, _FRAME_POINTER, _CALLERS_SCRATCH = "$sgpr32", "$sgpr33", "$sgpr0_sgpr1_sgpr2_sgpr3"
_SCRATCH_ACCESS = re.compile(
    r"(?:BUFFER_(?:LOAD|STORE)_\w++ [^\n$]{0,99}+(?:\$vgpr\w++, )*+|= COPY |implicit )"
    r"(\$sgpr[0-9]++(?:_sgpr[0-9]++){3})\b"
)
_LIVE_INS = re.compile(r"liveins:.*")
_SPILL_LANES = re.compile(
    r"(?<!renamable )(\$vgpr[0-9]++) = SI_SPILL_S32_TO_VGPR"
    r"|SI_RESTORE_S32_FROM_VGPR (?:killed |undef )?(\$vgpr[0-9]++)"
    r"|SI_SPILL_WWM_\w++ (?:killed )?(\$[va]gpr[0-9]++)"
)


def calling_convention(body: str) -> str:
    if "SI_RETURN_TO_EPILOG" in body:
        return "amdgpu_ps"
    returns = re.search(r"SI_RETURN|SI_TCRETURN|S_SETPC_B64_return", body)
    return "amdgpu_kernel" if "S_ENDPGM" in body and not returns else "ccc"


def function_info(body: str) -> dict[str, str]:
    is_entry = calling_convention(body) != "ccc"
    passed_in = " ".join(_LIVE_INS.findall(body))

    def is_an_input(register: str) -> bool:
        return re.search(rf"[$_]{register[1:]}(?![0-9])", passed_in) is not None

    info = {"isEntryFunction": str(is_entry).lower()}
    if not is_entry and _CALLERS_SCRATCH in body and "SI_CS_CHAIN" not in body:
        info["scratchRSrcReg"] = f"'{_CALLERS_SCRATCH}'"
    for scratch in dict.fromkeys(_SCRATCH_ACCESS.findall(body)):
        if not (is_an_input(scratch.partition("_")[0]) or f"{scratch} = " in body):
            info.setdefault("scratchRSrcReg", f"'{scratch}'")
    if not is_entry or f"{_FRAME_POINTER} = S_MOV_B32 0" in body:
        info["frameOffsetReg"] = f"'{_FRAME_POINTER}'"
    if not (is_entry and is_an_input(_STACK_POINTER)):
        info["stackPtrOffsetReg"] = f"'{_STACK_POINTER}'"
    lanes = dict.fromkeys("".join(groups) for groups in _SPILL_LANES.findall(body))
    if lanes:
        info["wwmReservedRegs"] = f"[ {', '.join(map(repr, lanes))} ]"
    return info
