import pytest

from mir_analysis.target.choice import TargetOverride
from mir_ls.settings import Settings, read_settings


@pytest.mark.parametrize(
    "source", [None, {}, [], {"target": []}, {"target": {"cpu": ""}}, {"llc": {"enabled": 3}}]
)
def test_unset_and_unknown_keys_give_the_defaults(source):
    assert read_settings(source) == (Settings(), [])


def test_a_later_source_wins_key_by_key():
    first = {"target": {"triple": "amdgcn", "cpu": "gfx900"}, "hints": {"pressure": False}}
    settings, _ = read_settings(first, {"target.cpu": "gfx1100", "target": {"features": "+xnack"}})
    assert settings.analysis.target == TargetOverride("amdgcn", "gfx1100", "+xnack")
    assert not settings.pressure_hints


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        (7, "mir-ls is ignored: it must be an object, not 7."),
        ({"target": "gfx90a"}, 'mir-ls.target is ignored: it must be an object, not "gfx90a".'),
        (
            {"hints": {"pressure": 0}},
            "mir-ls.hints.pressure is ignored: it must be true or false, not 0.",
        ),
    ],
)
def test_a_wrong_value_is_named(source, complaint):
    assert read_settings(source) == (Settings(), [complaint])
