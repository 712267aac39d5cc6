"""Writes a user's file, so that a failure loses neither the old text nor another program's save.

A file keeps its mode, its owner and its links. Guarded by tests/cli/test_lost_work.py.
"""

import errno
import os
import shutil
import sys
import tempfile
from pathlib import Path

from mir_analysis.text import Unreadable


class Damaged(Unreadable):
    """The file was partly written and could not be put back. The text says where its copy is."""


def would_overwrite(output: Path, name: str) -> bool:
    """Whether `output` is the named input, a link to it, or for `-` standard input's file."""
    if name == "-" and sys.stdin is None:
        return False
    try:
        given = os.fstat(sys.stdin.fileno()) if name == "-" else Path(name).stat()
        return output.is_file() and os.path.samestat(given, output.stat())
    except OSError:
        return False


def write_output(path: Path, text: str) -> None:
    """As `create_or_save`, but raises `Unreadable` with a message that names the file."""
    try:
        create_or_save(path, text)
    except OSError as error:
        raise Unreadable(f"cannot write {path}: {error.strerror}") from None


def create_or_save(path: Path, text: str) -> None:
    if not path.exists():
        _create(path.resolve(), text.encode())
    elif path.is_file() and path.parent not in (Path("/dev"), Path("/dev/fd")):
        save(path, text)
    else:
        path.write_bytes(text.encode())


def save(path: Path, text: str, *, expected: str | None = None) -> None:
    """Refuses a file that no longer holds `expected`. An OSError leaves the file whole."""
    path = path.resolve()
    if not path.is_file():
        raise OSError(errno.EINVAL, "not a regular file")
    # Renaming over a file would succeed even if it is read-only.
    path.open("r+b").close()
    if path.stat().st_nlink > 1:
        _overwrite(path, text.encode(), expected)
        return
    try:
        _replace(path, text.encode(), expected)
    except PermissionError:
        # We may write the file, but may not add one to its folder or give one to its owner.
        _overwrite(path, text.encode(), expected)


def _create(path: Path, data: bytes) -> None:
    path.touch(exist_ok=False)
    try:
        _write(path, data)
    except BaseException:
        path.unlink()
        raise


def _replace(path: Path, data: bytes, expected: str | None) -> None:
    """Saves in one step, by renaming a new file over the old one."""
    new, old = _empty_file(path.parent), path.stat()
    try:
        if (new.stat().st_uid, new.stat().st_gid) != (old.st_uid, old.st_gid):
            os.chown(new, old.st_uid, old.st_gid)
        # On Linux this also copies the access control list. The write then renews the time.
        shutil.copystat(path, new)
        _write(new, data)
        _check_unchanged(path, expected)
        new.replace(path)
    finally:
        new.unlink(missing_ok=True)


def _overwrite(path: Path, data: bytes, expected: str | None) -> None:
    """Saves in place, and keeps a copy of the old text on disk until the new text is there."""
    old, copy = path.read_bytes(), _empty_file(None)
    is_whole = True
    try:
        _write(copy, old)
        _check_unchanged(path, expected)
        is_whole = False
        try:
            _write(path, data)
        except BaseException:
            _write(path, old)
            is_whole = True
            raise
        is_whole = True
    except OSError as error:
        if is_whole:
            raise
        raise Damaged(f"{error.strerror}; the old text of {path} is in {copy}") from error
    finally:
        if is_whole:
            copy.unlink()


def _check_unchanged(path: Path, expected: str | None) -> None:
    if expected is not None and path.read_bytes() != expected.encode():
        raise OSError(errno.EBUSY, "it was saved by another program meanwhile; run again")


def _empty_file(folder: Path | None) -> Path:
    handle, name = tempfile.mkstemp(dir=folder, prefix=".mir-ls-")
    os.close(handle)
    return Path(name)


def _write(path: Path, data: bytes) -> None:
    # Truncating first would give up the space that the old text needs if it must be put back.
    with path.open("r+b") as file:
        file.write(data)
        file.truncate()
        os.fsync(file.fileno())
