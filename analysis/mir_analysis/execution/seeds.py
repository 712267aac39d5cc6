"""Made-up inputs. Each depends only on the seed and on its own name or address.

So two versions of a function get the same inputs, in whatever order they ask for them.
"""

from collections.abc import Sequence
from zlib import crc32

import numpy as np

from mir_analysis.execution.values import Array, ones


def seeded_words(seed: int, name: str, positions: Array, values: Sequence[int] = ()) -> Array:
    """A 32-bit word for each position, such as a lane or an address: one of `values`, if any."""
    start = np.uint64((seed << 32 | crc32(name.encode())) * 0xD1342543DE82EF95 & ones(64))
    # SplitMix64, which needs no state from one position to the next.
    mixed = positions.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + start
    mixed = (mixed ^ mixed >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> 27) * np.uint64(0x94D049BB133111EB)
    words: Array = (mixed >> 32).astype(np.uint32)
    return np.array(values, np.uint32)[words % len(values)] if values else words


def seeded_bytes(seed: int, name: str, addresses: Array, values: Sequence[int] = ()) -> Array:
    addresses = addresses.astype(np.uint64)
    shifts = (addresses & 3).astype(np.uint32) * 8
    octets: Array = (seeded_words(seed, name, addresses >> 2, values) >> shifts).astype(np.uint8)
    return octets
