import os
from pathlib import Path

import pytest

from mir_analysis.releases import ReleaseChoice
from mir_analysis.snapshot import Document
from mir_ls.llvm.llc import Missing, find_llc, target_flags
from stand_ins import stand_in
from support import wrap


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        (["system/llc-22", "system/llc"], "system/llc-22"),
        (["system/llc-22", "system/llc", "build/llc"], "build/llc"),
        (["system/llc-22", "system/llc", "build/llc-22"], "build/llc-22"),
        (["system/llc-23", "system/llc"], "system/llc"),
        (["build/llc-23", "system/llc-22"], "system/llc-22"),
        (["system/llc-9", "system/llc-19", "system/llc-new"], "system/llc-19"),
    ],
)
def test_the_search_on_the_path(tmp_path, monkeypatch, names, chosen):
    folders = [tmp_path / "build", tmp_path / "system"]
    for folder in folders:
        folder.mkdir()
    for name in names:
        stand_in(tmp_path, "", name)
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    found = find_llc()
    assert (Path(found.path), str(found)) == (tmp_path / chosen, "llc 22.0.0git")


@pytest.mark.parametrize(
    ("release", "chosen"), [(19, "llc-19"), (22, "llc-22"), (24, "llc"), (17, "llc-22")]
)
def test_the_llc_of_the_files_release_is_best(tmp_path, monkeypatch, release, chosen):
    for name, version in [("llc", "25.0.0git"), ("llc-19", "19.1.7"), ("llc-22", "22.1.8")]:
        stand_in(tmp_path, "", name, version)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert Path(find_llc(None, ReleaseChoice(release, "your choice")).path).name == chosen


@pytest.mark.parametrize("triple", ["amdgpu9.42-amd-amdhsa", "fork-amd-amdhsa"])
def test_llc_gets_the_triple_as_written(triple):
    body = "bb.0:\n  $vgpr0 = V_MOV_B32_e32 0, implicit $exec"
    assert target_flags(Document(wrap(body, flags=f"-mtriple={triple}"))) == [f"-mtriple={triple}"]
    assert target_flags(Document(wrap(body, flags=None, ir=f'target triple = "{triple}"'))) == []


def test_none_on_the_path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Missing):
        find_llc()


def test_a_file_gives_only_its_target():
    flags = "-load=evil.so -mtriple amdgcn @more -mcpu=gfx900 -o /tmp/x -mattr=+xnack -O0"
    document = Document(wrap("bb.0:", flags=flags))
    assert target_flags(document) == ["-mtriple=amdgcn", "-mcpu=gfx900", "-mattr=+xnack"]
