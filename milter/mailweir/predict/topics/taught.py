"""A topic that a site has taught from its own examples: a weight for each hashed word."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from mailweir.predict.topics.model import hashes_of, probability, rows_of

_BLOCK = 4000  # characters that are judged together
_FEWEST_WORDS = 30  # a shorter text counts as this long, so that one word does not decide
_STEM = re.compile(r"([^\W\d_]{2,7})[^\W\d_]*")
_ENTRY = np.dtype([("hash", "<u4"), ("weight", "<f4")])


class Block(NamedTuple):
    start: int
    end: int
    hashes: NDArray[np.uint32]  # of its different words

    @property
    def share(self) -> float:
        """What each word counts for."""
        return float(max(len(self.hashes), _FEWEST_WORDS) ** -0.5)


def word_hashes(text: str) -> NDArray[np.uint32]:
    return hashes_of([stem.encode() for stem in set(_STEM.findall(normalize("NFC", text).casefold()))])


def blocks(text: str) -> Iterator[Block]:
    """Of equal length, so that no short remainder is judged by itself."""
    size = -(-len(text) // (len(text) // _BLOCK + 1))
    for start in range(0, len(text), size or 1):
        yield Block(start, min(start + size, len(text)), word_hashes(text[start : start + size]))


class TaughtTopic(NamedTuple):
    hashes: NDArray[np.uint32]  # sorted
    weights: NDArray[np.float32]
    intercept: float

    def score(self, block: Block) -> float:
        return probability(self.intercept + block.share * self.weights[rows_of(self.hashes, block.hashes)].sum())

    def to_bytes(self) -> bytes:
        """Pairs of a hash and its weight. The first holds the intercept."""
        return np.array([(0, self.intercept), *zip(self.hashes, self.weights, strict=True)], _ENTRY).tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "TaughtTopic":
        entries = np.frombuffer(data, _ENTRY)
        return cls(entries["hash"][1:].copy(), entries["weight"][1:].copy(), float(entries["weight"][0]))
