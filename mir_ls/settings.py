"""The user's settings: the section `mir-ls` of the editor's configuration.

A wrong value is reported and otherwise treated as absent. Unknown keys are ignored, so that one
configuration serves several releases.
"""

import json
from dataclasses import dataclass, field
from typing import Any

from mir_analysis.snapshot import Options
from mir_analysis.target.choice import TargetOverride

SECTION = "mir-ls"

_TYPES = {"target.triple": str, "target.cpu": str, "target.features": str, "hints.pressure": bool}
_GROUPS = {name.rpartition(".")[0] for name in _TYPES} | {""}
_EXPECTED = {str: "a string", bool: "true or false", dict: "an object"}
# VS Code sends "" for a string that nobody set, and Neovim [] for an empty table.
_UNSET: tuple[object, ...] = (None, "", [])


@dataclass(frozen=True, slots=True)
class Settings:
    analysis: Options = field(default_factory=Options)
    pressure_hints: bool = True


def read_settings(*sources: object) -> tuple[Settings, list[str]]:
    """The settings in some JSON values, later ones winning, and what was wrong with them."""
    values: dict[str, Any] = {}
    complaints: list[str] = []
    for source in sources:
        _collect("", source, values, complaints)
    target = TargetOverride(
        triple=values.get("target.triple"),
        cpu=values.get("target.cpu"),
        features=values.get("target.features"),
    )
    return Settings(Options(target=target), values.get("hints.pressure", True)), complaints


def _collect(name: str, value: object, values: dict[str, Any], complaints: list[str]) -> None:
    expected = dict if name in _GROUPS else _TYPES.get(name)
    if expected is None or value in _UNSET:
        return
    if not isinstance(value, expected):
        setting = f"{SECTION}.{name}".rstrip(".")
        given = json.dumps(value, ensure_ascii=False)
        complaints.append(f"{setting} is ignored: it must be {_EXPECTED[expected]}, not {given}.")
    elif isinstance(value, dict):
        for key, inner in value.items():
            _collect(f"{name}.{key}".lstrip("."), inner, values, complaints)
    else:
        values[name] = value
