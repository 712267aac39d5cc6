"""The user's settings: the section `mir-ls` of the editor's configuration.

A wrong value is reported and otherwise treated as absent. Unknown keys are ignored, so that one
configuration serves several releases.
"""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mir_analysis.limits import LLC_SECONDS
from mir_analysis.releases import EXPECTED_RELEASE, named_release
from mir_analysis.snapshot import Options
from mir_analysis.target.choice import TargetOverride
from mir_analysis.target.folders import folder_fault

SECTION = "mir-ls"

_TYPES = {
    "target.triple": str,
    "target.cpu": str,
    "target.features": str,
    "hints.pressure": bool,
    "hints.divergence": bool,
    "hints.registers": bool,
    "hints.operands": bool,
    "hints.values": bool,
    "allocation.enabled": bool,
    "llc.enabled": bool,
    "llc.path": str,
    "llc.timeLimit": float,
    "llc.updateScript": str,
    "tables": str,
    "llvmRelease": object,
    "diagnostics.disabled": list,
}
_FIELDS = {
    "hints.pressure": "pressure_hints",
    "hints.divergence": "divergence_hints",
    "hints.registers": "register_hints",
    "hints.operands": "operand_hints",
    "hints.values": "value_hints",
    "allocation.enabled": "allocation",
    "llc.enabled": "llc",
    "llc.path": "llc_path",
    "llc.timeLimit": "llc_seconds",
    "llc.updateScript": "update_script",
}
_GROUPS = {name.rpartition(".")[0] for name in _TYPES} | {""}
_EXPECTED = {
    str: "a string",
    bool: "true or false",
    float: "a number above 0",
    dict: "an object",
    list: "a list of strings",
}
# VS Code sends "" for a string that nobody set, and Neovim [] for an empty table.
_UNSET: tuple[object, ...] = (None, "", [])


@dataclass(frozen=True, slots=True)
class Settings:
    analysis: Options = field(default_factory=Options)
    pressure_hints: bool = True
    divergence_hints: bool = True
    register_hints: bool = False
    operand_hints: bool = False
    value_hints: bool = False
    allocation: bool = True
    llc: bool = True
    llc_path: str | None = None
    llc_seconds: float = LLC_SECONDS
    update_script: str | None = None

    @property
    def llc_choices(self) -> tuple[bool, str | None]:
        """When these change, what llc has said no longer holds."""
        return self.llc, self.llc_path


def read_settings(*sources: object, root: str | None = None) -> tuple[Settings, list[str]]:
    """The settings in some JSON values, later ones winning, and what was wrong with them.

    A relative path starts from `root`.
    """
    values: dict[str, Any] = {}
    complaints: list[str] = []
    for source in sources:
        _collect("", source, values, complaints)
    target = TargetOverride(
        triple=values.get("target.triple"),
        cpu=values.get("target.cpu"),
        features=values.get("target.features"),
    )
    tables = _tables(values["tables"], root, complaints) if "tables" in values else None
    disabled = frozenset(values.get("diagnostics.disabled", ()))
    release = _release(values["llvmRelease"], complaints) if "llvmRelease" in values else None
    options = Options(target=target, tables=tables, disabled=disabled, release=release)
    if "llc.path" in values:
        values["llc.path"] = _program(values["llc.path"], root)
    if "llc.updateScript" in values:
        values["llc.updateScript"] = _absolute(values["llc.updateScript"], root)
    given = {name: values[key] for key, name in _FIELDS.items() if key in values}
    return Settings(options, **given), complaints


def _program(given: str, root: str | None) -> str:
    """A bare name is left to be looked for on the PATH."""
    return given if Path(given).name == given else _absolute(given, root)


def _absolute(given: str, root: str | None) -> str:
    return str(Path(root or "", os.path.expanduser(given)).absolute())  # noqa: PTH111


def _tables(given: str, root: str | None, complaints: list[str]) -> Path | None:
    # Path.expanduser raises on a user that does not exist.
    folder = Path(root or "", os.path.expanduser(given))  # noqa: PTH111
    if fault := folder_fault(folder):
        complaints.append(f"{SECTION}.tables is ignored: {fault}.")
        return None
    return folder


def _release(given: object, complaints: list[str]) -> int | None:
    """People write it as a number or as a string."""
    release = named_release(str(given))
    if release is None:
        complaints.append(_complaint("llvmRelease", EXPECTED_RELEASE, given))
    return release


def _complaint(name: str, expected: str, value: object) -> str:
    setting = f"{SECTION}.{name}".rstrip(".")
    given = json.dumps(value, ensure_ascii=False)
    return f"{setting} is ignored: it must be {expected}, not {given}."


def _collect(name: str, value: object, values: dict[str, Any], complaints: list[str]) -> None:
    expected = dict if name in _GROUPS else _TYPES.get(name)
    if expected is None or (value in _UNSET and (value, expected) != ([], list)):
        return
    if not _fits(value, expected):
        complaints.append(_complaint(name, _EXPECTED[expected], value))
    elif isinstance(value, dict) and expected is dict:
        for key, inner in value.items():
            _collect(f"{name}.{key}".lstrip("."), inner, values, complaints)
    else:
        values[name] = value


def _fits(value: Any, expected: type) -> bool:
    if expected is float:
        return type(value) in (int, float) and value > 0
    items = value if expected is list and isinstance(value, list) else []
    return isinstance(value, expected) and all(isinstance(item, str) for item in items)
