"""Which release of LLVM a file is for.

The user's choice comes first, then the user's tables, then evidence in the file, then the llc that
the user named. A file that shows nothing against the default release is for that one.

Guarded by tests/releases/test_choice.py.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mir_analysis.caching import cached_on_argument
from mir_analysis.ir.header import Header
from mir_analysis.releases import (
    ALL,
    DEFAULT,
    MAIN,
    NO_CHOICE,
    OLDEST,
    ReleaseChoice,
    Releases,
    keys,
)
from mir_analysis.releases.syntax import syntax_evidence
from mir_analysis.releases.triples import releases_with
from mir_analysis.syntax.yaml_nodes import YamlKind

_FROM_LLC = "your llc"
#: One use of another release's syntax is as likely a slip, and is reported as one.
_LEAST_USES = 2


class Evidence(NamedTuple):
    """Something in the file, as it is written, and the releases that load it."""

    text: str
    releases: Releases


def choose_release(
    triples: Iterable[str],
    headers: Sequence[Header],
    in_bodies: Iterable[Evidence],
    llc_release: int | None,
) -> ReleaseChoice:
    """For a file whose release neither the user nor the user's tables give."""
    # A compiler gives thousands of functions the same keys.
    headers = list({_signs(header): header for header in headers}.values())
    printed = next(filter(_is_printed, headers), None)
    found = (*_in_triples(triples), *_in_headers(headers), *in_bodies)
    evidence = list(dict.fromkeys(found))
    if not (printed and _has_keys_of(printed, keys.TOLERATED)):
        evidence = [each for each in evidence if each.releases.last != keys.TOLERATED]
    candidates = _least_contradicted(evidence, llc_release)
    if llc_release in candidates:
        return ReleaseChoice(llc_release, _FROM_LLC)
    if DEFAULT in candidates:
        return NO_CHOICE
    printers = [each for each in candidates if printed and _has_keys_of(printed, each)]
    release = max(printers or candidates)
    text, releases = next(
        each for each in evidence if release in each.releases and DEFAULT not in each.releases
    )
    return ReleaseChoice(release, f"`{text}` is in {releases}")


def body_evidence(lines: Iterable[str]) -> tuple[Evidence, ...]:
    """The first example of each range of releases whose syntax these lines of bodies use."""
    uses: Counter[Releases] = Counter()
    first: dict[Releases, str] = {}
    for text, releases in syntax_evidence("\n".join(line.partition(";")[0] for line in lines)):
        uses[releases] += 1
        first.setdefault(releases, text)
    return tuple(Evidence(first[each], each) for each in first if uses[each] >= _LEAST_USES)


def _in_triples(triples: Iterable[str]) -> Iterator[Evidence]:
    for triple in triples:
        if (releases := releases_with(triple)) != ALL:
            yield Evidence(triple.partition("-")[0], releases)


def _in_headers(headers: Iterable[Header]) -> Iterator[Evidence]:
    for header in headers:
        for path in header.dated_keys:
            yield Evidence(path.rpartition(".")[2], keys.KEYS[path])
        for key in _single_points(header):
            yield Evidence(f"{key}: ''", keys.SINGLE_POINTS)


@cached_on_argument
def _signs(header: Header) -> str:
    """Equal for headers that show the same of their release."""
    return repr((_is_printed(header), *header.dated_keys, _single_points(header)))


def _single_points(header: Header) -> list[str]:
    return [key for key in keys.POINT_KEYS if header.frame_info.get(key).kind is YamlKind.SCALAR]


def _least_contradicted(evidence: Sequence[Evidence], llc_release: int | None) -> list[int]:
    """In a sound file, the releases that load all of it."""
    against = {
        release: sum(release not in each.releases for each in evidence)
        for release in (*range(OLDEST, MAIN + 1), llc_release or DEFAULT)
    }
    fewest = min(against.values())
    return [release for release, count in against.items() if count == fewest]


def _is_printed(header: Header) -> bool:
    return all(header.flag(key) is not None for key in keys.SIGNS_OF_PRINTING)


def _has_keys_of(printed: Header, release: int) -> bool:
    due = (path for path, releases in keys.ALWAYS_PRINTED.items() if release in releases)
    return all(path in printed.dated_keys for path in due)
