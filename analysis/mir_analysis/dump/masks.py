"""Names the register mask that a dump prints as a list of registers, often cut short."""

import re
from itertools import islice

from mir_analysis.limits import LINE_CHARACTERS
from mir_analysis.target.caches import target_cache
from mir_analysis.target.tables import Target

_REGISTER = re.compile(r"\$(\w++)")
_MORE = re.compile(r" and ([0-9]{1,9}) more")
_LISTED_MASK = re.compile(r"<regmask[^<>]*+>|CustomRegMask\([^()]*+\)")
_TUPLE = re.compile(r"[ ,]\$([a-z]++)[0-9]++_\1[0-9]\w*+")


@target_cache(maxsize=64)
def mask_spelling(printed: str, target: Target | None) -> str:
    """A mask that the target does not have preserves just the registers that are listed."""
    names = _REGISTER.findall(printed)
    more = _MORE.search(printed)
    count = len(names) + int(more[1] if more else 0)
    for name in target.names("register_mask") if target else ():
        mask = target.register_mask(name) if target else None
        if mask and len(mask.preserved) == count:
            first = [register.name for register in islice(mask.preserved, len(names))]
            if first == names:
                return name
    return f"CustomRegMask({','.join(f'${name}' for name in names)})"


def with_short_masks(line: str) -> str:
    """Drops the register tuples from a mask that makes its line too long to read.

    A call's mask is that long once llc knows how few registers the callee uses. The registers that
    make up the tuples stay in the mask.
    """
    if len(line) <= LINE_CHARACTERS:
        return line
    return _LISTED_MASK.sub(lambda mask: _TUPLE.sub("", mask[0]), line)
