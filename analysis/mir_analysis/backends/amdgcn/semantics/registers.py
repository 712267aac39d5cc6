"""Which cells hold AMDGPU's registers, and which registers are scalar."""

import re
from functools import lru_cache

from mir_analysis.backends.amdgcn.register_files import kind_of
from mir_analysis.backends.amdgcn.semantics.address_spaces import PRIVATE_APERTURE, SHARED_APERTURE
from mir_analysis.execution.places import RegisterPlace, Storage
from mir_analysis.execution.stops import NotModelled, RunFault
from mir_analysis.execution.values import ones
from mir_analysis.execution.wave import Wave
from mir_analysis.ir.machine import MachineFunction, MachineInstr
from mir_analysis.syntax.nodes import Kind
from mir_analysis.target.records import Register
from mir_analysis.target.tables import Target

#: The cells that always read the same. A wave starts with these values in them.
CONSTANT_CELLS = {
    "sgpr_null": 0,
    "sgpr_null_hi": 0,
    "src_shared_base_lo": 0,
    "src_shared_base_hi": SHARED_APERTURE,
    "src_shared_limit_lo": ones(32),
    "src_shared_limit_hi": SHARED_APERTURE,
    "src_private_base_lo": 0,
    "src_private_base_hi": PRIVATE_APERTURE,
    "src_private_limit_lo": ones(32),
    "src_private_limit_hi": PRIVATE_APERTURE,
}
#: The intrinsics that give and take lane masks before there are banks to say so.
CONTROL_INTRINSICS = frozenset(("if", "else", "if.break", "loop", "end.cf"))

_NUMBERED = re.compile(r"(?:[vas]gpr|ttmp)\d+")
_PAIRS = re.compile(r"vcc|exec|flat_scr|xnack_mask|src_(shared|private)_(base|limit)")
_SINGLE = re.compile(
    rf"({_PAIRS.pattern})_(lo|hi)|m0|scc|sgpr_null(_hi)?|[sf]p_reg|scratch_wave_offset_reg"
)


def wave_size(target: Target) -> int:
    return 32 if target.fact("wavefront_size") == 32 else 64


def is_vector_cell(cell: str) -> bool:
    return cell.startswith(("vgpr", "agpr"))


@lru_cache(maxsize=8192)
def physical_place(register: Register) -> RegisterPlace:
    name, half = register.name, ""
    if name.endswith(("_lo16", "_hi16")):
        name, _, half = name.rpartition("_")
    cells = _cells(name)
    if is_vector_cell(cells[0]):
        storage = Storage.VECTOR
    else:
        storage = Storage.CONSTANT if cells[0] in CONSTANT_CELLS else Storage.SCALAR
    width = 16 if half else 32 * len(cells)
    after_write = follow_exec if name.startswith("exec") else None
    return RegisterPlace(cells, width, storage, False, 16 if half == "hi16" else 0, after_write)


def _cells(name: str) -> tuple[str, ...]:
    if _NUMBERED.match(name):
        return tuple(_NUMBERED.findall(name))
    if _SINGLE.fullmatch(name):
        return (name,)
    if _PAIRS.fullmatch(name):
        return f"{name}_lo", f"{name}_hi"
    if name == "sgpr_null64":
        return "sgpr_null", "sgpr_null_hi"
    if name == "private_rsrc_reg":
        return tuple(f"{name}:{index}" for index in range(4))
    raise NotModelled(f"${name} is not modelled")


def follow_exec(wave: Wave) -> None:
    """Makes the active lanes those that the EXEC register now has."""
    mask = 0
    for position, cell in enumerate(("exec_lo", "exec_hi")[: wave.size // 32]):
        bits, undefined = wave.physical[cell]
        if undefined is not None and undefined[0]:
            lane = 32 * position + int(undefined[0]).bit_length() - 1
            raise RunFault(f"EXEC is undefined in lane {lane}")
        mask |= int(bits[0]) << 32 * position
    wave.activate(mask)


def intrinsic_name(instr: MachineInstr) -> str:
    """Without `llvm.amdgcn.`, and "" for an instruction that calls no intrinsic."""
    if "INTRIN" not in instr.opcode:
        return ""
    operand = next((op for op in instr.operands if op.kind is Kind.INTRINSIC), None)
    found = operand and re.search(r"@([\w.]+)", operand.text)
    target = instr.context.target
    known = target.intrinsic(found[1]) if found and target else None
    return (known.name if known else found[1] if found else "").removeprefix("llvm.amdgcn.")


class VirtualStorage:
    """How each virtual register is held, by its class or bank."""

    def __init__(self) -> None:
        self._control_masks: dict[MachineFunction, set[str]] = {}

    def of(self, name: str, function: MachineFunction) -> Storage:
        info = function.registers[name]
        is_one_bit = info.type is not None and info.type.is_scalar and info.type.number == 1
        if info.class_name == "vreg_1":
            return Storage.LANE_FLAGS
        if info.class_name == "vcc":
            return Storage.LANE_MASK
        if info.class_name == "sgpr":
            return Storage.VECTOR if _is_divergent_phi(name, function) else Storage.SCALAR
        if info.register_class and kind_of(info.register_class) == "sgpr":
            return Storage.LANE_MASK if is_one_bit else Storage.SCALAR
        if info.class_name == "_":
            if function not in self._control_masks:
                self._control_masks[function] = _control_masks(function)
            if name in self._control_masks[function]:
                return Storage.SCALAR
        return Storage.VECTOR


def _is_divergent_phi(name: str, function: MachineFunction) -> bool:
    """RegBankSelect makes a G_PHI of scalars a scalar, even where lanes join from different edges.

    Until it is selected, it still gives each lane the value of that lane's edge.
    """
    number = function.definition.get(name)
    if number is None or function.instructions[number].opcode != "G_PHI":
        return False
    block = function.blocks[function.block_of[number]]
    return len(set(function.instructions[number].inputs)) > 1 and any(
        instr.opcode == "SI_ELSE" or intrinsic_name(instr) == "end.cf"
        for instr in block.instructions
    )


def _control_masks(function: MachineFunction) -> set[str]:
    """The registers that carry saved EXEC masks, through any PHIs and copies."""
    pending = [
        name
        for instr in function.instructions
        if intrinsic_name(instr) in CONTROL_INTRINSICS
        for name in (*instr.results, *instr.inputs)
        if function.registers[name].size_bits != 1
    ]
    masks = set()
    while pending:
        name = pending.pop()
        if name not in masks and name in function.definition:
            masks.add(name)
            definition = function.instructions[function.definition[name]]
            if definition.is_phi or definition.opcode == "COPY":
                pending += definition.inputs
    return masks
