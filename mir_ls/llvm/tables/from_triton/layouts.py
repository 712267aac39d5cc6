"""The LLVM structures that are read from memory, as `library.COMMIT` lays them out on x86-64.

Fields have LLVM's names. A structure may stop after the last field that is read, unless it is an
element of an array. A field that ends in `Offset` counts from the structure's own address.
"""

from ctypes import POINTER, Structure, c_bool, c_char, c_char_p, c_int8, c_int16, c_int32
from ctypes import c_uint8 as u8
from ctypes import c_uint16 as u16
from ctypes import c_uint32 as u32
from ctypes import c_uint64 as u64
from typing import Any

from mir_ls.llvm.tables.from_triton.library import View

FEATURE_BYTES = 56


def _structure(**fields: Any) -> Any:
    return type("Layout", (Structure,), {"_fields_": list(fields.items())})


MachineFunctionLayout = _structure(
    F=u64, Target=u64, STI=u64, Ctx=u64, RegInfo=u64, MFInfo=u64, Frame=u64
)
MachineOperandLayout = _structure(before=c_char * 16, IntrinsicID=u32, rest=c_char * 12)
MachineInstrLayout = _structure(before=c_char * 32, Operands=POINTER(MachineOperandLayout))
AttributeSet = _structure(SetNode=u64)
BitVector = _structure(Words=u64, WordCount=u32)
TargetFrameLowering = _structure(vtable=u64, StackGrowsDown=u32, StackAlignmentLog2=u8)

MCSubtargetInfo = _structure(
    before=c_char * 0x90,
    ProcFeatures=View,
    ProcDesc=View,
    ProcAliases=View,
    between=c_char * 0x40,
    FeatureBits=u8 * FEATURE_BYTES,
)
SubtargetFeatureKV = _structure(
    KeyOffset=u16, DescOffset=u16, Value=u32, Implies=u8 * FEATURE_BYTES
)
SubtargetSubTypeKV = _structure(KeyOffset=u16, rest=c_char * 118)
SubtargetSubTypeAliasKV = _structure(KeyOffset=u16, Index=u16)

#: TableGen puts the descriptions in reverse order. The implicit registers of all opcodes follow
#: them, and then all operands; `OpInfoIndex` and `ImplicitIndex` count from the end of the array.
MCInstrDesc = _structure(
    Opcode=u32,
    NumOperands=u16,
    NumDefs=u8,
    Size=u8,
    SchedClass=u16,
    NumImplicitUses=u8,
    NumImplicitDefs=u8,
    OpInfoIndex=u16,
    ImplicitIndex=u16,
    Flags=u64,
    TSFlags=u64,
)
MCOperandInfo = _structure(RegClass=c_int16, Flags=u8, OperandType=u8, Constraints=u16)
NamedFlag = _structure(Value=c_int32, Name=c_char_p)
NamedMemoryFlag = _structure(Value=u16, Name=c_char_p)

MCRegisterInfo = _structure(
    vtable=u64,
    Desc=u64,
    NumRegs=u32,
    RAReg=u32,
    PCReg=u32,
    Classes=u64,
    NumClasses=u32,
    NumRegUnits=u32,
    RegUnitRoots=u64,
    DiffLists=u64,
    RegUnitMaskSequences=u64,
    RegStrings=u64,
    RegClassStrings=u64,
    SubRegIndices=u64,
    NumSubRegIndices=u32,
    RegEncodingTable=u64,
    RegUnitIntervals=u64,
    L2DwarfRegsSize=u32,
    EHL2DwarfRegsSize=u32,
    Dwarf2LRegsSize=u32,
    EHDwarf2LRegsSize=u32,
    L2DwarfRegs=u64,
    EHL2DwarfRegs=u64,
)
MCRegisterDesc = _structure(
    Name=u32,
    SubRegs=u32,
    SuperRegs=u32,
    SubRegIndices=u32,
    RegUnits=u32,
    RegUnitLaneMasks=u16,
    IsConstant=c_bool,
    IsArtificial=c_bool,
)
MCRegisterClass = _structure(
    RegsOffset=u32,
    RegSetOffset=u32,
    NameIdx=u32,
    RegSizeInBits=u32,
    RegsSize=u16,
    RegSetSize=u16,
    ID=u16,
    CopyCost=u8,
    Allocatable=c_bool,
    BaseClass=c_bool,
    SubClassMaskOffset=u32,
    SuperRegIndicesOffset=u32,
    LaneMask=u64,
    AllocationPriority=u8,
    GlobalPriority=c_bool,
    TSFlags=u8,
    SpillStackID=c_int8,
    HasDisjunctSubRegs=c_bool,
    CoveredBySubRegs=c_bool,
    SuperClassesOffset=u32,
    SuperClassesSize=u16,
)
#: Its sizes are in bits.
RegClassInfo = _structure(RegSize=u32, SpillSize=u32, SpillAlignment=u32, VTListOffset=u32)
RegisterBank = _structure(ID=u32, NumRegClasses=u32, Name=c_char_p, CoveredClasses=u64)
