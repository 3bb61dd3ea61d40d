"""Lays out nodes as detectors read them: like records as a table, and everything else as `label: value` lines."""

from array import array
from collections import Counter
from collections.abc import Iterable
from itertools import repeat

from mailweir.core.content import Layout, PartRole
from mailweir.extract.reading import Reading
from mailweir.extract.structured import json_values
from mailweir.extract.structured.field_names import may_be_data, names_a_person, qualified, unpaired
from mailweir.extract.structured.tree import Node
from mailweir.extract.text.charsets import unix_lines, without_surrogates

# Records that differ would make a table that is mostly empty cells, and grows with the square of the file.
_MOST_COLUMNS, _MOST_TABLES = 100, 200
_FEW = 6  # up to this many phones or addresses stay in their owner's row
_LONGEST_CELL = 200  # a longer value keeps its lines, outside the table
_SPREAD_OVER_VALUES = ("given name", "address")

Field = tuple[str, str]


class _Table:
    def __init__(self) -> None:
        self.rows: list[str] = []
        self.source_lines = array("I")
        self._columns: dict[tuple[str, int], int] = {}  # by label, and which of the values with that label
        self._last_labels: tuple[str, ...] = ()
        self._last_places: list[int] | None = None

    def add(self, fields: list[Field], line: int) -> bool:
        labels, values = zip(*fields, strict=True)
        if labels != self._last_labels and not self._make_room(labels):
            return False
        cells = list(values)
        if self._last_places:
            cells = [""] * len(self._columns)
            for place, value in zip(self._last_places, values, strict=True):
                cells[place] = value
        row = "\t".join(cells)
        if row.count("\t") >= len(cells) or "\n" in row or "\r" in row:
            row = "\t".join(" ".join(cell.split()) for cell in cells)
        self.rows.append(row)
        self.source_lines.append(line)
        return True

    def _make_room(self, labels: tuple[str, ...]) -> bool:
        seen: dict[str, int] = {}
        keys = []
        for label in labels:
            seen[label] = seen.get(label, 0) + 1
            keys.append((label, seen[label]))
        if len(self._columns) + sum(key not in self._columns for key in keys) > _MOST_COLUMNS:
            return False
        places = [self._columns.setdefault(key, len(self._columns)) for key in keys]
        self._last_labels, self._last_places = labels, None if places == list(range(len(places))) else places
        return True

    def text(self) -> str:
        return "\n".join(["\t".join(label for label, _ in self._columns), *self.rows, ""])


class Records:
    """Takes the nodes of one text, a batch at a time."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._source_lines = array("I")
        self._tables: list[_Table] = []
        self._open_tables: dict[str, _Table] = {}

    def write(self, nodes: list[Node], parent: str = "") -> None:
        nodes = _plain(nodes)
        listed = self._listed(nodes)
        for node in nodes:
            if isinstance(node.value, str):
                self._write_line(qualified(parent, node.label), node.value, node.line, is_prose=not node.label)
            elif not (node.value[0].label in listed and self._write_row(node, node.value, parent)):
                self._write_line("", f"[{node.label}]" if node.label else "", node.line)
                self.write(node.value, node.label or parent)

    def add_to(self, reading: Reading, path: str, role: PartRole) -> None:
        reading.add(path, without_surrogates("\n".join(self._lines)), role, source_lines=self._source_lines)
        for table in self._tables:
            if table.rows:
                lines = table.source_lines[:1] + table.source_lines
                reading.add(path, without_surrogates(table.text()), role, Layout.TABLE, source_lines=lines)

    def _listed(self, nodes: Iterable[Node]) -> set[str]:
        """The kinds of record, each known by its first key, that are a list here or were one earlier."""
        named = Counter((node.label, node.value[0].label) for node in nodes if not isinstance(node.value, str))
        kinds = Counter(kind for _, kind in named)
        return {kind for (_, kind), count in named.items() if count > 1 or kinds[kind] > 2 or kind in self._open_tables}

    def _write_line(self, label: str, value: str, line: int, *, is_prose: bool = False) -> None:
        text = unix_lines(f"{label}: {value}" if label and value else f"[{label}]" if label else value)
        self._lines.append(text)
        count = text.count("\n") + 1
        self._source_lines.extend(range(line, line + count) if is_prose else repeat(line, count))

    def _write_row(self, record: Node, members: list[Node], parent: str) -> bool:
        fields: list[Field] = [("", record.label)] if may_be_data(record.label) else []
        apart: list[tuple[str, list[Node]]] = []
        _flatten(members, record.label or parent, fields, apart)
        if fields and not self._add_row(members[0].label, fields, record.line):
            return False
        for label, nodes in apart:
            self.write(nodes, label)
        return True

    def _add_row(self, kind: str, fields: list[Field], line: int) -> bool:
        if kind in self._open_tables and self._open_tables[kind].add(fields, line):
            return True
        if len(fields) > _MOST_COLUMNS or len(self._tables) >= _MOST_TABLES:
            return False
        self._open_tables[kind] = table = _Table()
        self._tables.append(table)
        return table.add(fields, line)


def _plain(nodes: list[Node]) -> list[Node]:
    """With name and value pairs as plain values, JSON inside a value parsed, and no empty group."""
    plain = []
    for node in nodes:
        value = node.value
        if isinstance(value, str):
            if '{"' in value and node.label and value.startswith(('{"', '[{"')):
                inner = json_values.whole(value, node.line)
                node = Node(node.label, inner, node.line) if inner else node
            plain.append(node)
        elif not value:
            plain.append(Node(node.label, "", node.line))
        elif pair := unpaired(node.label, value):
            plain += pair
        else:
            plain.append(node)
    return plain


def _flatten(
    nodes: list[Node], parent: str, fields: list[Field], apart: list[tuple[str, list[Node]]], is_nested: bool = False
) -> None:
    """Add a record's values at any depth to `fields`, but lists of its own and long texts to `apart`."""
    groups: dict[str, list[Node]] = {}
    for node in _plain(nodes):
        label, value = node.label, node.value
        if not isinstance(value, str):
            groups.setdefault(label, []).append(node)
        elif len(value) > _LONGEST_CELL and "\n" in value:
            apart.append((parent, [node]))
        elif may_be_data(label) and (not value or not label.replace(" ", "").isalpha()):
            fields.append(("", f"{label}: {value}"))
        elif (
            (label := qualified(parent, label, is_nested)) in _SPREAD_OVER_VALUES and fields and fields[-1][0] == label
        ):
            fields[-1] = label, f"{fields[-1][1]} {value}"
        else:
            fields.append((label, value))
    if len(groups) > _MOST_COLUMNS // 4:  # records by their keys
        apart.append((parent, [node for members in groups.values() for node in members]))
        return
    for label, members in groups.items():
        if len(members) > _FEW or (len(members) > 1 and _is_person(members[0])):
            apart.append((parent, members))
            continue
        if may_be_data(label):
            fields.append(("", label))
        for member in members:
            assert isinstance(member.value, list)
            _flatten(member.value, label or parent, fields, apart, is_nested=True)


def _is_person(record: Node) -> bool:
    return isinstance(record.value, list) and any(names_a_person(member.label) for member in record.value)
