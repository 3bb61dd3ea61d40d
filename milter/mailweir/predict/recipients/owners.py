"""Whose record a message holds, and whose address it goes to, by the organisation's index."""

from mailweir.core.evidence import Evidence
from mailweir.core.findings import Zone
from mailweir.core.knowledge import RecordIndex
from mailweir.core.lazy import lazy
from mailweir.core.signals import LIKELY
from mailweir.core.value_keys import key_of
from mailweir.detect.detectors.known import matched_rows
from mailweir.predict.recipients.names import Name, name_of

# What people pass on about each other every day.
_CONTACT_DETAILS = frozenset({"person", "email", "phone"})


class Ownership:
    def __init__(self, evidence: Evidence, sender: str, index: RecordIndex | None) -> None:
        self._evidence, self._sender, self._index = evidence, sender, index

    def is_theirs(self, address: str) -> bool:
        """Whether the message holds a record of this address's owner. She may stand in several indexes."""
        if not (rows := self._rows_of(address)) or not (index := self._index):
            return False
        names = (
            [row for row, column in cells if index.columns[column].type == "person"]
            for cells in self._evidence.known.values()
        )
        namesakes = {row for named in names if not rows.isdisjoint(named) for row in named}
        return not self._records.isdisjoint(rows | namesakes)

    def is_anothers(self, address: str) -> bool:
        """Whether the message holds someone's record, and the index has this address only in those of others."""
        return bool(self._rows_of(address) and self._records) and not self.is_theirs(address)

    def names_of(self, address: str) -> list[Name]:
        """The names in the message that stand in this address's own records."""
        rows = self._rows_of(address)
        known = self._evidence.known.items() if rows else ()
        return [name_of(value) for value, cells in known if any(row in rows for row, _ in cells)]

    def _rows_of(self, address: str) -> set[int]:
        if not (index := self._index):
            return set()
        return {row for row, column in index.look_up(key_of(address)) if index.columns[column].is_owner}

    @lazy
    def _records(self) -> set[int]:
        """The rows that the message tells something private about. The sender may give away her own."""
        evidence, index = self._evidence, self._index
        if not index or not evidence.known:
            return set()
        stated = {finding.value for finding in evidence.findings if finding.zone is Zone.BODY}
        known = {value: cells for value, cells in evidence.known.items() if value in stated}
        cells = [cell for found in known.values() for cell in found]
        private = {row for row, column in cells if index.columns[column].type not in _CONTACT_DETAILS}
        numbered = {row for row, column in cells if index.columns[column].lengths}
        people = [name for signal in evidence.signals if signal.probability >= LIKELY for name in signal.people]
        told_of = {row for name in people if " " in name for row, _ in known.get(name, ())}
        return (matched_rows(known) & private | numbered | told_of) - self._rows_of(self._sender)
