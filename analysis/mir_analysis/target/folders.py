"""Where tables are looked for: in the user's folder, if there is one, then among the shipped.

Guarded by tests/cli/test_options.py.
"""

from pathlib import Path

from mir_analysis.target.records import TargetSpec
from mir_analysis.target.storage import INTRINSICS_FILE, SHIPPED_FOLDER, SUFFIX, BadTable, TableFile
from mir_analysis.target.tables import Target, UnknownTarget, backends, load_target


def find_target(spec: TargetSpec, folder: Path | None) -> Target:
    """Raises `UnknownTarget` if neither place has a table for the triple."""
    for place in dict.fromkeys((folder, None)):
        try:
            return load_target(spec, place)
        except BadTable:
            raise
        except UnknownTarget:
            continue
    names = ", ".join(table_paths(folder))
    raise UnknownTarget(f"there are no tables for the target '{spec.triple}', only for {names}")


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
