"""A heading gives its meaning to every cell of its column. Such cells skip the general search, which is far slower."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice

from mailweir.detect.detectors import sensitive_details
from mailweir.detect.detectors.addresses import STREET_COLUMN
from mailweir.detect.detectors.people import FAMILY_COLUMN, GIVEN_COLUMN
from mailweir.detect.engine.folding import with_digits_for_letters
from mailweir.detect.engine.search import Span
from mailweir.detect.engine.searched_text import REFERENCE, CellReader, Chooser, SearchedText, TextMatch, is_direct
from mailweir.detect.tables.headings import dates_a_password, is_about_its_label, means_pay_beside_people, says_what_for
from mailweir.detect.tables.layout import Column, Table, tables_under

Choosers = Mapping[str, Chooser]

_AS_FLOAT = re.compile(r"[0-9]{1,15}\.0|[0-9]\.[0-9]{1,14}[Ee]\+?(?:0?[4-9]|1[0-4])")
_SAMPLE = 40
_NO_MEANING = "", None
_SHORT_TITLE = re.compile(r"[\s\"'>]*+[A-Z][\w-]*+(?: [\w-]++){0,2}[\s\"']*+|[a-z_]+")
_REASONS = ("stands under its heading",)


def read_tables(searched: SearchedText, choosers: Choosers) -> None:
    """Read the columns whose headings are known, and leave the text with only the other cells."""
    text = searched.text
    wanted = [cue for cue in searched.cues if cue in choosers or cue == REFERENCE]
    labels = sorted([start for cue in wanted for start, _ in searched.cues[cue]])
    pieces: list[str] = []
    headings: list[Span] = []
    done = 0

    def read(table: Table) -> bool:
        nonlocal done
        count = len(searched.matches) + len(searched.notes)
        unread = _read_table(searched, table, choosers)
        if len(searched.matches) + len(searched.notes) == count:
            return False
        rows = zip(zip(*unread, strict=True), table.widths, strict=True)
        pieces.extend((text[done : table.start], "\n".join(["\t".join(row[:width]) for row, width in rows])))
        headings.append((table.columns[0].heading[0], table.start))
        done = table.end
        searched.open_heading = text[slice(*headings[-1])] if len(text) - done < 1000 else ""
        return True

    tables_under(text, labels, read, is_sheet=searched.is_sheet)
    if pieces:
        searched.read("".join([*pieces, text[done:]]), headings)


def _read_table(searched: SearchedText, table: Table, choosers: Choosers) -> list[Sequence[str]]:
    """Returns each column's cells, with spaces for those that were read."""
    line = searched.text[table.columns[0].heading[0] : table.start]
    chosen = [_choose(searched, column, line, choosers, is_alone=len(table.columns) == 1) for column in table.columns]
    if chosen[0] != _NO_MEANING and _holds_labels(searched, table.columns[0], choosers):
        chosen[0] = _NO_MEANING
    if any(cue in ("name", FAMILY_COLUMN) for cue, _ in chosen):
        for index, column in enumerate(table.columns):
            heading, sample = searched.text[slice(*column.heading)], column.cells[:_SAMPLE]
            if chosen[index] == _NO_MEANING and means_pay_beside_people(heading, line, sample):
                chosen[index] = "pay", choosers["pay"](sample)
    cues = [cue for cue, _ in chosen]
    if FAMILY_COLUMN in cues and GIVEN_COLUMN not in cues:  # "Name" beside "Surname"
        cues = [GIVEN_COLUMN if cue == "name" else cue for cue in cues]
    # One person a row: the given names join the family names.
    family = next((cues.index(cue) for cue in (FAMILY_COLUMN, "name") if cue in cues and GIVEN_COLUMN in cues), None)
    unread: list[Sequence[str]] = []
    for index, (column, cue, (_, reader)) in enumerate(zip(table.columns, cues, chosen, strict=True)):
        if not reader:
            unread.append(column.cells)
        elif cue == GIVEN_COLUMN and family is not None:
            pairs = zip(column.cells, table.columns[family].cells, strict=True)
            unread.append([" " * len(cell) if other.strip() and reader(cell) else cell for cell, other in pairs])
        else:
            given = table.columns[cues.index(GIVEN_COLUMN)].cells if index == family else None
            unread.append(_read_column(searched, column, reader, given))
    return unread


def _choose(
    searched: SearchedText, column: Column, line: str, choosers: Choosers, *, is_alone: bool
) -> tuple[str, CellReader | None]:
    cues = searched.cues_within(*column.heading)
    if is_alone:  # any short line may pass for the heading of one column, so it must end in the label
        cues = {cue: end for cue, end in cues.items() if is_direct(searched.text, end, column.heading[1])}
    if sensitive_details.CUE in cues and not (
        searched.is_sheet or _SHORT_TITLE.fullmatch(searched.text, *column.heading)
    ):
        del cues[sensitive_details.CUE]  # it takes any cell, and lines of prose with commas look like rows
    if not searched.is_sheet:
        cues.pop(STREET_COLUMN, None)  # the lines of an address look like rows
    sample = [_as_typed(cell) for _, _, cell in islice(column.filled(), _SAMPLE)] if cues else []
    # In "Order no." and "Card reference" the last word says what the cells are; in "Customer phone" too.
    is_reference = REFERENCE in cues and cues[REFERENCE] >= max(end for cue, end in cues.items())
    if is_reference and "card" in cues and says_what_for(searched.text[cues["card"] : cues[REFERENCE]]):
        is_reference = False
    for cue in choosers if sample else ():
        if cue in cues and (not is_reference or cues[cue] == cues[REFERENCE]):
            reader = choosers[cue](sample)
            after_label = searched.text[cues[cue] : column.heading[1]]
            if cue == "password" and dates_a_password(searched.text[slice(*column.heading)], sample[0], after_label):
                continue
            if reader and any(map(reader, sample)) and not is_about_its_label(cue, after_label, line):
                return cue, reader
    if is_reference and (len(sample) > 1 or not is_alone):
        searched.references.update(start for _, start, _ in column.filled())
    return _NO_MEANING


def _holds_labels(searched: SearchedText, column: Column, choosers: Choosers) -> bool:
    """Whether this is the left side of a form, whose first label only looked like a heading."""
    cells = [(start, start + len(cell)) for _, start, cell in islice(column.filled(), 12)]
    labels = sum(
        any(
            cue in choosers and is_direct(searched.text, last, end)
            for cue, last in searched.cues_within(start, end).items()
        )
        for start, end in cells
    )
    return 5 * labels >= len(cells)


def _as_typed(cell: str) -> str:
    """Exports write a whole number as 536214399.0 or 5.36214399E+08."""
    return f"{float(cell):.0f}" if _AS_FLOAT.fullmatch(cell) else cell


def _read_column(
    searched: SearchedText, column: Column, reader: CellReader, given_names: Sequence[str] | None
) -> list[str]:
    unread = list(column.cells)
    for row, start, cell in column.filled():
        whole = _as_typed(cell) if "." in cell else cell
        if given_names:
            whole = f"{given_names[row]} {cell}".replace('"', "").lstrip()
        if reading := reader(whole) or reader(with_digits_for_letters(cell)):
            is_free_text = reading.type == sensitive_details.TYPE  # which may hold other values too
            found = searched.notes if is_free_text else searched.matches
            found.append(TextMatch(start, start + len(cell), *reading, _REASONS))
            if not is_free_text:
                unread[row] = " " * len(unread[row])
    return unread
