"""Lays out the generator's answers as table files. The same LLVM always gives the same content."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from mir_analysis.target.storage import INTRINSICS_FILE, SUFFIX
from mir_ls.llvm.tables import amdgpu
from mir_ls.llvm.tables.amdgpu.labels import operand_names, operand_type_names
from mir_ls.llvm.tables.plan import BackendPlan, find_backends
from mir_ls.llvm.tables.program import Generator, GeneratorError, release_of
from mir_ls.llvm.tables.samples import distinct, take_samples, write_samples
from mir_ls.llvm.tables.writer import TableWriter

GeneratedRecord = tuple[str, Any, Any]


def generate_tables(generator: Generator, names: Sequence[str], folder: Path) -> Iterator[Path]:
    """Writes the named backends (all, if none is named) as new files, yielding each when done."""
    backends = find_backends(generator)
    if unknown := [name for name in names if name not in backends]:
        raise GeneratorError(
            f"this LLVM has no backend '{unknown[0]}'; it has {', '.join(backends)}"
        )
    yield generate_intrinsics(generator, folder)
    for name in dict.fromkeys(names or backends):
        yield generate_backend(generator, backends[name], folder)


def generate_intrinsics(generator: Generator, folder: Path) -> Path:
    """All backends share this file, since MIR for one may name the intrinsics of any other."""
    writer = TableWriter(generator.llvm_version)
    intrinsics = generator.ask("intrinsics")
    writer.add_records("intrinsic", ((i.pop("name"), i, None) for i in intrinsics), 1)
    return writer.save(folder / INTRINSICS_FILE)


def generate_backend(generator: Generator, backend: BackendPlan, folder: Path) -> Path:
    writer = TableWriter(generator.llvm_version)
    writer.set_meta("backend", backend.name)
    writer.insert("spelling", ((name, *meaning) for name, meaning in backend.spellings.items()))

    processors = generator.ask(*next(backend.choices([])).question("processors"))
    samples = take_samples(generator, backend, processors)
    # The subtarget with the most features shows the uniformity rules that need a feature.
    plain = (choice for choice in samples if not choice.flag)
    richest = max(plain, key=lambda choice: samples[choice].features.bit_count())

    register_file = generator.ask(*richest.question("register_file"))
    class_modes = {
        digest: _class_modes(writer, register_file, generator.ask(*choice.question("class_modes")))
        for digest, choice in distinct(samples, "class_modes").items()
    }
    operand_modes = distinct(samples, "operand_classes")
    for sample in samples.values():
        sample.facts["class_modes"] = class_modes[sample.facts["class_modes"]]
        sample.facts["operand_classes"] = list(operand_modes).index(sample.facts["operand_classes"])
    write_samples(writer, samples, processors)

    instructions = generator.ask(*richest.question("instructions"))
    amdgpu.restate(backend.name, release_of(generator.llvm_version), register_file, instructions)
    _write_register_file(writer, register_file)
    classes = [generator.ask(*c.question("operand_classes")) for c in operand_modes.values()]
    writer.set_meta("serializable", instructions["serializable"])
    writer.set_meta("intrinsic_uniformity", instructions["uniformity"]["intrinsics"])
    writer.add_records("opcode", _opcodes(writer, instructions, zip(*classes, strict=True)))
    return writer.save(folder / f"{backend.name}{SUFFIX}")


def _opcodes(
    writer: TableWriter, instructions: Any, classes: Iterator[tuple[int, ...]]
) -> Iterator[GeneratedRecord]:
    """`classes` gives, for each operand of each opcode in turn, its class in every mode."""
    opcodes = instructions["opcodes"]
    names, type_names = operand_names(opcodes), operand_type_names(opcodes)
    known: dict[tuple[Any, ...], int] = {}

    def share_operand(row: list[Any]) -> int:
        key = (*row, next(classes))
        if key not in known:
            known[key] = writer.share(_operand(key, names, type_names))
        return known[key]

    for traits in opcodes:
        name = traits.pop("name")
        operands = [share_operand(row) for row in traits.pop("operands")]
        traits["flags"] = writer.share(traits["flags"])
        traits["uniformity"] = instructions["uniformity"]["opcodes"].get(name, "default")
        yield name, [writer.share(operands), writer.share(traits)], None


def _operand(row: tuple[Any, ...], names: dict[int, str], type_names: dict[int, str]) -> Any:
    name, kind, generic_type, generic_immediate, tied_to, *flags, classes = row
    flag_names = "early_clobber", "is_predicate", "is_optional_def", "is_branch_target"
    return {
        "name": names.get(name),
        "type": kind,
        "type_name": type_names.get(kind),
        "generic_type": None if generic_type < 0 else generic_type,
        "generic_immediate": None if generic_immediate < 0 else generic_immediate,
        "tied_to": None if tied_to < 0 else tied_to,
        "classes": classes,
        **dict(zip(flag_names, flags, strict=True)),
    }


def _class_modes(writer: TableWriter, register_file: Any, rows: list[list[int]]) -> list[int]:
    modes = []
    for number, register_class in enumerate(register_file["classes"]):
        sizes, order, subclasses = rows[3 * number : 3 * number + 3]
        with_subreg = {index: sub for index, sub in enumerate(subclasses, 1) if sub >= 0}
        size_names = "size_bits", "spill_size", "spill_alignment", "largest_superclass"
        mode = dict(zip(size_names, sizes, strict=True))
        mode["order"] = writer.share(register_class["members"] if order == [-1] else order)
        mode["subclass_with_subreg"] = writer.share(with_subreg)
        modes.append(writer.share(mode))
    return modes


def _write_register_file(writer: TableWriter, file: Any) -> None:
    def records(entries: list[Any], *large_fields: str) -> Iterator[GeneratedRecord]:
        for entry in entries:
            entry.update({key: writer.share(entry[key]) for key in large_fields})
            yield entry.pop("name"), entry, None

    for entry, bank in zip(file["classes"], file["class_banks"], strict=True):
        bank_name = file["banks"][bank]["name"] if bank >= 0 else None
        entry.update(llvm_name=entry["name"], name=entry["name"].lower(), bank=bank_name)
    class_parts = "members", "super_classes", "subreg_classes"
    index_parts = "composed", "lanes", "reverse_lanes"
    writer.add_records("register", _registers(writer, file["registers"]), 1)
    writer.add_records("register_class", records(file["classes"], *class_parts))
    writer.add_records("subreg_index", records(file["indices"], *index_parts), 1)
    writer.add_records("bank", records(file["banks"]))
    writer.add_records("register_mask", records(file["masks"]))
    writer.set_meta("pressure_sets", file["pressure_sets"])
    writer.set_meta("units", [(u["weight"], u["pressure_sets"], u["roots"]) for u in file["units"]])


def _registers(writer: TableWriter, registers: list[Any]) -> Iterator[GeneratedRecord]:
    """Units and sub-registers are relative, which makes them equal across a run of tuples."""
    for number, entry in enumerate(registers, 1):
        lanes = dict(sorted(zip(entry["units"], entry["unit_lanes"], strict=True)))
        first_unit = min(lanes, default=0)
        entry["units"] = f"{sum(1 << unit - first_unit for unit in lanes):x}"
        entry["unit_lanes"] = list(lanes.values())
        distances = [subreg - number for subreg in entry.pop("subregs")]
        subregs = writer.share([entry.pop("indices"), distances])
        yield entry.pop("name"), entry, [entry.pop("encoding"), first_unit, subregs]
