"""Where tables are looked for: in the user's folder, if there is one, then among the shipped.

Every backend has shipped tables of the default release. Some also have those of other releases,
in folders such as `llvm24`.

Guarded by tests/cli/test_options.py and tests/releases/test_choice.py.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from mir_analysis.releases import DEFAULT, OLDEST
from mir_analysis.target.records import TargetSpec
from mir_analysis.target.storage import INTRINSICS_FILE, SHIPPED_FOLDER, SUFFIX, BadTable, TableFile
from mir_analysis.target.tables import (
    RecordKind,
    Target,
    UnknownTarget,
    backends,
    load_target,
    open_table,
    release_of,
)


def find_target(spec: TargetSpec, folder: Path | None, release: int = DEFAULT) -> Target:
    """From the user's tables, or else from the nearest release's that know the CPU.

    Raises `UnknownTarget` if no place has a table for the triple.
    """
    if folder and (own := next(_targets_in([folder], spec), None)):
        return own
    places = _shipped_folders()
    by_distance = sorted(places, key=lambda other: (abs(other - release), -other))
    releases = [DEFAULT] if release == DEFAULT else by_distance
    nearest = None
    for target in _targets_in([places[each] for each in releases], spec):
        if target.knows_cpu:
            return target
        nearest = nearest or target
    if nearest is None:
        names = ", ".join(table_paths(folder))
        raise UnknownTarget(f"there are no tables for the target '{spec.triple}', only for {names}")
    return nearest


def is_shipped(target: Target) -> bool:
    return target.table.path.parent in _shipped_folders().values()


def folder_release(folder: Path) -> int:
    """The release that the user's tables were made from."""
    return max(OLDEST, release_of(open_table(folder / INTRINSICS_FILE)))


def release_that_has(target: Target, kind: RecordKind, name: str) -> int | None:
    """The nearest other release whose shipped tables have a name that the target lacks."""
    places = _shipped_folders()
    for release in sorted(places, key=lambda other: (abs(other - target.release), -other)):
        path = places[release] / target.table.path.name
        if release != target.release and path.exists() and open_table(path).row(kind, name):
            return release
    return None


def _targets_in(folders: list[Path], spec: TargetSpec) -> Iterator[Target]:
    for folder in folders:
        try:
            yield load_target(spec, folder)
        except BadTable:
            raise
        except UnknownTarget:
            continue


@cache
def _shipped_folders() -> dict[int, Path]:
    others = SHIPPED_FOLDER.glob(f"llvm*/{INTRINSICS_FILE}")
    by_release = {int(path.parent.name.removeprefix("llvm")): path.parent for path in others}
    return {DEFAULT: SHIPPED_FOLDER, **by_release}


def table_paths(folder: Path | None) -> dict[str, Path]:
    """By backend."""
    places = SHIPPED_FOLDER, folder or SHIPPED_FOLDER
    return {name: place / f"{name}{SUFFIX}" for place in places for name in backends(place)}


def folder_fault(folder: Path) -> str | None:
    """Why the folder's tables cannot be used, if they cannot."""
    try:
        if not folder.is_dir():
            return f"{folder} is not a folder"
        names = backends(folder)
        if not names:
            return f"{folder} has no target tables; `mir-ls tables` makes them"
        if not (folder / INTRINSICS_FILE).exists():
            return f"{folder} has no {INTRINSICS_FILE}; `mir-ls tables` makes it"
        TableFile(folder / INTRINSICS_FILE).meta("llvm_version")
        for name in names:
            TableFile(folder / f"{name}{SUFFIX}").meta("backend")
    except (BadTable, OSError) as error:
        return str(error)
    return None
