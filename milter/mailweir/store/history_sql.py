"""The history's statements, for many rows at once, in SQL that SQLite and PostgreSQL share.

Learning runs beside the event loop, and a statement for each row would hand the interpreter's lock back and forth while
the database is locked. SQLAlchemy would compile one for many rows anew each time.
"""

import time
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from sqlalchemy import Connection, Table

Row = tuple[int | bytes, ...]

DAY = 86400
_ROWS_A_STATEMENT = 100


def sealed_by_key(connection: Connection, table: Table, keys: Sequence[int]) -> Iterator[tuple[int, bytes]]:
    for start in range(0, len(keys), 5 * _ROWS_A_STATEMENT):
        some = tuple(keys[start : start + 5 * _ROWS_A_STATEMENT])
        yield from rows_of(connection, f"SELECT key, sealed FROM {table.name} WHERE key IN {_places(len(some))}", some)


def rows_of(connection: Connection, query: str, values: Row) -> Sequence[Any]:
    return connection.exec_driver_sql(_for_driver(connection, query), values).all()


def insert(connection: Connection, table: Table, columns: str, rows: Sequence[Row]) -> None:
    day = _today()
    _run(connection, f"INSERT INTO {table.name} (day, key, {columns}) VALUES {{}}", [(day, *row) for row in rows])


def update(connection: Connection, table: Table, columns: str, rows: Sequence[Row]) -> None:
    """Each row begins with its key."""
    changes = ", ".join(f"{name} = fresh.column{place}" for place, name in enumerate(columns.split(", "), 2))
    _run(connection, f"UPDATE {table.name} SET {changes} FROM (VALUES {{}}) AS fresh WHERE key = fresh.column1", rows)


def renew(connection: Connection, table: Table, columns: str, rows: Sequence[Row]) -> None:
    """An update that also sets the day. That is apart, since SQLite rewrites an index even for an unchanged value."""
    update(connection, table, columns, rows)
    day, keys = _today(), [row[:1] for row in rows]
    _run(connection, f"UPDATE {table.name} SET day = {day} WHERE day < {day} AND key IN (VALUES {{}})", keys)


def _today() -> int:
    return int(time.time() // DAY)


def _run(connection: Connection, statement: str, rows: Sequence[Row]) -> None:
    for start in range(0, len(rows), _ROWS_A_STATEMENT):
        some = rows[start : start + _ROWS_A_STATEMENT]
        text = statement.format(",".join([_places(len(some[0]))] * len(some)))
        connection.exec_driver_sql(_for_driver(connection, text), tuple(chain.from_iterable(some)))


def _places(count: int) -> str:
    return f"({','.join('?' * count)})"


def _for_driver(connection: Connection, statement: str) -> str:
    return statement if connection.dialect.paramstyle == "qmark" else statement.replace("?", "%s")
