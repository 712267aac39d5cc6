"""Sets up an amdgcn subtarget as llc would, with functions to ask about."""

from ctypes import CFUNCTYPE, addressof, c_bool, c_uint32, c_uint64, c_void_p, cast, memset
from textwrap import indent
from typing import Any

from mir_ls.llvm.tables.from_triton import layouts
from mir_ls.llvm.tables.from_triton.library import Library, View, array_at, pointer_at
from mir_ls.llvm.tables.program import GeneratorError

_CREATE_MACHINE = (
    "RegisterTargetMachine<GCNTargetMachine>::Allocator(Target const&, Triple const&, StringRef, "
    "StringRef, TargetOptions const&, std::optional<Reloc::Model>, "
    "std::optional<CodeModel::Model>, CodeGenOptLevel, bool)"
)
_PARSE_IR = (
    "parseAssemblyString(StringRef, SMDiagnostic&, LLVMContext&, SlotMapping*, AsmParserContext*)"
)
_CREATE_MIR_PARSER = (
    "createMIRParser(std::unique_ptr<MemoryBuffer, std::default_delete<MemoryBuffer> >, "
    "LLVMContext&, std::function<void (Function&)>)"
)
_PARSE_MIR_MODULE = (
    "MIRParser::parseIRModule(function_ref<std::optional<std::string > (StringRef, StringRef)>)"
)
_OPTIONAL_STRING_BYTES = 40
_NULLOPT, _DEFAULT_OPT_LEVEL, _REGISTER_INFO_MODE = 0, 2, 2


class Probe:
    """An empty function on one subtarget. Its attributes are addresses, named as in LLVM."""

    def __init__(self, llvm: Library, triple: str, cpu: str, features: str) -> None:
        self.llvm = llvm
        self.cpu = cpu
        parsed = llvm.construct("Triple::Triple(char const*)", llvm.string_ref(triple)[0])
        look_up = "TargetRegistry::lookupTarget(Triple const&, std::string&)"
        machine = llvm.call(
            _CREATE_MACHINE,
            llvm.call(look_up, parsed, llvm.allocate()),
            parsed,
            *llvm.string_ref(cpu),
            *llvm.string_ref(features),
            llvm.construct("TargetOptions::TargetOptions()"),
            *(_NULLOPT, _NULLOPT, _DEFAULT_OPT_LEVEL, False),
        )
        layout = llvm.construct(
            "Triple::computeDataLayout[abi:cxx11](StringRef) const", parsed, 0, 0
        )
        self.data_layout = View.from_address(layout).text()
        self._triple = triple
        self._context = llvm.construct("LLVMContext::LLVMContext()")
        self._mmi = llvm.construct(
            "MachineModuleInfo::MachineModuleInfo(TargetMachine const*)", machine
        )

        self.mf = self.empty_function()
        self.st: int = layouts.MachineFunctionLayout.from_address(self.mf).STI
        self.tii: int = llvm.call("GCNSubtarget::getInstrInfo() const", self.st)
        self.tri: int = llvm.call("GCNSubtarget::getRegisterInfo() const", self.st)
        self.hw_mode: int = llvm.call(
            "AMDGPUGenSubtargetInfo::getHwMode(MCSubtargetInfo::HwModeType) const",
            self.st,
            _REGISTER_INFO_MODE,
            returns=c_uint32,
        )
        self.registers = layouts.MCRegisterInfo.from_address(self.tri)
        self.classes = array_at(
            self.registers.Classes, layouts.MCRegisterClass, self.registers.NumClasses
        )
        self.class_addresses = [addressof(each) for each in self.classes]
        self.subreg_indices = range(1, self.registers.NumSubRegIndices)

    def ask_tri(self, method: str, *words: int, returns: Any = c_uint64) -> Any:
        """Calls a const method of the register info. There is no virtual dispatch here, so
        `method` names the class that overrides it last."""
        return self.llvm.call(f"{method} const", self.tri, *words, returns=returns)

    def empty_function(self, attributes: str = "") -> int:
        llvm = self.llvm
        text = llvm.string_ref(self._module_text(attributes))
        module = llvm.construct(_PARSE_IR, *text, llvm.allocate(), self._context, 0, 0)
        return self._machine_function(pointer_at(module))

    def function_from_mir(self, body: str) -> int:
        llvm = self.llvm
        ir = indent(self._module_text(""), "  ")
        text = llvm.string_ref(f"--- |\n{ir}...\n---\nname: f\nbody: |{body}...\n")
        wrap = "MemoryBuffer::getMemBuffer(StringRef, StringRef, bool)"
        buffer = llvm.construct(wrap, *text, *llvm.string_ref("probe"), True)
        owner = llvm.construct(_CREATE_MIR_PARSER, buffer, self._context, llvm.allocate())
        parser, callback = pointer_at(owner), cast(_DATA_LAYOUT_CALLBACK, c_void_p).value or 0
        module = pointer_at(llvm.construct(_PARSE_MIR_MODULE, parser, callback, 0))
        parse = "MIRParser::parseMachineFunctions(Module&, MachineModuleInfo&)"
        if llvm.call(parse, parser, module, self._mmi, returns=c_bool):
            raise GeneratorError("LLVM refused the MIR of a probe")
        return self._machine_function(module)

    def _module_text(self, attributes: str) -> str:
        return (
            f'target datalayout = "{self.data_layout}"\n'
            f'target triple = "{self._triple}"\n'
            f"define void @f() {attributes} {{ ret void }}\n"
        )

    def _machine_function(self, module: int) -> int:
        llvm = self.llvm
        function = llvm.call("Module::getFunction(StringRef) const", module, *llvm.string_ref("f"))
        get = "MachineModuleInfo::getOrCreateMachineFunction(Function&)"
        return int(llvm.call(get, self._mmi, function))


def class_id(address: int) -> int:
    """-1 for a null pointer."""
    return int(layouts.MCRegisterClass.from_address(address).ID) if address else -1


def _keep_data_layout(result: int) -> int:
    """A `DataLayoutCallbackTy` that gives `std::nullopt`."""
    return memset(result, 0, _OPTIONAL_STRING_BYTES)


_DATA_LAYOUT_CALLBACK = CFUNCTYPE(c_uint64, c_uint64)(_keep_data_layout)
