"""Samples a backend's subtargets, and writes them with what each feature was seen to change."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from mir_ls.llvm.tables.amdgpu.older import add_split_features
from mir_ls.llvm.tables.plan import BackendPlan, Choice
from mir_ls.llvm.tables.program import Generator, GeneratorError
from mir_ls.llvm.tables.writer import TableWriter


class SubtargetSample(NamedTuple):
    features: int
    facts: dict[str, Any]


Samples = dict[Choice, SubtargetSample]


def take_samples(generator: Generator, backend: BackendPlan, processors: Any) -> Samples:
    """The planned subtargets, then each feature switched alone wherever that changes a fact."""
    samples = _ask(generator, list(backend.choices(processors["cpus"])))
    if not samples:
        raise GeneratorError(f"LLVM could not make any subtarget of {backend.name}")
    switches = [
        base._replace(flag=("-" if samples[base].features >> f["bit"] & 1 else "+") + f["name"])
        for base in _bases(samples)
        for f in processors["features"]
    ]
    for choice, sample in _ask(generator, [c for c in switches if c not in samples]).items():
        if sample.facts != samples[choice._replace(flag="")].facts:
            samples[choice] = sample
    return samples


def _ask(generator: Generator, choices: list[Choice]) -> Samples:
    answers = generator.ask_all([choice.question("subtarget") for choice in choices])
    return {
        choice: SubtargetSample(int(answer["features"], 16), answer["facts"])
        for choice, answer in zip(choices, answers, strict=True)
        if answer
    }


def _bases(samples: Samples) -> Iterator[Choice]:
    """For each architecture, its default CPU and the one with the most features."""
    plain: dict[str, list[Choice]] = defaultdict(list)
    for choice in samples:
        if not (choice.subarch or choice.platform or choice.abi or choice.flag):
            plain[choice.arch].append(choice)
    for choices in plain.values():
        richest = max(choices, key=lambda choice: samples[choice].features.bit_count())
        yield from dict.fromkeys([choices[0], richest])


def distinct(samples: Samples, key: str) -> dict[Any, Choice]:
    """For each value of a fact, the first subtarget that has it."""
    first: dict[Any, Choice] = {}
    for choice, sample in samples.items():
        first.setdefault(sample.facts[key], choice)
    return first


def write_samples(writer: TableWriter, samples: Samples, processors: Any) -> None:
    feature_bits = {feature["name"]: feature["bit"] for feature in processors["features"]}
    add_split_features(feature_bits)
    effects = _flag_effects(processors["features"])
    writer.set_meta("cpus", processors["cpus"])
    writer.set_meta("features", feature_bits)
    writer.set_meta("flag_effects", _in_hex(effects))

    deciding: dict[str, int] = defaultdict(int)
    reserved: dict[str, int] = defaultdict(int)
    for choice, sample in samples.items():
        facts = {key: writer.share(value) for key, value in sample.facts.items()}
        writer.insert("sample", [(*choice[:6], f"{sample.features:x}", writer.share(facts))])
    for flag, before, after in _switches(samples):
        changed = {key for key, value in after.facts.items() if value != before.facts[key]}
        for key in changed:
            deciding[key] |= 1 << feature_bits[flag[1:]]
        # A flag that only sets registers aside does so on any CPU, and adds to other such flags.
        if changed <= {"reserved", "reserved_with_frame", "callee_saved"}:
            reserved[flag] |= int(after.facts["reserved"], 16) & ~int(before.facts["reserved"], 16)
    writer.set_meta("deciding_features", _in_hex(deciding))
    writer.set_meta("reserved_by_flag", _in_hex(reserved))


def _switches(samples: Samples) -> Iterator[tuple[str, SubtargetSample, SubtargetSample]]:
    """Each single flag with a subtarget before and after it."""
    for choice, sample in samples.items():
        base = samples.get(choice._replace(flag=""))
        if base and choice.flag and "," not in choice.flag:
            yield choice.flag, base, sample


def _flag_effects(features: list[Any]) -> dict[str, int]:
    """The features that each +flag sets and each -flag clears."""
    implied = {f["bit"]: int(f["implies"], 16) | 1 << f["bit"] for f in features}
    for middle, bit in ((middle, bit) for middle in implied for bit in implied):
        if implied[bit] >> middle & 1:
            implied[bit] |= implied[middle]
    effects = {}
    for feature in features:
        bit = feature["bit"]
        effects["+" + feature["name"]] = implied[bit]
        effects["-" + feature["name"]] = sum(1 << b for b in implied if implied[b] >> bit & 1)
    return effects


def _in_hex(bit_sets: dict[str, int]) -> dict[str, str]:
    return {key: f"{bit_set:x}" for key, bit_set in bit_sets.items() if bit_set}
