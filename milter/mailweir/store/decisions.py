"""The log: a row for each message. A mail worker stores many records at once, and another process files them."""

import json
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, exists, select, update

from mailweir.store import events, notices, tallies, terms
from mailweir.store.columns import KeyedHash
from mailweir.store.database import Database
from mailweir.store.events import MICROSECONDS, Event, Kind
from mailweir.store.keys import Keyring
from mailweir.store.ledger import Ledger, Transfer
from mailweir.store.samples import Sample, Samples
from mailweir.store.scope import Scope, within
from mailweir.store.tables.base import insert_into
from mailweir.store.tables.mail import decision_batches, decision_terms, decisions, holds
from mailweir.store.tables.upkeep import chores

BATCH = 500
NOBODY_YET = "(no recipient yet)"  # of mail that was refused at MAIL
_CONTEXT = "a batch of decisions"
_WATCHED = {"quarantine": Kind.WOULD_HOLD, "block": Kind.WOULD_BLOCK}

LogEntry = dict[str, Any]  # the log's `decision` event, with what `records.for_the_store` adds


class Search(NamedTuple):
    text: str = ""
    outcome: str = ""
    rule: str = ""
    since: float = 0
    until: float | None = None


class Decisions:
    def __init__(self, database: Database, keys: Keyring, samples: Samples, ledger: Ledger) -> None:
        self._ledger = ledger
        self._database = database
        self._keys = keys
        self._samples = samples

    def deposit(self, records: Sequence[LogEntry]) -> None:
        """A record may have `unsure`, with the Bayes filter's score and tokens, and a `transfer` for the ledger."""
        sealed = self._keys.seal(json.dumps(records, check_circular=False).encode(), _CONTEXT)
        with self._database.write() as connection:
            connection.execute(insert_into(decision_batches), {"sealed": sealed})

    def file_batch(self) -> bool:
        """File the oldest deposit, if there is one."""
        with self._database.read() as connection:
            batch = connection.execute(select(decision_batches).order_by(decision_batches.c.id).limit(1)).first()
        if batch is None:
            return False
        records = json.loads(self._keys.unseal(batch.sealed, _CONTEXT))
        with self._database.write() as connection:
            connection.execute(update(chores).where(chores.c.name == "filing").values(done_at=time.time()))
            # By content too: another gateway may have filed it, and SQLite gives its number out again.
            ours = (decision_batches.c.id == batch.id, decision_batches.c.sealed == batch.sealed)
            if connection.execute(delete(decision_batches).where(*ours)).rowcount:
                self.file(connection, records)
        return True

    def file(self, connection: Connection, records: Sequence[LogEntry]) -> None:
        times = [int(record["at"] * MICROSECONDS) for record in records]
        near = select(decisions.c.id).where(decisions.c.id.between(min(times), max(times) + MICROSECONDS))
        taken = set(connection.scalars(near))
        stopped = {record["reference"] for record in records if record["action"] == "quarantine"}
        queued = {record["reference"] for record in records if record.get("ways")}
        for reference in sorted(stopped | queued):
            events.lock(connection, reference)
        standing = set(connection.scalars(select(holds.c.id).where(holds.c.id.in_(stopped))))
        evolving = standing | queued  # these may have events from elsewhere
        arrivals = [arrival(record, record["reference"] in standing) for record in records]
        both = zip(records, arrivals, strict=True)
        events.append(connection, [events.row_of(it, record.get("teams", "")) for record, own in both for it in own])
        logged, histories = events.logged_rows(connection, evolving), events.histories(connection, evolving)
        rows, index = [], []
        counts: Counter[tallies.Key] = Counter()
        listed = set(logged)
        for number, record, history in zip(times, records, arrivals, strict=True):
            reference, teams = record["reference"], record.get("teams", "")
            self._file_attached(connection, record)
            if record["reply"].startswith("4") and reference not in standing:
                record["will_return"] = True
            found_by = terms_of(record)
            record.pop("masked_words", None)
            # A retry that joined a hold is the same message.
            if reference in evolving and reference in listed:
                continue
            listed.add(reference)
            while number in taken:
                number += 1
            taken.add(number)
            outcomes = events.outcomes(histories[reference] if reference in evolving else history)
            rows.append({"id": number, "record": record, "teams": teams, "outcomes": " ".join(outcomes)})
            index += [(number, term) for term in (*found_by, *map(terms.outcome, outcomes))]
            counts.update(tallies.keys(record, [tallies.MATCHED, *outcomes]))
            if reference in standing or record["action"] == "block" or record["reply"].startswith("2"):
                for address in record.get("notify", ()):
                    notices.record(connection, notices.Kind.ALERT, address, None, {"reference": reference})
        if rows:
            connection.execute(insert_into(decisions), rows)
            insert_terms(connection, index)
        for reference, row in logged.items():
            counts.update(events.recount(connection, row, histories[reference]))
        tallies.add(connection, counts)

    def _file_attached(self, connection: Connection, record: LogEntry) -> None:
        if unsure := record.pop("unsure", None):
            head = {name: record[name] for name in ("reference", "at", "sender", "subject")}
            self._samples.forget(connection, record["reference"])  # a deposit whose commit went unheard comes twice
            self._samples.record(connection, Sample(**head, **unsure), passed=True)
        if transfer := record.pop("transfer", None):
            self._ledger.record(connection, Transfer(*transfer))

    def get(self, reference: str) -> LogEntry | None:
        with self._database.read() as connection:
            logged = events.logged_row(connection, reference)
        return logged.record if logged else None

    def find(
        self, search: Search, most: int, before: int | None = None, scope: Scope = None, masked_words: bool = False
    ) -> list[tuple[int, LogEntry]]:
        """Newest first, each with the number to give as `before` for the ones after it."""
        wanted = terms.typed(search.text)
        wanted += [terms.rule(search.rule)] if search.rule else []
        wanted += [terms.outcome(search.outcome)] if search.outcome else []
        number = decision_terms.c.decision_id if wanted else decisions.c.id
        with self._database.read() as connection:
            found = select(number).where(within(scope, decisions.c.teams))
            if wanted:
                found = terms.having_all(connection, decision_terms, "decision_id", wanted, masked_words)
                found = found.where(exists().where(decisions.c.id == number, within(scope, decisions.c.teams)))
            found = found.where(number >= int(search.since * MICROSECONDS))
            if ends := [end for end in (before, search.until and int(search.until * MICROSECONDS)) if end]:
                found = found.where(number < min(ends))
            numbers = connection.scalars(found.order_by(number.desc()).limit(most)).all()
            query = select(decisions).where(decisions.c.id.in_(numbers)).order_by(decisions.c.id.desc())
            return [(row.id, row.record) for row in connection.execute(query)]

    def prune(self, before: float) -> int:
        old = select(decisions.c.id).where(decisions.c.id < int(before * MICROSECONDS)).order_by(decisions.c.id)
        with self._database.write() as connection:
            if numbers := connection.scalars(old.limit(BATCH)).all():
                connection.execute(delete(decision_terms).where(decision_terms.c.decision_id <= numbers[-1]))
                connection.execute(delete(decisions).where(decisions.c.id <= numbers[-1]))
        return len(numbers)

    def reseal(self) -> None:
        self._keys.reseal(decision_batches.c.sealed, lambda _: _CONTEXT)


def arrival(record: LogEntry, has_hold: bool) -> list[Event]:
    """What the SMTP transaction did for each recipient. A hold has its event already, from when it was stored."""
    groups: defaultdict[tuple[Kind, tuple[str, ...]], list[str]] = defaultdict(list)
    for address, action in record["recipients"].items() or [(NOBODY_YET, "")]:
        if not (has_hold and action == "quarantine"):
            kind = _kind_on_arrival(record, address, action)
            ways = record.get("ways", {}).get(address, ()) if kind is Kind.QUEUED else ()
            groups[kind, tuple(ways)].append(address)
    reply = record.get("relay_reply") or record["reply"]
    return [
        Event(record["reference"], kind, addresses, detail=reply, ways=ways, at=record["at"])
        for (kind, ways), addresses in groups.items()
    ]


def _kind_on_arrival(record: LogEntry, address: str, action: str) -> Kind:
    if action == "block":
        return Kind.BLOCKED
    if not record["reply"].startswith("2"):
        return Kind.DEFERRED if record["reply"].startswith("4") else Kind.REFUSED
    if action == "quarantine":
        return Kind.HELD
    if record.get("ways", {}).get(address):
        return Kind.QUEUED
    return Kind.RECEIVED if "label" in record else _WATCHED.get(record.get("would", {}).get(address), Kind.PASSED)


def terms_of(record: LogEntry) -> set[str]:
    """Subjects are indexed only where a rule matched: for all mail, that would double the cost of filing."""
    addresses = [record["sender"], *record["recipients"]]
    names = [record["reference"], record["message_id"], *addresses, *(each.rpartition("@")[2] for each in addresses)]
    found = set(map(terms.whole, names))
    if rules := tallies.rules_of(record):
        found.update(map(terms.rule, rules), terms.words([record["subject"]]))
        found.update(map(terms.masked_word, set(record.get("masked_words", ())) - found))
    return found


def insert_terms(connection: Connection, index: Sequence[tuple[int, str]]) -> None:
    """Straight to the driver, and each term hashed once: this is most of the work of filing."""
    digest = KeyedHash().process_bind_param
    hashed = {term: digest(term, connection.dialect) for term in {term for _, term in index}}
    mark = "?" if connection.dialect.name == "sqlite" else "%s"
    statement = f"INSERT INTO decision_terms (decision_id, term) VALUES ({mark}, {mark})"
    connection.exec_driver_sql(statement, [(number, hashed[term]) for number, term in index])
