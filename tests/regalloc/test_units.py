"""The allocator's numbering of register units."""

from mir_analysis.regalloc.units import RegUnits, units_of_lanes

# The tables number these units 4 to 7 for `a`, and 0 and 1 for `b`.
UNITS = RegUnits({"a": [("a0", 0b11_0000), ("a1", 0b1100_0000)], "b": [("b0", 0b11)]}, 64)


def test_units_are_numbered_in_the_order_of_the_files():
    assert UNITS.files == {"a": range(4), "b": range(4, 6)}
    assert (UNITS.granule, UNITS.unit_bits) == (2, 32)
    assert (UNITS.file_at(3), UNITS.file_at(4)) == ("a", "b")
    assert UNITS.base_registers(0, 4) == ["a0", "a1"]


def test_a_part_of_a_base_register_takes_all_of_it_and_other_units_nothing():
    assert UNITS.covering(0b1000_0001) == 0b11_1100
    assert UNITS.covering(0b1100) == 0
    assert units_of_lanes(0b0100, width=4, granule=2) == 0b1100
