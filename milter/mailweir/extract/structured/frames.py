"""Tables that data tools write to JSON by columns, or as bare rows beside a list of titles."""

from collections import defaultdict

from mailweir.extract.structured.tree import Node

_TITLES = ("columns", "fields", "headers", "header")
_FEWEST_ROWS = 3


def as_records(members: list[Node]) -> list[Node]:
    """The members of an object, with any such table turned into records."""
    if not _may_be_a_table(members):
        return members
    lists: dict[str, list[Node]] = defaultdict(list)
    for member in members:
        cells = member.value
        is_numbered = isinstance(cells, list) and all(cell.label.isdigit() and len(cell.label) < 6 for cell in cells)
        if isinstance(cells, list) and cells and is_numbered:
            lists[member.label] += (Node(member.label, cell.value, cell.line) for cell in cells)
        else:
            lists[member.label].append(member)
    if titles := next((lists[key] for key in _TITLES if key in lists), None):
        _name_cells(members, [title.value for title in titles if isinstance(title.value, str)])
        return members
    height = max(map(len, lists.values()))
    columns = {
        label: cells
        for label, cells in lists.items()
        if len(cells) == height and all(isinstance(cell.value, str) for cell in cells)
    }
    if height < _FEWEST_ROWS or len(columns) < 2:
        return members
    rows = (Node("", list(row), row[0].line) for row in zip(*columns.values(), strict=True))
    return [*(member for member in members if member.label not in columns), *rows]


def _may_be_a_table(members: list[Node]) -> bool:
    """Most objects have no titles, no numbered cells, and too few repeated keys to fill two columns."""
    labels = {member.label for member in members}
    if len(members) - len(labels) >= 2 * (_FEWEST_ROWS - 1) or not labels.isdisjoint(_TITLES):
        return True
    return any(cells[0].label.isdigit() for member in members if type(cells := member.value) is list and cells)


def _name_cells(members: list[Node], titles: list[str]) -> None:
    for row in members:
        if isinstance(row.value, list) and len(row.value) == len(titles):
            for cell, title in zip(row.value, titles, strict=True):
                cell.label = cell.label or title
