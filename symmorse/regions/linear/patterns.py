"""Sign patterns packed into words, and hashes of them whose collisions are always noticed."""

from collections.abc import Iterator
from functools import lru_cache
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from symmorse.enclosure.rounding import Indices, Mask

Words = NDArray[np.uint32]
Keys = NDArray[np.uint64]

WORD = 32
_POSITION_BITS = 18


def words_for(bits: int) -> int:
    return -(-bits // WORD)


def pack(flags: Mask) -> Words:
    """A row of words for each row of flags; flag i is bit i % 32 of word i // 32."""
    rows, bits = flags.shape
    padded = np.zeros((rows, WORD * words_for(bits)), dtype=bool)
    padded[:, :bits] = flags
    return np.packbits(padded, bitorder="little").view("<u4").reshape(rows, words_for(bits))


def unpack(patterns: Words) -> Mask:
    octets = np.ascontiguousarray(patterns).view(np.uint8)
    return np.unpackbits(octets, axis=1, bitorder="little").view(bool)


def has_bit(patterns: Words, rows: Indices, bits: NDArray[Any]) -> Mask:
    words = patterns.take(rows * patterns.shape[1] + (bits >> 5))
    found: Mask = (words >> (bits & 31).astype(np.uint32) & 1).astype(bool)
    return found


def set_bits(patterns: Words, rows: Indices, bits: NDArray[Any]) -> None:
    """Set one bit in each of the given rows, which must be distinct."""
    patterns[rows, bits >> 5] |= np.uint32(1) << (bits & 31).astype(np.uint32)


class Hash(NamedTuple):
    """An additive hash of a face: of the constraints that are positive and zero on it."""

    of_word: Keys
    of_zero: Keys
    of_leaving: Keys
    """What is added when a zero constraint turns negative (column 0) or positive (column 1)."""


@lru_cache(maxsize=64)
def _hash(words: int, seed: int) -> Hash:
    numbers = np.frombuffer(Random(seed).randbytes(8 * words * (WORD + 1)), dtype=np.uint64)
    of_word, of_zero = numbers[:words], numbers[words:]
    of_bit = (of_word[:, None] << np.arange(WORD, dtype=np.uint64)).ravel()
    return Hash(of_word, of_zero, np.stack([-of_zero, of_bit - of_zero], axis=1))


def hashes(words: int) -> Iterator[Hash]:
    """Independent hashes, to try in turn until one has no collision."""
    for seed in range(16):
        yield _hash(words, seed)
    raise AssertionError("every hash collides, so the subdivision is inconsistent")


def _sort(keys: Keys) -> tuple[Keys, Indices]:
    """Sorted hashes and their positions. A few keys can spare their low bits for the position."""
    if len(keys) >= 2**_POSITION_BITS:
        order = keys.argsort()
        return keys[order], order
    shift, positions = np.uint64(_POSITION_BITS), np.arange(len(keys), dtype=np.uint64)
    tagged = keys >> shift << shift | positions
    tagged.sort()  # three times faster than argsort
    return tagged >> shift, (tagged & (2**_POSITION_BITS - 1)).view(np.intp)


def number_patterns(patterns: Words) -> tuple[Indices, int]:
    """Number the rows so that two agree exactly when they are equal; also how many differ."""
    attempts = hashes(patterns.shape[1])
    while True:
        keys, order = _sort(patterns @ next(attempts).of_word)
        repeated = keys[1:] == keys[:-1]
        later = repeated.nonzero()[0]
        if np.array_equal(patterns.take(order[later], 0), patterns.take(order[later + 1], 0)):
            numbers = np.zeros(len(keys), dtype=np.intp)
            numbers[order[1:]] = np.cumsum(~repeated)
            return numbers, len(keys) - len(later)


def pair_faces(patterns: Words, zeros: NDArray[Any], sides: Mask) -> tuple[Indices, Indices]:
    """Pair the edges that lie in the same 2-face: their rows, and the slots that they leave.

    An edge has a pattern and a row of zero constraints; leaving one of these to an existing side
    gives a 2-face. A cut crosses each 2-face in two edges or none, so every key occurs exactly
    twice unless two faces collide.
    """
    slots, zeros = zeros.shape[1], zeros.astype(np.intp)
    faces = sides.take(zeros, 0).ravel().nonzero()[0]
    attempts = hashes(patterns.shape[1])
    while True:
        of_word, of_zero, of_leaving = next(attempts)
        edge_keys = patterns @ of_word + np.add.reduce(of_zero.take(zeros.T))
        keys = of_leaving.take(zeros, 0).reshape(len(zeros), -1)
        keys += edge_keys[:, None]
        keys, order = _sort(keys.take(faces))
        if 2 * np.count_nonzero(keys[1:] == keys[:-1]) == len(keys):
            paired = faces.take(order).reshape(-1, 2) >> 1
            rows = paired // slots
            return rows, paired - rows * slots
