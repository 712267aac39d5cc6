import pytest

from mir_analysis.ide.running.lanes import LaneValues, lanes_text, number_text


def text(bits, undefined=None, active=-1, **options):
    values = LaneValues(tuple(bits), tuple(undefined or [0] * len(bits)), 32, active=active)
    return lanes_text(values, **options)


def test_runs_and_strides():
    assert text([7] * 64) == "7"
    assert text(range(64)) == "0…63"
    assert text(range(0, 256, 4)) == "0, 4, … 252"
    assert text([5, 5, 9, 0, 1, 2, 3, 8]) == "[0…1] 5  [2] 9  [3…6] 0…3  [7] 8"


def test_inactive_and_undefined_lanes():
    lanes = [1] * 4, [0, 0xFFFFFFFF, 0, 0], 0b0011
    assert text(*lanes) == "[0] 1  [1] undef  [2…3 inactive] 1"
    assert text(*lanes, inactive=False) == "[0] 1  [1] undef"


@pytest.mark.parametrize(
    ("bits", "undefined", "width", "shown_as", "expected"),
    [
        (0xFFFFFFFE, 0, 32, "int", "-2"),
        (0xFE, 0, 8, "u8", "254"),
        (0x12345678, 0, 32, "int", "0x12345678"),
        (0x1234, 0xFFFF0000, 32, "f32", "0x????1234"),
        (0x3DCCCCCD, 0, 32, "f32", "0.1"),
        (0x7F7FFFFF, 0, 32, "f32", "3.4028235e+38"),
        (0x80000000, 0, 32, "f32", "-0.0"),
        (0xC0003C00, 0, 32, "f16", "(1.0, -2.0)"),
        (0x3FC0, 0xFFFF0000, 32, "bf16", "(1.5, undef)"),
        (0x3FF8 << 48, 0, 64, "f64", "1.5"),
        (3 << 64 | 1, 0, 96, "int", "(1, 0, 3)"),
        (0x10F, 0x20, 32, "mask", "lanes {0…3, 8; undefined in 5}"),
    ],
)
def test_one_value(bits, undefined, width, shown_as, expected):
    assert number_text(bits, undefined, width, shown_as) == expected
