"""Keeps the history of who writes to whom."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, delete, or_, select, true

from mailweir.core.addresses import domain_of, mailbox_of
from mailweir.core.history import Contact, Destination, History, Lesson, Marks
from mailweir.predict.recipients import learning
from mailweir.store import history_sql
from mailweir.store.database import Database, StoreError
from mailweir.store.history_reader import HistoryReader
from mailweir.store.history_rows import TABLES, HistoryRows
from mailweir.store.history_sql import DAY
from mailweir.store.keys import Keyring
from mailweir.store.personal import Traces
from mailweir.store.tables.history import contacts, destinations, threads

BATCH = 200  # lessons in one transaction, for which holds may have to wait
THREAD_DAYS = 90
_ROWS_AT_ONCE = 2000
_WRITER_LOCK = 0x686973746F7279  # "history"


class HistoryStore:
    title = "Mail history"

    def __init__(self, database: Database, keys: Keyring) -> None:
        self._database = database
        self._rows = HistoryRows(keys)
        self._reader = HistoryReader(database, self._rows)

    def reader(self) -> History:
        return self._reader

    def learn(self, lessons: Sequence[Lesson]) -> None:
        """All of them or none."""
        rows, batch = self._rows, _Batch(self._rows.marks)
        changed = [learning.rows_changed_by(lesson) for lesson in lessons]
        with self._writing() as connection:
            known = rows.destinations(connection, {it for names, _ in changed for it in names})
            batch.destinations = dict(known)
            batch.contacts = rows.contacts(connection, {it for _, pairs in changed for it in pairs})
            names = {pair: contact.name for pair, contact in batch.contacts.items()}
            for lesson in learning.without_outdated_text(lessons):
                learning.learn(lesson, batch)
            earlier = rows.threads(connection, batch.threads)
            for mark, members in earlier.items():
                batch.threads[mark] = learning.thread_members(batch.threads[mark], members)
            rows.write_destinations(connection, batch.destinations.values(), known)
            rows.write_contacts(connection, batch.contacts, names)
            rows.write_threads(connection, batch.threads, earlier)

    def learn_released(self, kept: Sequence[Any] | None, recipients: Sequence[str]) -> None:
        """`kept` is the lesson as a hold stores it. The mail has gone by now, so a fault must not undo the release."""
        if kept and recipients:
            with suppress(StoreError):
                self.learn([Lesson(*kept).only(recipients)._replace(is_released=True)])

    def about_person(self, traces: Traces) -> list[str]:
        return [
            f"{found.name}: messages to it {found.sent}, from it {found.received}, the last on "
            f"{datetime.fromtimestamp(found.last_at, UTC):%Y-%m-%d}; with whom it corresponds, and hashes of the words."
            + (f" It has had mail with the topics {', '.join(found.topics)}." if found.topics else "")
            for found in self._addresses_of(traces)
        ]

    def erase_person(self, traces: Traces) -> int:
        return sum(self.forget(found.name) for found in self._addresses_of(traces))

    def _addresses_of(self, traces: Traces) -> list[Destination]:
        with self._database.read() as connection:
            known = self._rows.all_destinations(connection)
            return [found for found in known if not found.name.startswith("@") and traces.has_address(found.name)]

    def forget(self, address: str) -> int:
        """Erase an address, as a correspondent and as a sender, and count the entries that were about it."""
        address = mailbox_of(address)
        key, domain, (mark,) = self._rows.key(address), f"@{domain_of(address)}", self._rows.marks([address])
        # Whoever got a message together with the address has its mark too, and need never have written to it.
        # These go first, so that an erasure that is cut off still finds the address.
        for table in (contacts, threads):
            self._rewrite(table, partial(self._rows.without, table, mark), mark.to_bytes(4, "little"))
        with self._writing() as connection:
            known = self._rows.destinations(connection, [address, domain])
            counts = {(entry.sent, entry.received) for entry in known.values()}
            # A domain that only this address has used may be the person's own.
            names = list(known) if len(known) == 2 and len(counts) == 1 else [address]
            erasures = (
                delete(destinations).where(destinations.c.key.in_(list(map(self._rows.key, names)))),
                delete(contacts).where(or_(contacts.c.owner == key, contacts.c.address == key)),
            )
            erased = sum(connection.execute(erasure).rowcount for erasure in erasures)
        self._reader.forget(address)
        return erased

    def prune(self, before: float) -> int:
        """Remove some of what has learnt nothing since `before`, and count it."""
        done = 0
        for table in TABLES:
            limit = max(before, time.time() - THREAD_DAYS * DAY) if table is threads else before
            old = select(table.c.key).where(table.c.day < int(limit // DAY)).limit(_ROWS_AT_ONCE)
            with self._database.read() as connection:
                if not connection.scalar(select(old.exists())):
                    continue
            with self._writing() as connection:
                done += connection.execute(delete(table).where(table.c.key.in_(old))).rowcount
        return done

    def reseal(self) -> None:
        for table in TABLES:
            self._rewrite(table, lambda plain: plain)

    def _rewrite(self, table: Table, change: Callable[[bytes], bytes], holding: bytes = b"") -> None:
        """Seal the changed form of each row that holds these bytes, in short transactions."""
        rest: ColumnElement[bool] = true()
        while True:
            with self._writing() as connection:
                page = select(table.c.key, table.c.sealed).where(rest).order_by(table.c.key).limit(_ROWS_AT_ONCE)
                opened = {key: self._rows.unseal(table, key, sealed) for key, sealed in connection.execute(page)}
                rows = [(key, self._rows.seal(table, key, change(it))) for key, it in opened.items() if holding in it]
                history_sql.update(connection, table, "sealed", rows)
            if not opened:
                return
            rest = table.c.key > max(opened)

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        """Rows are read, changed and written back, so gateways take turns."""
        with self._database.write() as connection:
            if not self._database.is_sqlite:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITER_LOCK})")
            yield connection


class _Batch:
    """The rows that some lessons change."""

    def __init__(self, marks: Callable[[Iterable[str]], Marks]) -> None:
        self._marks = marks
        self.destinations: dict[str, Destination] = {}
        self.contacts: dict[tuple[str, str], Contact] = {}
        self.threads: dict[int, Marks] = {}

    def marks(self, texts: Iterable[str]) -> Marks:
        return self._marks(texts)

    def destination(self, name: str) -> Destination:
        return self.destinations.get(name) or self.destinations.setdefault(name, Destination(name))

    def contact(self, owner: str, address: str) -> Contact:
        return self.contacts.get((owner, address)) or self.contacts.setdefault((owner, address), Contact(address))

    def join_thread(self, mark: int, members: Marks) -> None:
        self.threads[mark] = learning.thread_members(members, self.threads.get(mark, ()))
