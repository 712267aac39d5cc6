"""What the operands of a DPP instruction mean. A row has 16 lanes, and a bank 4 lanes of a row."""

from mir_analysis.backends.amdgcn.encoding import generation
from mir_analysis.ide.markdown import code
from mir_analysis.target.records import Opcode, bits
from mir_analysis.target.tables import Target

_ON_EVERY_CPU = {
    **{
        base + count: f"{name}:{count}"
        for base, name in ((0x100, "row_shl"), (0x110, "row_shr"), (0x120, "row_ror"))
        for count in range(1, 16)
    },
    0x140: "row_mirror",
    0x141: "row_half_mirror",
}
_BEFORE_GFX10 = {
    0x130: "wave_shl:1",
    0x134: "wave_rol:1",
    0x138: "wave_shr:1",
    0x13C: "wave_ror:1",
    0x142: "row_bcast:15",
    0x143: "row_bcast:31",
}
_ROW_SHARE, _ROW_XMASK = 0x150, 0x160
_BOUND_CTRL = {
    0: "a lane whose source lane is invalid is not written",
    1: "a lane whose source lane is invalid reads 0",
}
_FETCH_INACTIVE = ("inactive lanes are not read", "inactive lanes are read too")
# With dpp8, `fi` holds the code that takes the place of src0 in the encoding.
_DPP8_FI = (0xE9, 0xEA)


def describe_dpp(opcode: Opcode, name: str, value: int, cpu: Target | None) -> str | None:
    """`name` is the operand's, and `cpu` is the target if its CPU is known."""
    if name == "dpp_ctrl":
        return _control(value, cpu)
    if name == "dpp8" and value < 1 << 24:
        return code(f"dpp8:[{_selectors(value, count=8, width=3)}]")
    if name in ("row_mask", "bank_mask") and value < 16:
        return _mask(name.removesuffix("_mask"), value)
    if name == "bound_ctrl":
        return _BOUND_CTRL.get(value)
    if name == "fi":
        values = (0, 1) if opcode.operand_index("dpp8") is None else _DPP8_FI
        return dict(zip(values, _FETCH_INACTIVE)).get(value)
    return None


def _control(value: int, cpu: Target | None) -> str | None:
    if value < 0x100:
        return code(f"quad_perm:[{_selectors(value, count=4, width=2)}]")
    if value in _ON_EVERY_CPU or cpu is None:
        return _ON_EVERY_CPU.get(value)
    lane = value % 16
    if generation(cpu) >= 10:
        return {_ROW_SHARE: f"row_share:{lane}", _ROW_XMASK: f"row_xmask:{lane}"}.get(value - lane)
    if value - lane == _ROW_SHARE and cpu.has_feature("gfx90a-insts"):
        return f"row_newbcast:{lane}"
    return _BEFORE_GFX10.get(value)


def _selectors(value: int, count: int, width: int) -> str:
    """For each lane of a group, the lane that it reads."""
    return ",".join(str((value >> lane * width) % count) for lane in range(count))


def _mask(group: str, value: int) -> str:
    if value in (0, 15):
        return f"writes {'every' if value else 'no'} {group}"
    return "writes only " + ", ".join(f"{group} {number}" for number in bits(value))
