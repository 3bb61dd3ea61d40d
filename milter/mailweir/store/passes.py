"""Passes, by which the milter knows the mail that a gateway itself is sending. Each is good once."""

import secrets
import time
from collections.abc import Collection

from sqlalchemy import Executable, bindparam, delete, select

from mailweir.store.database import Database
from mailweir.store.tables.base import insert_into
from mailweir.store.tables.delivery import passes

LONGEST_SECONDS = 1800  # a pass ends with its transaction; this is for one whose process died
_CURRENT = select(passes).where(passes.c.expires_at >= bindparam("now"))
_BY_SECRET, _BY_DIGEST = (_CURRENT.where(key == bindparam("key")) for key in (passes.c.secret, passes.c.digest))


class Passes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def issue(self, digest: bytes, recipients: Collection[str]) -> str:
        secret, now = secrets.token_hex(16), time.time()
        row = {"secret": secret, "digest": digest, "recipients": list(recipients), "expires_at": now + LONGEST_SECONDS}
        self._database.write_together(lambda connection: connection.execute(insert_into(passes), row))
        return secret

    def revoke(self, secret: str) -> None:
        ended = delete(passes).where((passes.c.secret == secret) | (passes.c.expires_at < time.time()))
        self._database.write_together(lambda connection: connection.execute(ended))

    def honour_secret(self, secret: str, recipients: Collection[str]) -> bool:
        return self._use(_BY_SECRET, secret, recipients)

    def honour_digest(self, digest: bytes, recipients: Collection[str]) -> bool:
        return self._use(_BY_DIGEST, digest, recipients)

    def _use(self, query: Executable, key: str | bytes, recipients: Collection[str]) -> bool:
        with self._database.read() as connection:
            rows = connection.execute(query, {"key": key, "now": time.time()}).all()
        for row in rows:
            if set(recipients) <= set(row.recipients):
                with self._database.write() as connection:
                    if connection.execute(delete(passes).where(passes.c.secret == row.secret)).rowcount:
                        return True
        return False
