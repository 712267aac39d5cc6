"""Launch files. Those in format1/ must never change: every release has to read them."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest

from mir_analysis.execution.launch import KernelArgument, RunLaunch
from mir_analysis.ide.running.launch_file import BadLaunch, launch_json, read_launch

FOLDER = Path(__file__).parent / "format1"
STORED = (FOLDER / "all.launch.json").read_text()
EXPECTED = RunLaunch(
    groups=(2, 1, 1),
    group_size=(96, 1, 1),
    dynamic_lds=256,
    args=(
        KernelArgument(True, struct.pack("<2i", 1, 0), bytes([0, 0, 0, 0, 255, 255, 0, 0])),
        KernelArgument(False, struct.pack("<i", 7)),
        KernelArgument(False, struct.pack("<i", -2)),
        KernelArgument(True, struct.pack("<3f", 1, 0.5, float("-inf"))),
        KernelArgument(True, struct.pack("<f", 1.5)[2:]),
        KernelArgument(True, bytes(3)),
        KernelArgument(True, struct.pack("<3h", 1, 0, -1)),
        KernelArgument(False, struct.pack("<2H", 1, 0xFFFF)),
        KernelArgument(True, struct.pack("<4e", 1, 2, 3, 4)),
        None,
    ),
    registers={
        "$sgpr4_sgpr5": (1 << 32,),
        "$vgpr0": tuple(range(0, 128, 4)),
        "$vgpr1": (0x3F800000,),
        "$vgpr2": (-1,),
    },
    active_lanes=0xFF,
    seed=3,
    max_steps=500,
)


@pytest.mark.parametrize("text", [STORED, "\ufeff" + STORED.replace("\n", " \r\n")])
def test_format_1_is_read(text):
    assert read_launch(text, FOLDER) == EXPECTED


@pytest.mark.parametrize("launch", [EXPECTED, RunLaunch(), RunLaunch(seed=0, active_lanes=0)])
def test_a_launch_is_written_back(launch):
    assert read_launch(json.dumps(launch_json(launch))) == launch


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"format": 2, "new": 1}', "format 2, and this mir-ls reads 1"),
        ('{\n"args": [}', "line 2 is not JSON"),
        ("[" * 100_000, "nested too deeply"),
        (" \n", "it is empty"),
        ('{"seed": 1,\n}', "line 1 is not JSON: remove the comma before `}`"),
        ('{\n"groups": [1, ]}', "line 2 is not JSON: remove the comma before `]`"),
        ('{\n// two\n"groups": 2}', "line 2 is not JSON: remove the comment"),
        ("```json\n{}\n```", "code fence"),
        ("{'seed': 1}", "straight double quotes"),
        ('{"exec": 0xff}', 'in quotes, as in "0xff"'),
        ('{\xa0"seed": 1}', "no-break space"),
        ('{"registers": {"$vgpr0": 1.0}}', "or floats by type, not 1.0"),
        ('{"values": [1.0]}', "32-bit words, not 1.0"),
        ('{"args": [{"u64": 1e19}]}', "not 1e+19"),
        ('{"args": [{"f32": "1,5"}]}', 'not "1,5"'),
        ("[]", "expected a JSON object"),
        ('{"grups": 1}', 'no key "grups"'),
        ('{"groups": [0]}', "groups: expected an integer from 1"),
        ('{"seed": true}', "seed: expected an integer"),
        ('{"group_size": [64, 64]}', "at most 1,024 work-items"),
        ('{"args": [{"buffer": "123"}]}', "args[0].buffer: expected two hexadecimal digits"),
        ('{"args": [{"buffer": "1??2"}]}', "a whole byte"),
        ('{"args": [{"i8": 256}]}', "from -128 to 255, not 256"),
        ('{"args": [{"i32": [1.5]}]}', "not 1.5"),
        ('{"args": [{"f32": [[1]]}]}', "not this list"),
        ('{"args": [{"f32": {"count": 1000000000000}}]}', "256 MiB in all"),
        ('{"args": [{"npy": "absent.npy"}]}', "there is no file"),
        ('{"args": [{"npy": "all.launch.json"}]}', "not a .npy file"),
        ('{"registers": {"%0": 1}}', "expected physical registers"),
        ('{"registers": {"$vgpr0": [1, 2]}}', "each of 32 or 64 lanes"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named(text, words):
    with pytest.raises(BadLaunch) as caught:
        read_launch(text, FOLDER)
    assert words in str(caught.value)


def test_pickled_objects_are_refused(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}], object))
    with pytest.raises(BadLaunch, match=r"not a \.npy file of numbers"):
        read_launch('{"args": [{"npy": "objects.npy"}]}', tmp_path)


def test_a_repeated_key_is_refused():
    with pytest.raises(BadLaunch, match='"groups" is given more than once'):
        read_launch('{"groups": 2, "groups": 3}')


def test_an_integer_may_be_a_decimal_string():
    assert read_launch('{"exec": "18446744073709551615"}').active_lanes == 2**64 - 1


@pytest.mark.parametrize(("kind", "dtype"), [("u8", "u1"), ("i64", "i8"), ("f32", "f4")])
def test_a_long_sequence_has_every_number(kind, dtype):
    text = json.dumps({"args": [{kind: {"count": 200_000, "start": 5, "step": 3}}]})
    assert read_launch(text).args[0].data == (5 + 3 * np.arange(200_000)).astype(dtype).tobytes()


def test_a_whole_float_is_an_integer_and_a_float_may_be_a_string():
    spelt = '{"groups": 4.0, "max_steps": 1e7, "args": [{"i32": 7.0}, {"f32": ["1.5", "-2e1"]}]}'
    plain = '{"groups": 4, "max_steps": 10000000, "args": [{"i32": 7}, {"f32": [1.5, -20]}]}'
    assert read_launch(spelt) == read_launch(plain)
