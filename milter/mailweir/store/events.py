"""Each message's history: what happened to it, for which recipients. Pages, notices, exports and counts all read it."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, bindparam, delete, exists, func, select, update

from mailweir.store import tallies, terms
from mailweir.store.database import Database
from mailweir.store.scope import Scope, within
from mailweir.store.tables.base import insert_into
from mailweir.store.tables.mail import actions, decision_terms, decisions, events, holds

BATCH = 1000
MICROSECONDS = 1_000_000
_MESSAGE_LOCKS = 0x6D736773  # "msgs"
_CURSOR_LOCK = 0x6576656E7473  # "events"

# Outcomes of a whole message, beside the present state of each recipient.
WAS_HELD = "was_held"
OVERRIDDEN = "overridden"  # released through its sender's link

# Every hold needs these, and building a statement costs more than running it.
_TEAMS = select(func.max(events.c.teams)).where(events.c.reference == bindparam("reference"))
_HISTORIES = select(events).where(events.c.reference.in_(bindparam("references"))).order_by(events.c.id)
_LOGGED = select(decisions).where(
    decisions.c.id.in_(select(decision_terms.c.decision_id).where(decision_terms.c.term.in_(bindparam("terms"))))
)


class Kind(StrEnum):
    PASSED = "passed"
    WOULD_HOLD = "would_hold"  # passed, since the rule only watches
    WOULD_BLOCK = "would_block"
    RECEIVED = "received"  # incoming mail
    QUEUED = "queued"  # stored, to be sent in a safer way in a moment
    BLOCKED = "blocked"
    REFUSED = "refused"  # for good, by the relay or for a limit
    DEFERRED = "deferred"  # the client was told to try again
    HELD = "held"
    MOVED = "moved"  # it could not be sent as planned, and became a hold whose reference is the detail
    RELEASED = "released"
    NOT_TAKEN = "not_taken"  # a release failed, and nothing has changed
    IN_DOUBT = "in_doubt"  # a release got no answer; it still waits for a decision
    MAYBE_DELIVERED = "maybe_delivered"  # in doubt, and not to be sent again
    REJECTED = "rejected"
    CANCELLED = "cancelled"
    EXPIRED = "expired"
    OPENED = "opened"  # this and the next two are of mail that went by link
    WITHDRAWN = "withdrawn"
    LINK_EXPIRED = "link_expired"


DELIVERED = frozenset({Kind.PASSED, Kind.WOULD_HOLD, Kind.WOULD_BLOCK, Kind.RECEIVED, Kind.RELEASED})
# Arrivals are filed a moment late, so their ids do not give their place in a history.
_STAGE = dict.fromkeys([Kind.REFUSED, Kind.DEFERRED, Kind.QUEUED], 0)
_STAGE |= dict.fromkeys(DELIVERED - {Kind.RELEASED} | {Kind.BLOCKED, Kind.HELD}, 1)
_CHANGING_NOTHING = frozenset({Kind.NOT_TAKEN, Kind.OPENED})
_PRIVATE = ("recipients", "actor", "reason", "detail", "ways", "by_link")


class Event(NamedTuple):
    reference: str
    kind: Kind
    recipients: Sequence[str]
    actor: str = ""
    reason: str = ""  # the actor's, masked
    detail: str = ""  # the relay's reply, or what was opened; masked
    ways: Sequence[str] = ()
    by_link: bool = False  # the actor is whoever had the sender's link
    at: float = 0  # now, unless it is given
    id: int = 0  # given by the database; the cursor of `Events.after`


def standings(history: Iterable[Event]) -> dict[str, Event]:
    """For each recipient, the event that says how things are now."""
    return {address: event for event in history if event.kind not in _CHANGING_NOTHING for address in event.recipients}


def outcomes(history: Sequence[Event]) -> set[str]:
    """What the log finds the message by, and the overview counts it as."""
    found = {str(event.kind) for event in standings(history).values()}
    found |= {str(event.kind) for event in history if event.kind in DELIVERED}  # also once its link has ended
    found |= {WAS_HELD for event in history if event.kind is Kind.HELD}
    return found | {OVERRIDDEN for event in history if event.kind is Kind.RELEASED and event.by_link}


def row_of(event: Event, teams: str) -> dict[str, Any]:
    facts = {name: value for name in _PRIVATE if (value := getattr(event, name))}
    at = event.at or time.time()
    return {"at": at, "reference": event.reference, "kind": event.kind, "teams": teams, "facts": facts}


def append(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    """For a message that has no row in the log yet, or whose counts the caller keeps."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock_shared({_CURSOR_LOCK})")  # see `Events.after`
    if rows:
        connection.execute(insert_into(events), rows)


def record(connection: Connection, first: Event, *more: Event, teams: str = "") -> None:
    """Add events of one message, and bring its row in the log and the counts up to date."""
    lock(connection, first.reference)
    teams = teams or teams_of(connection, first.reference)
    append(connection, [row_of(event, teams) for event in (first, *more)])
    if logged := logged_row(connection, first.reference):
        tallies.add(connection, recount(connection, logged, histories(connection, [first.reference])[first.reference]))


def lock(connection: Connection, reference: str) -> None:
    """Writers of one message's history take turns, so that the later one counts what both wrote."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(_MESSAGE_LOCKS, func.hashtext(reference))))


def teams_of(connection: Connection, reference: str) -> str:
    return connection.scalar(_TEAMS, {"reference": reference}) or ""


def logged_row(connection: Connection, reference: str) -> Row[Any] | None:
    return logged_rows(connection, [reference]).get(reference)


def logged_rows(connection: Connection, references: Collection[str]) -> dict[str, Row[Any]]:
    rows = connection.execute(_LOGGED, {"terms": list(map(terms.whole, references))}).all() if references else []
    # A Message-ID can look like a reference.
    return {row.record["reference"]: row for row in reversed(rows) if row.record["reference"] in references}


def recount(connection: Connection, logged: Row[Any], history: Sequence[Event]) -> Counter[tallies.Key]:
    """Index a row of the log by its present outcomes. The caller adds the returned changes to the counts."""
    before, now = set(logged.outcomes.split()), outcomes(history)
    if before != now:
        gone = decision_terms.c.term.in_([terms.outcome(name) for name in before - now])
        connection.execute(delete(decision_terms).where(decision_terms.c.decision_id == logged.id, gone))
        for name in now - before:
            connection.execute(insert_into(decision_terms), {"decision_id": logged.id, "term": terms.outcome(name)})
        connection.execute(update(decisions).where(decisions.c.id == logged.id).values(outcomes=" ".join(now)))
    changes = Counter(tallies.keys(logged.record, now - before))
    changes.subtract(tallies.keys(logged.record, before - now))
    return changes


def histories(connection: Connection, references: Collection[str]) -> defaultdict[str, list[Event]]:
    found: defaultdict[str, list[Event]] = defaultdict(list)
    rows = connection.execute(_HISTORIES, {"references": list(references)}).all() if references else []
    for event in sorted(map(_event_of, rows), key=lambda each: _STAGE.get(each.kind, 2)):
        found[event.reference].append(event)
    return found


class Events:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, reference: str) -> list[Event]:
        return self.of_many([reference])[reference]

    def of_many(self, references: Collection[str]) -> defaultdict[str, list[Event]]:
        with self._database.read() as connection:
            return histories(connection, references)

    def teams_of(self, reference: str) -> str:
        """Also once its history is gone, for as long as the record of an action on it is kept."""
        acted_on = select(func.max(actions.c.teams)).where(actions.c.reference == reference)
        with self._database.read() as connection:
            return teams_of(connection, reference) or connection.scalar(acted_on) or ""

    def after(self, cursor: int, most: int, scope: Scope = None) -> list[Event]:
        """The events after the one with this id, in order. No event with a lower id than these can appear later."""
        with self._database.read() as connection:
            if not self._database.is_sqlite:
                # PostgreSQL gives out ids before it commits, so wait for the writers that have one.
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_CURSOR_LOCK})")
            last = connection.scalar(select(func.max(events.c.id))) or 0
            connection.rollback()
            return _read(connection, events.c.id.between(cursor + 1, last) & within(scope, events.c.teams), most)

    def overrides(self, since: float, scope: Scope = None) -> list[Event]:
        """Releases through senders' links, oldest first."""
        recent = (events.c.kind == Kind.RELEASED) & (events.c.at > since) & within(scope, events.c.teams)
        with self._database.read() as connection:
            return [event for event in _read(connection, recent) if event.by_link]

    def prune(self, before: float) -> int:
        """A hold's history stays as long as the hold."""
        old = select(events.c.id).where(events.c.kind.in_(Kind), events.c.at < before)  # by the index
        old = old.where(~exists().where(holds.c.id == events.c.reference))
        with self._database.write() as connection:
            return connection.execute(delete(events).where(events.c.id.in_(old.limit(BATCH)))).rowcount


def _read(connection: Connection, condition: ColumnElement[bool], most: int | None = None) -> list[Event]:
    return list(map(_event_of, connection.execute(select(events).where(condition).order_by(events.c.id).limit(most))))


def _event_of(row: Row[Any]) -> Event:
    return Event(row.reference, Kind(row.kind), **{"recipients": ()} | row.facts, at=row.at, id=row.id)
