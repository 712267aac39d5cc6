"""The generator, and the reader's idea of a subtarget against the one that LLVM constructs."""

import random
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from mir_analysis.target.records import TargetSpec
from mir_analysis.target.tables import load_target
from mir_ls.llvm.tables import __main__ as command
from mir_ls.llvm.tables import install
from mir_ls.llvm.tables.plan import find_backends
from mir_ls.llvm.tables.program import build_generator


@pytest.fixture(scope="module")
def generator(llvm_config_22, tmp_path_factory):
    return build_generator(llvm_config_22, tmp_path_factory.mktemp("generator"))


@pytest.fixture
def run(generator, monkeypatch):
    """The command, without compiling the generator each time."""
    monkeypatch.setattr(install, "build_generator", lambda *_: generator)
    return lambda *arguments: command.main([str(argument) for argument in arguments])


def random_gpus(count):
    cpus = load_target(TargetSpec("amdgcn")).names("cpu")
    waves = [
        "+wavefrontsize32",
        "+wavefrontsize64",
        "-wavefrontsize32,+wavefrontsize64",
        "+wavefrontsize32,-wavefrontsize64",
    ]
    others = ["cumode", "xnack", "sramecc", "real-true16", "enable-flat-scratch", "flat-for-global"]
    chance = random.Random(1)
    for _ in range(count):
        flags = [chance.choice("+-") + name for name in chance.sample(others, chance.randrange(3))]
        flags += chance.sample(waves, chance.randrange(2))
        triple = chance.choice(["amdgcn--", "amdgcn-amd-amdhsa", "amdgcn--amdpal"])
        cpu = chance.choice([*cpus, "", "gfx9000"])
        # Wave32 on older hardware makes LLVM forget the CPU's generation, and is not a real target.
        has_wave32 = load_target(TargetSpec(triple, cpu)).has_feature("gfx10-insts")
        if has_wave32 or "+wavefrontsize32" not in ",".join(flags):
            yield TargetSpec(triple, cpu, tuple(flags))


def disagreements(generator, specs, folder=None):
    questions = [("subtarget", s.triple, s.cpu, ",".join(s.features), s.abi) for s in specs]
    for spec, real in zip(specs, generator.ask_all(questions), strict=True):
        target = load_target(spec, folder)
        for name, bit in target.table.meta("features").items():
            if target.has_feature(name) != bool(int(real["features"], 16) >> bit & 1):
                yield spec, name
        for key, value in real["facts"].items():
            # The generator gives these two as digests.
            if key not in ("operand_classes", "class_modes") and target.fact(key) != value:
                yield spec, key


def test_gpus_equal_llvms_subtargets(generator):
    assert list(disagreements(generator, list(random_gpus(150)))) == []


def test_another_backend_with_all_its_spellings(run, generator, tmp_path):
    assert run("--output", tmp_path, "--backend", "sparc") == 0
    triples = "sparc", "sparcel--", "sparc64-unknown-linux-gnu", "sparcv9"
    targets = [load_target(TargetSpec(triple), tmp_path) for triple in triples]
    assert [target.pointer_size() for target in targets] == [32, 32, 64, 64]
    assert targets[0].opcode("RETL").is_return

    reserving = TargetSpec("sparcv9", "niagara", ("+reserve-l1", "+reserve-l2"))
    target = load_target(reserving, tmp_path)
    maybe = [target.register(name) in target.maybe_reserved for name in ("l0", "l1", "l2")]
    assert maybe == [False, True, True]
    assert list(disagreements(generator, [TargetSpec("sparc", "leon3", ("+v9",))], tmp_path)) == []


def test_check_notices_a_changed_or_missing_table(run, tmp_path, capsys):
    assert run("--output", tmp_path, "--backend", "lanai") == 0
    assert run("--output", tmp_path, "--check") == 0
    with closing(sqlite3.connect(tmp_path / "lanai.sqlite")) as database, database:
        database.execute("DELETE FROM opcode WHERE name = 'COPY'")
    (tmp_path / "intrinsics.sqlite").unlink()
    assert run("--output", tmp_path, "--check") == 1
    messages = capsys.readouterr().err
    assert "lanai.sqlite differs from a fresh table in: opcode" in messages
    assert "intrinsics.sqlite is missing" in messages


def test_an_unknown_backend(run, tmp_path, capsys):
    assert run("--output", tmp_path, "--backend", "z80") == 2
    assert "no backend 'z80'; it has aarch64, amdgcn" in capsys.readouterr().err


@pytest.mark.parametrize(("version", "is_warned"), [("22.1.0", False), ("24.0.0git", True)])
def test_main_is_said_to_be_untested(version, is_warned, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(install, "llvm_version", lambda _: version)
    assert command.main(["--llvm-config", str(tmp_path / "llvm-config")]) == 2
    assert ("is untested" in capsys.readouterr().err) == is_warned


def test_mains_amdgpu_architecture_is_still_the_backend_amdgcn():
    answer = [
        {"spelling": name, "triple_spelling": name, "backend": "amdgpu", "arch": arch, "subarch": 0}
        for name, arch in [("amdgpu", "amdgpu"), ("r600", "r600"), ("amdgcn", "amdgpu")]
    ]
    backends = find_backends(SimpleNamespace(ask=lambda *_: answer))
    assert list(backends) == ["amdgcn", "r600"]
    assert backends["amdgcn"].spellings == {"amdgpu": ("amdgcn", 0), "amdgcn": ("amdgcn", 0)}


def test_a_missing_llvm_config(tmp_path, capsys):
    assert command.main(["--llvm-config", str(tmp_path / "llvm-config")]) == 2
    assert "cannot run" in capsys.readouterr().err
