"""Triples that only some releases know."""

import re

from mir_analysis.releases import ALL, Releases, since

#: `amdgpu9.42-amd-amdhsa` is for the backend amdgcn, and names the CPU gfx942.
_AMDGPU_RELEASES = since(23)
_AMDGPU = re.compile(r"amdgpu(?:([0-9]{1,2})(?:\.([0-9][0-9a-f]?))?)?(?=-|$)")
#: A generation with no minor version means its generic CPU, but these have none.
_FIRST_CPUS = {"6": "gfx600", "7": "gfx700", "8": "gfx801"}


def releases_with(triple: str) -> Releases:
    return _AMDGPU_RELEASES if _AMDGPU.match(triple) else ALL


def older_spelling(triple: str) -> str:
    """The triple as every release spells it, which leaves out the CPU."""
    return "amdgcn" + triple[match.end() :] if (match := _AMDGPU.match(triple)) else triple


def implied_cpu(triple: str) -> str | None:
    match = _AMDGPU.match(triple)
    if match is None or match[1] is None:
        return None
    major, minor = match.groups()
    if minor is None:
        return _FIRST_CPUS.get(major, f"gfx{major}-generic")
    return f"gfx{major}{minor}" if len(minor) == 2 else f"gfx{major}-{minor}-generic"
