"""A user's file as text."""

from pathlib import Path

from mir_analysis import limits
from mir_analysis.text import Unreadable


def read_file(path: Path) -> str:
    try:
        if path.exists() and not path.is_file():
            raise Unreadable("not a regular file")
        # UTF-8 takes at least a byte for each character.
        _check_size(path.stat().st_size)
        return decoded(path.read_bytes())
    except (OSError, ValueError) as error:
        raise Unreadable(reason(error)) from None


def decoded(data: bytes) -> str:
    _check_size(len(data))
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Unreadable(f"line {line} is not UTF-8; save the file as UTF-8") from None


def reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)


def _check_size(size: int) -> None:
    if size > limits.FILE_CHARACTERS:
        raise Unreadable(f"mir-ls reads files of up to {limits.FILE_CHARACTERS // 1024**2} MB")


def is_llvm_ir(name: str, text: str) -> bool:
    """By the file's name, or for standard input by a `define` that is not indented as in MIR."""
    return name.lower().endswith(".ll") or (name == "-" and "\ndefine " in f"\n{text}")
