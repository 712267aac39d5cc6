"""From a `TargetSpec` to its features and to the facts that depend on them.

A table cannot hold every combination of features, so it holds samples: real subtargets, as LLVM
built them. A spec starts from the sample for its CPU and platform. Where its other features are
known to change a fact, that fact comes from the nearest sample that agrees on those features.

Guarded by tests/target/test_against_llvm.py.
"""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from mir_analysis.releases.triples import older_spelling
from mir_analysis.target.records import TargetSpec
from mir_analysis.target.storage import TableFile

UNKNOWN_CPU = "?"

# The first that a triple matches is its platform. These are the ones that change a fact.
_PLATFORMS = {
    "darwin": "darwin|macos|ios|tvos|watchos|xros|driverkit",
    "windows": "windows|win32|mingw|cygwin",
    "android": "android|fuchsia|ohos",
    "gnux32": "gnux32|muslx32",
    "gnuabin32": "gnuabin32|muslabin32",
    "linux": "linux",
    "eabi": "eabi",
    "amdhsa": "amdhsa",
    "aix": "aix",
    "zos": "zos",
}


def platform_of(triple: str) -> str:
    matches = (name for name, words in _PLATFORMS.items() if re.search(f"-({words})", triple))
    return next(matches, "")


class Architecture(NamedTuple):
    """What the first part of a triple means."""

    arch: str
    subarch: int


def find_architecture(table: TableFile, triple: str) -> Architecture | None:
    """None if the triple belongs to another backend."""
    triple = older_spelling(triple)
    # x86-64, a name for -march, is the only spelling with a hyphen.
    spelling = "x86_64" if triple.startswith("x86-64") else triple.partition("-")[0]
    # Like LLVM, take an ARM version that is not known for plain ARM.
    for candidate in spelling, re.sub(r"^((?:arm|thumb)(?:eb)?)v\d.*", r"\1", spelling):
        sql = "SELECT arch, subarch FROM spelling WHERE name = ?"
        for arch, subarch in table.query(sql, candidate):
            return Architecture(arch, subarch)
    return None


class _SubtargetRow(NamedTuple):
    subarch: int
    platform: str
    abi: str
    cpu: str
    flags: tuple[str, ...]
    features: int
    facts: Mapping[str, int]


class Subtarget:
    def __init__(self, table: TableFile, architecture: Architecture, spec: TargetSpec) -> None:
        self._table = table
        self._architecture = architecture
        self._platform = platform_of(spec.triple)
        self._abi = spec.abi
        self._flags = [
            flag.lower() if flag[0] in "+-" else f"+{flag.lower()}"
            for feature in spec.features
            for flag in _split(feature)
        ]
        self.feature_bits: Mapping[str, int] = table.meta("features")
        self.knows_cpu = not spec.cpu or spec.cpu in table.meta("cpus")
        base, flagged = self._closest_samples(spec.cpu if self.knows_cpu else UNKNOWN_CPU)
        self._start = max(
            [base, *flagged],
            key=lambda s: (len(s.facts.items() - base.facts.items()), len(s.flags)),
        )
        self.features = self._features(base, flagged)

    def has_feature(self, name: str) -> bool:
        return name in self.feature_bits and bool(self.features >> self.feature_bits[name] & 1)

    def fact_number(self, key: str) -> int:
        """The number of the shared value that holds a fact."""
        deciding = int(self._table.meta("deciding_features").get(key, "0"), 16)
        if not (self.features ^ self._start.features) & deciding:
            return self._start.facts[key]

        def distance(sample: _SubtargetRow) -> tuple[int, tuple[bool, ...], int]:
            difference = sample.features ^ self.features
            return (difference & deciding).bit_count(), self._misfit(sample), difference.bit_count()

        return min(self._all_samples, key=distance).facts[key]

    def fact(self, key: str) -> Any:
        """None if the table does not have this fact."""
        return self._table.value(self.fact_number(key)) if key in self._start.facts else None

    def data_layout(self) -> str:
        """The triple and the ABI decide this, and only samples without a CPU cover them all."""
        return str(self._table.value(self._closest_samples("")[0].facts["data_layout"]))

    def maybe_reserved(self) -> int:
        """What is reserved with or without a frame, on any platform, with any of the flags."""
        keys = "reserved", "reserved_with_frame"
        numbers = {self.fact_number(key) for key in keys}
        for sample in self._samples(self._start.cpu):
            if sample.subarch == self._start.subarch and set(sample.flags) <= set(self._flags):
                numbers.update(sample.facts[key] for key in keys)
        registers = 0
        for number in numbers:
            registers |= int(self._table.value(number), 16)
        for flag, added in self._table.meta("reserved_by_flag").items():
            if flag in self._flags:
                registers |= int(added, 16)
        return registers

    def _closest_samples(self, cpu: str) -> tuple[_SubtargetRow, list[_SubtargetRow]]:
        """The best sample without flags, and those that add some of the spec's flags to it."""
        # LLVM refuses some pairs, such as a 32-bit CPU with a 64-bit triple.
        samples = self._samples(cpu) or self._samples("")
        base = min((sample for sample in samples if not sample.flags), key=self._misfit)
        siblings = (sample for sample in samples if sample.flags and sample[:3] == base[:3])
        return base, [sample for sample in siblings if all(map(self._stands, sample.flags))]

    def _features(self, base: _SubtargetRow, flagged: list[_SubtargetRow]) -> int:
        features = self._apply(base.features, self._flags)
        # A constructor may answer a flag with changes of its own: choosing one wave size drops the
        # default one. Where its answers disagree, that to a +flag prevails.
        for sample in sorted(flagged, key=lambda sample: sample.flags[0].startswith("+")):
            extra = sample.features ^ self._apply(base.features, sample.flags)
            features = features & ~extra | sample.features & extra
        return features

    def _stands(self, flag: str) -> bool:
        """Whether the spec has this flag and does not take it back."""
        return [given for given in self._flags if given[1:] == flag[1:]][-1:] == [flag]

    def _misfit(self, sample: _SubtargetRow) -> tuple[bool, ...]:
        return (
            sample.subarch != self._architecture.subarch,
            sample.abi != self._abi,
            sample.platform != self._platform,
            bool(sample.subarch),
            bool(sample.abi),
            bool(sample.platform),
        )

    def _apply(self, features: int, flags: Iterable[str]) -> int:
        """As in LLVM, +f also sets what f implies, and -f also clears what implies f."""
        for flag in flags:
            affected = int(self._table.meta("flag_effects").get(flag, "0"), 16)
            features = features | affected if flag[0] == "+" else features & ~affected
        return features

    @cached_property
    def _all_samples(self) -> list[_SubtargetRow]:
        return self._select("1")

    def _samples(self, cpu: str) -> list[_SubtargetRow]:
        return self._select("cpu = ?", cpu)

    def _select(self, condition: str, *arguments: str) -> list[_SubtargetRow]:
        sql = (
            "SELECT subarch, platform, abi, cpu, flags, features, facts FROM sample "
            f"WHERE arch = ? AND {condition} ORDER BY cpu, subarch, platform, abi, flags"
        )
        rows = self._table.query(sql, self._architecture.arch, *arguments)
        return [
            _SubtargetRow._make((*key, _split(flags), int(features, 16), self._table.value(facts)))
            for *key, flags, features, facts in rows
        ]


def _split(flags: str) -> tuple[str, ...]:
    return tuple(filter(None, flags.split(",")))
