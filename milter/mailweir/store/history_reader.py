"""Answers a scan's questions about the history, without ever making an event loop wait."""

import asyncio
from array import array
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from time import monotonic
from typing import TypeVar

from sqlalchemy import Connection, select

from mailweir.core.history import Contact, Destination, HistoryAway, Marks, WouldWait
from mailweir.store.database import Database, StoreError
from mailweir.store.history_rows import HistoryRows
from mailweir.store.tables.history import destinations

WAIT_SECONDS = 3
RETRY_SECONDS = 1
_RELOAD_SECONDS = 900
_MOST_LOADED = 2_000_000  # keys, of 8 bytes each
_MOST_RECENT = 50_000

Answer = TypeVar("Answer")


class HistoryReader:
    """Nearly all mail goes to known addresses, so a gateway keeps their keys in memory. The rest it looks up."""

    def __init__(self, database: Database, rows: HistoryRows) -> None:
        self._database, self._rows = database, rows
        self._threads = ThreadPoolExecutor(4, "history")
        self._loaded = array("q")
        self._recent: set[int] = set()
        self._reload_at = self._retry_at = 0.0
        self._probe: Future[object] | None = None  # while the database is away

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._database, self._rows)

    def marks(self, texts: Iterable[str]) -> Marks:
        return self._rows.marks(texts)

    def new_among(self, addresses: Collection[str]) -> set[str]:
        if monotonic() > self._reload_at and _is_on_event_loop():
            self._reload_at = monotonic() + _RELOAD_SECONDS
            self._threads.submit(self._read, self._load)
        if not (unseen := {address for address in addresses if not self._is_in_memory(self._rows.key(address))}):
            return unseen
        known = [name for name, destination in self.destinations(unseen).items() if destination.sent]
        if len(self._recent) >= _MOST_RECENT:
            self._recent.clear()
        self._recent.update(map(self._rows.key, known))
        return unseen.difference(known)

    def destinations(self, names: Collection[str]) -> Mapping[str, Destination]:
        return self._ask(lambda connection: self._rows.destinations(connection, names))

    def destinations_like(self, names: Collection[str]) -> Mapping[str, Destination]:
        rows = self._rows
        return self._ask(
            lambda connection: {it.name: it for name in names for it in rows.destinations_like(connection, name)}
        )

    def contacts(self, owner: str, addresses: Collection[str], handles: Collection[str] = ()) -> Mapping[str, Contact]:
        def look_up(connection: Connection) -> dict[str, Contact]:
            found = {it.address: it for it in self._rows.contacts_with(connection, owner, handles)} if handles else {}
            rest = self._rows.contacts(connection, [(owner, address) for address in addresses if address not in found])
            return found | {contact.address: contact for contact in rest.values()}

        return self._ask(look_up)

    def thread(self, mark: int) -> Marks:
        return self._ask(lambda connection: self._rows.threads(connection, [mark]).get(mark, ()))

    def forget(self, address: str) -> None:
        key = self._rows.key(address)
        self._recent.discard(key)
        self._loaded = array("q", filter(key.__ne__, self._loaded))

    def _is_in_memory(self, key: int) -> bool:
        loaded = self._loaded
        place = bisect_left(loaded, key)
        return (place < len(loaded) and loaded[place] == key) or key in self._recent

    def _ask(self, question: Callable[[Connection], Answer]) -> Answer:
        if self._is_away():
            raise HistoryAway("the database does not answer")
        if _is_on_event_loop():
            raise WouldWait
        answer = self._threads.submit(self._read, question)
        try:
            return answer.result(WAIT_SECONDS)
        except (StoreError, TimeoutError) as error:
            answer.cancel()
            self._start_probe()
            raise HistoryAway("the database does not answer") from error

    def _is_away(self) -> bool:
        """Once it has failed, no message waits for the database again until it has answered a question of our own."""
        if (probe := self._probe) and probe.done():
            if not probe.exception():
                self._probe = None
            elif monotonic() > self._retry_at:
                self._start_probe()
        return self._probe is not None

    def _start_probe(self) -> None:
        self._retry_at = monotonic() + RETRY_SECONDS
        self._probe = self._threads.submit(self._read, lambda connection: self._rows.threads(connection, [0]))

    def _read(self, question: Callable[[Connection], Answer]) -> Answer:
        with self._database.read() as connection:
            return question(connection)

    def _load(self, connection: Connection) -> None:
        query = select(destinations.c.key).where(destinations.c.is_written_to).order_by(destinations.c.key)
        self._loaded = array("q", connection.scalars(query.limit(_MOST_LOADED).execution_options(yield_per=10_000)))
        self._recent.clear()


def _is_on_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
