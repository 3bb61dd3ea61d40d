"""The history's entries as rows: their keys, their sealed form, and the queries that fetch them."""

import struct
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache

from sqlalchemy import Connection, Table, select

from mailweir.core.history import Contact, Destination, Marks
from mailweir.predict.recipients.gist import handles_of
from mailweir.predict.recipients.likeness import MOST_WITH_A_KEY, keys_near, keys_of
from mailweir.store import history_sql as sql
from mailweir.store.fingerprints import Fingerprinter
from mailweir.store.keys import Keyring
from mailweir.store.tables.history import contacts, destinations, threads

TABLES = (destinations, contacts, threads)
Pair = tuple[str, str]  # an owner, and the address of a contact

_MOST_CONTACTS = 300  # for one message, the latest of those whose handles fit
_HANDLE_BITS = 62
_REMEMBERED_HASHES = 30_000
# After the numbers come the lengths of the lists of marks, then the marks, a label, and the address.
_CONTACT = struct.Struct("<IIIddfff?HHHHH")
_DESTINATION = struct.Struct("<IId?H")
_END_OF_TEXT = b"\xff"  # which UTF-8 never has. A contact may go on with `sent_as` and `manners`.

_BY_HANDLE = (
    f"SELECT key, sealed FROM {contacts.name} WHERE owner = ? AND handles & ? != 0 "
    f"ORDER BY day DESC LIMIT {_MOST_CONTACTS}"
)
_NEAR = " UNION ALL ".join(
    f"SELECT * FROM (SELECT key, sealed FROM {destinations.name} WHERE {column} = ? AND is_written_to "
    f"LIMIT {MOST_WITH_A_KEY}) AS near"
    for column in [*["head", "tail"] * 3, "looks", "key"]
)


class HistoryRows:
    def __init__(self, keys: Keyring) -> None:
        self._keys = keys
        self.key = lru_cache(_REMEMBERED_HASHES)(lambda text: self._hash(text))
        self._mark = lru_cache(_REMEMBERED_HASHES)(lambda text: self._hash(f"mark {text}") & 0xFFFFFFFF)

    @cached_property
    def _hash(self) -> Fingerprinter:
        """Not before it is needed: a gateway may start before its database, which has the keys."""
        return Fingerprinter(self._keys.hasher("history").digest())

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._keys,)

    def marks(self, texts: Iterable[str]) -> Marks:
        return tuple(map(self._mark, texts))

    def destinations(self, connection: Connection, names: Iterable[str]) -> dict[str, Destination]:
        found = map(_destination, self._by_key(connection, destinations, list(map(self.key, names))).values())
        return {destination.name: destination for destination in found}

    def all_destinations(self, connection: Connection) -> Iterator[Destination]:
        query = select(destinations.c.key, destinations.c.sealed).execution_options(yield_per=2000)
        return (_destination(self.unseal(destinations, key, sealed)) for key, sealed in connection.execute(query))

    def destinations_like(self, connection: Connection, name: str) -> list[Destination]:
        rows = sql.rows_of(connection, _NEAR, tuple(map(self._hash, [*keys_near(name), name])))
        return list(map(_destination, self._opened(destinations, rows).values()))

    def contacts(self, connection: Connection, pairs: Iterable[Pair]) -> dict[Pair, Contact]:
        wanted = {self._pair_key(pair): pair for pair in pairs}
        return {wanted[key]: _contact(data) for key, data in self._by_key(connection, contacts, list(wanted)).items()}

    def contacts_with(self, connection: Connection, owner: str, handles: Iterable[str]) -> list[Contact]:
        rows = sql.rows_of(connection, _BY_HANDLE, (self.key(owner), self._bits(handles)))
        return list(map(_contact, self._opened(contacts, rows).values()))

    def threads(self, connection: Connection, marks: Collection[int]) -> dict[int, Marks]:
        return {key: _marks(data) for key, data in self._by_key(connection, threads, list(marks)).items()}

    def write_destinations(
        self, connection: Connection, changed: Iterable[Destination], known: Collection[str]
    ) -> None:
        old: list[sql.Row] = []
        new: list[sql.Row] = []
        for it in changed:
            row = (*self._row(destinations, self.key(it.name), _packed_destination(it)), it.sent > 0)
            if it.name in known:
                old.append(row)
            else:
                new.append((*row, *map(self._hash, keys_of(it.name))))
        sql.renew(connection, destinations, "sealed, is_written_to", old)
        sql.insert(connection, destinations, "sealed, is_written_to, head, tail, looks", new)

    def write_contacts(
        self, connection: Connection, changed: Mapping[Pair, Contact], names: Mapping[Pair, str]
    ) -> None:
        """`names` has those that are stored, each with the name that its handles were made of."""
        old: list[sql.Row] = []
        renamed: list[sql.Row] = []
        new: list[sql.Row] = []
        for pair, contact in changed.items():
            row = self._row(contacts, self._pair_key(pair), _packed_contact(contact))
            if names.get(pair) == contact.name:
                old.append(row)
                continue
            handles = self._bits(handles_of(contact.address, contact.name))
            if pair in names:
                renamed.append((*row, handles))
            else:
                new.append((*row, handles, *map(self.key, pair)))
        sql.renew(connection, contacts, "sealed", old)
        sql.renew(connection, contacts, "sealed, handles", renamed)
        sql.insert(connection, contacts, "sealed, handles, owner, address", new)

    def write_threads(self, connection: Connection, changed: Mapping[int, Marks], known: Collection[int]) -> None:
        rows = [self._row(threads, mark, _packed_marks(members)) for mark, members in changed.items()]
        sql.renew(connection, threads, "sealed", [row for row in rows if row[0] in known])
        sql.insert(connection, threads, "sealed", [row for row in rows if row[0] not in known])

    def seal(self, table: Table, key: int, plain: bytes) -> bytes:
        return self._keys.seal(plain, f"{table.name} {key}")

    def unseal(self, table: Table, key: int, sealed: bytes) -> bytes:
        return self._keys.unseal(sealed, f"{table.name} {key}")

    def without(self, table: Table, mark: int, plain: bytes) -> bytes:
        """A thread or a contact, with no trace of the address that has this mark."""
        if table is threads:
            return _packed_marks(tuple(member for member in _marks(plain) if member != mark))
        contact = _contact(plain)
        contact.companions = tuple(companion for companion in contact.companions if companion != mark)
        return _packed_contact(contact)

    def _pair_key(self, pair: Pair) -> int:
        return self._hash("\n".join(pair))

    def _row(self, table: Table, key: int, plain: bytes) -> sql.Row:
        return key, self.seal(table, key, plain)

    def _by_key(self, connection: Connection, table: Table, keys: list[int]) -> dict[int, bytes]:
        return self._opened(table, sql.sealed_by_key(connection, table, keys))

    def _opened(self, table: Table, rows: Iterable[tuple[int, bytes]]) -> dict[int, bytes]:
        return {key: self.unseal(table, key, sealed) for key, sealed in rows}

    def _bits(self, handles: Iterable[str]) -> int:
        return sum({1 << mark % _HANDLE_BITS for mark in self.marks(handles)})


def _packed_marks(marks: Marks) -> bytes:
    return struct.pack(f"<{len(marks)}I", *marks)


def _marks(data: bytes) -> Marks:
    return struct.unpack(f"<{len(data) // 4}I", data)


def _packed_texts(label: str, name: str) -> bytes:
    return f"{' '.join(label.split())}\n{name}".encode(errors="surrogatepass")


def _packed_contact(it: Contact) -> bytes:
    lists = (it.words, it.greetings, it.threads, it.companions, it.groups)
    counts, habits = (it.sent, it.sent_alone, it.received), (it.pace, it.seldom, it.misgreeted)
    numbers = _CONTACT.pack(*counts, it.sent_at, it.received_at, *habits, it.is_confirmed, *map(len, lists))
    marks, texts = _packed_marks(sum(lists, ())), _packed_texts(it.name, it.address)
    return b"".join((numbers, marks, texts, _END_OF_TEXT, it.sent_as.to_bytes(4), it.manners))


def _contact(data: bytes) -> Contact:
    *numbers, words, greetings, subjects, companions, groups = _CONTACT.unpack_from(data)
    rest = _CONTACT.size + 4 * (words + greetings + subjects + companions + groups)
    texts, _, more = data[rest:].partition(_END_OF_TEXT)
    name, _, address = texts.decode(errors="surrogatepass").partition("\n")
    contact, marks = Contact(address, name, *numbers), _marks(data[_CONTACT.size : rest])
    contact.sent_as, contact.manners = int.from_bytes(more[:4]), more[4:]
    if marks:
        contact.words, marks = marks[:words], marks[words:]
        contact.greetings, marks = marks[:greetings], marks[greetings:]
        contact.threads, marks = marks[:subjects], marks[subjects:]
        contact.companions, contact.groups = marks[:companions], marks[companions:]
    return contact


def _packed_destination(it: Destination) -> bytes:
    numbers = _DESTINATION.pack(it.sent, it.received, it.last_at, it.is_confirmed, len(it.crowds))
    return numbers + _packed_marks(it.crowds) + _packed_texts(" ".join(it.topics), it.name)


def _destination(data: bytes) -> Destination:
    sent, received, last_at, is_confirmed, crowds = _DESTINATION.unpack_from(data)
    rest = _DESTINATION.size + 4 * crowds
    topics, _, name = data[rest:].decode(errors="surrogatepass").partition("\n")
    marks = _marks(data[_DESTINATION.size : rest]) if crowds else ()
    return Destination(name, sent, received, last_at, is_confirmed, tuple(topics.split()), marks)
