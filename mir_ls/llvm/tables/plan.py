"""Which backends an LLVM has, and which of their subtargets are worth sampling."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from mir_analysis.target.subtarget import UNKNOWN_CPU, Architecture, platform_of
from mir_ls.llvm.tables import amdgpu
from mir_ls.llvm.tables.program import Generator

# LLVM parses these in code and has no list of them. It is asked what each one means.
_ALIASES = """
    i386 i486 i586 i686 i786 i886 i986 amd64 x86_64h arm64e arm64ec aarch64_lfi xscale xscaleeb
    powerpcspe ppc ppc32 ppcle ppc32le ppu ppc64 ppc64le systemz sparc64 mipseb mipsallegrex
    mipsallegrexel mipsisa32r6 mipsr6 mipsisa32r6el mipsr6el mips64eb mipsn32 mipsisa64r6 mips64r6
    mipsn32r6 mipsn32el mipsisa64r6el mips64r6el mipsn32r6el bpf_be bpf_le arm64eb
"""
_ARM_PROFILES = "t e te tej j k kz z zk t2 m sm hl l a r em s ve m.base m.main"

_DARWIN, _WINDOWS, _LINUX = "apple-darwin", "pc-windows-msvc", "unknown-linux-gnu"
_PLATFORMS = {
    "aarch64": (_DARWIN, _WINDOWS, "unknown-linux-android"),
    **amdgpu.PLATFORMS,
    "arm": (_DARWIN, _WINDOWS, "unknown-linux-gnueabi", "none-eabi"),
    "mips": ("unknown-linux-gnuabin32",),
    "ppc": (_LINUX, "ibm-aix"),
    "systemz": ("ibm-zos",),
    "x86": (_DARWIN, _WINDOWS, _LINUX, "unknown-linux-gnux32"),
}
_ABIS = {
    "arm": ("aapcs", "aapcs16", "apcs-gnu"),
    "mips": ("o32", "n32", "n64"),
    "riscv": ("ilp32e", "lp64e"),
}


class Choice(NamedTuple):
    """A subtarget to sample. The first six fields are its key in the table."""

    arch: str
    cpu: str
    subarch: int
    platform: str
    abi: str
    flag: str
    triple: str

    def question(self, topic: str) -> tuple[str, ...]:
        return topic, self.triple, self.cpu, self.flag, self.abi


@dataclass(frozen=True)
class BackendPlan:
    name: str
    spellings: dict[str, Architecture]
    triple_spellings: dict[Architecture, str]

    def choices(self, cpus: Sequence[str]) -> Iterator[Choice]:
        """Each platform with each CPU and, without a CPU, with each sub-architecture and ABI."""
        systems = ("unknown-unknown", *_PLATFORMS.get(self.name, ()))
        flags = ("", *amdgpu.FLAGS_FOR_EVERY_CPU.get(self.name, ()))
        for ((arch, subarch), spelling), system in product(self.triple_spellings.items(), systems):
            triple = f"{spelling}-{system}"
            plain = Choice(arch, "", subarch, platform_of(triple), "", "", triple)
            for cpu, flag in product([""] if subarch else ["", UNKNOWN_CPU, *cpus], flags):
                yield plain._replace(cpu=cpu, flag=flag)
            for abi in () if subarch else _ABIS.get(self.name, ()):
                yield plain._replace(abi=abi)


def find_backends(generator: Generator) -> dict[str, BackendPlan]:
    backends: dict[str, BackendPlan] = {}
    found = defaultdict(list)
    arm_versions = set(_arm_spellings())
    for entry in generator.ask(
        "architectures", *_ALIASES.split(), amdgpu.NAME, *_spirv(), *sorted(arm_versions)
    ):
        amdgpu.rename(entry)
        if entry["subarch"] or entry["spelling"] not in arm_versions:
            found[entry["backend"]].append(entry)
    for name, entries in sorted(found.items()):
        backend = backends[name] = BackendPlan(name, {}, {})
        # 0 stands for an architecture's plain name, though LLVM reads "aarch64" as ARMv8.
        plain: dict[str, int] = {}
        for entry in entries:
            is_plain = entry["subarch"] == plain.setdefault(entry["arch"], entry["subarch"])
            architecture = Architecture(entry["arch"], 0 if is_plain else entry["subarch"])
            backend.spellings.setdefault(entry["spelling"], architecture)
            backend.triple_spellings.setdefault(architecture, entry["triple_spelling"])
    return backends


def _spirv() -> list[str]:
    return [f"spirv{size}1.{minor}" for size in ("", "32v", "64v") for minor in range(7)]


def _arm_spellings() -> Iterator[str]:
    minors = ["", *(f".{minor}" for minor in range(1, 10))]
    profiles = ["", *_ARM_PROFILES.split()]
    for mode, major, minor, profile in product(("arm", "thumb"), range(4, 10), minors, profiles):
        version = f"v{major}{minor}{profile}"
        yield from (f"{mode}{version}", f"{mode}eb{version}", f"{mode}{version}eb")
