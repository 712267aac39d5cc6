"""The passes of llc whose command-line names differ between releases.

llc itself is asked for its names where it can be (mir_ls/llvm/pipeline.py). These tables say which
names mean one pass, and which of them to try on an llc that does not answer.
"""

from collections.abc import Iterable

from mir_analysis.releases import Releases, since, until

#: The names of one pass, each with the releases that have it.
RENAMED: tuple[dict[str, Releases], ...] = (
    {"simple-register-coalescing": until(16), "register-coalescer": since(17)},
    {"prologepilog": until(22), "prolog-epilog": since(23)},
)

#: The passes that give generic registers their banks. One llc may know them all and run only some:
#: AMDGPU runs the second in LLVM 17 to 19, the first in 16 and 20 to 22, and the last two on main.
BANK_SELECTION = ("regbankselect", "amdgpu-regbankselect", "amdgpu-regbanklegalize")


def name_among(name: str, known: Iterable[str]) -> str | None:
    """What the pass is called in a list of names.

    LLVM is adding hyphens to its older names, to match the new pass manager's. So names that
    differ only in hyphens are one pass, whether or not `RENAMED` has them.
    """
    wanted = {_without_hyphens(other) for other in _names_of(name) or [name]}
    found = [other for other in known if _without_hyphens(other) in wanted]
    return name if name in found else next(iter(found), None)


def name_in_release(name: str, release: int) -> str:
    return next((other for other, having in _names_of(name).items() if release in having), name)


def _names_of(name: str) -> dict[str, Releases]:
    return next((names for names in RENAMED if name in names), {})


def _without_hyphens(name: str) -> str:
    return name.replace("-", "")
