"""Finds thousands of fixed strings in one pass."""

import threading
from collections.abc import Sequence
from typing import Any

import hyperscan

Occurrence = tuple[int, int, int]  # its start, its size as a negative number, and the literal's index


class Literals:
    """Threads may share one. An Aho-Corasick automaton takes several times as long, mostly in cache misses."""

    def __init__(self, literals: Sequence[bytes], *, only_first: bool = False) -> None:
        self._sizes = list(map(len, literals))
        self._database = hyperscan.Database()
        flags = hyperscan.HS_FLAG_SINGLEMATCH * only_first
        self._database.compile(literals, ids=range(len(literals)), flags=flags, literal=True)
        self._of_thread = _Workspace(self._database)

    def find(self, data: bytes) -> list[Occurrence]:
        """Every occurrence or each one's first, overlapping ones too. Of two at one place, the longer comes first."""
        found: list[Occurrence] = []
        self._database.scan(data, self._note, 0, found, self._of_thread.scratch)
        found.sort()
        return found

    def _note(self, index: int, _start: int, end: int, _flags: int, found: Any) -> None:
        size = self._sizes[index]
        found.append((end - size, -size, index))


class _Workspace(threading.local):
    def __init__(self, database: hyperscan.Database) -> None:
        self.scratch = database.scratch.clone()
