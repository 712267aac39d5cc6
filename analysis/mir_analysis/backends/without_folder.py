"""The backends of which little is known beyond their tables. One that grows gets a folder."""

from collections.abc import Mapping
from typing import ClassVar

from mir_analysis.ir.header_schema import BOOLEAN, STRING, ListOf, Shape
from mir_analysis.target.backend import Backend
from mir_analysis.target.branches import BranchAnalysis


class _Plain(Backend):
    def __init__(self, branches: BranchAnalysis | None = None, typed_registers: str = "") -> None:
        self.branches, self.typed_registers = branches, typed_registers


class _Hexagon(Backend):
    branches = BranchAnalysis("J2_jump", "J2_jump[tf](new)?(pt)?|ENDLOOP[01]")

    def function_info_keys(self) -> Mapping[str, Shape]:
        return {"stackAlignBaseReg": STRING}


class _PowerPc(Backend):
    branches = BranchAnalysis("B", "BCC|BCn?|BDN?Z8?")
    extra_reserved: ClassVar = {"": ("x2", "r29")}
    typed_registers = r"[rxfv]\d+"


class _Sparc(Backend):
    branches = BranchAnalysis("BA", "F?BCOND")
    extra_reserved: ClassVar = {"": ("g1", "g2", "g3", "g4", "g5")}
    flags_register = "$icc"


class _WebAssembly(Backend):
    stack_ids = ("wasm-local", "noalloc")

    def function_info_keys(self) -> Mapping[str, Shape]:
        lists = dict.fromkeys(("params", "results"), ListOf(STRING))
        return {**lists, "isCFGStackified": BOOLEAN, "wasmEHFuncInfo": None}


class _NarrowVectorIndex(Backend):
    vector_index_bits = 32


BACKENDS: Mapping[str, Backend] = {
    "avr": _Plain(BranchAnalysis("RJMPk", "BR(EQ|NE|SH|LO|MI|PL|GE|LT)k")),
    "bpf": _Plain(BranchAnalysis("JMP", ""), typed_registers=".*"),
    "hexagon": _Hexagon(),
    "lanai": _Plain(BranchAnalysis("BT", "BRCC")),
    "loongarch": _Plain(BranchAnalysis("PseudoBR|B", "B(EQ|NE)Z?|B(LT|GE)U?|BC(EQ|NE)Z")),
    "m68k": _Plain(typed_registers=".*"),
    "msp430": _Plain(BranchAnalysis("JMP", "JCC")),
    "ppc": _PowerPc(),
    "r600": _NarrowVectorIndex(),
    "sparc": _Sparc(),
    "spirv": _NarrowVectorIndex(),
    "webassembly": _WebAssembly(),
}
