"""Packed results read as the plain ones do, in another process too."""

import pickle
import subprocess
import sys

import pytest

from mir_analysis.ide.packed import Packed, PackedDict, PackedList

PLAIN = {f"%{number}": [number] for number in range(100)} | {"%é\ud800": []}


def test_a_value_is_a_new_copy_each_time():
    packed = Packed([1])
    packed.opened().append(2)
    assert packed.opened() == [1]


def test_a_list_has_its_items():
    packed = PackedList("abcd")
    assert (len(packed), packed[-1], packed[1:3], list(packed)) == (4, "d", ["b", "c"], [*"abcd"])


@pytest.mark.parametrize("plain", [{}, PLAIN])
def test_a_dict_has_its_keys_and_no_others(plain):
    packed = PackedDict(plain)
    assert (dict(packed), len(packed), packed.get("%other")) == (plain, len(plain), None)


def test_another_process_finds_every_key():
    code = "import pickle, sys; print(len(dict(pickle.load(sys.stdin.buffer))))"
    found = subprocess.check_output(
        [sys.executable, "-c", code], input=pickle.dumps(PackedDict(PLAIN))
    )
    assert int(found) == len(PLAIN)
