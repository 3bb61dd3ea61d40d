"""The stored history, on SQLite and on PostgreSQL."""

import asyncio
import pickle
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from sqlalchemy import select

from mailweir.core.history import Contact, Lesson, WouldWait
from mailweir.predict.recipients.gist import MANNER
from mailweir.predict.recipients.memory import MemoryHistory
from mailweir.scanner import stated_envelope
from mailweir.store import Store
from mailweir.store.history_rows import TABLES
from mailweir.store.personal import Traces
from mailweir.store.tables.history import contacts
from tests.predict.recipients.letters import (
    CLIENT,
    NORA,
    OPPONENT,
    Office,
    letter,
    reply_about_the_lease,
    risks,
    scanner,
    weeks_of_work,
)
from tests.rig.tools import wait_for


@pytest.fixture
def store(tmp_path, database):
    with Store.open(tmp_path / "data", database) as opened:
        yield opened


def lessons(mail):
    found = (scanner().examine(raw) for raw in mail)
    made = (scanner().recipients.lesson(each, stated_envelope(each.headers), False) for each in found)
    return [lesson._replace(at=1_700_000_000 + 3600 * number) for number, lesson in enumerate(made)]


def judge(history, raw):
    office = Office()
    office.history = history
    return office.judge(raw)


def test_it_answers_as_a_replay_does_also_in_a_worker_and_after_a_new_key(store):
    taught = lessons(weeks_of_work())
    for start in range(0, len(taught), 16):
        store.history.learn(taught[start : start + 16])
    store.rotate_key()
    replay, history = Office(weeks_of_work()), pickle.loads(pickle.dumps(store.knowledge())).history
    for raw in (
        reply_about_the_lease(OPPONENT),
        letter("orders@brightwel1.example"),
        letter("dvaid.cole@client.example"),
    ):
        (expected,), (found,) = risks(replay.judge(raw)).values(), risks(judge(history, raw)).values()
        assert found == expected._replace(probability=pytest.approx(expected.probability, abs=0.01))
    with store.database.read() as connection:
        rows = [row for table in TABLES for row in connection.execute(select(table))]
    assert {row.sealed[4] for row in rows} == {2}  # the newest key's number
    assert not [word for word in ("david", "client", "warehouse", "Lease") if word in repr(rows)]


def test_a_contact_comes_back_as_it_was_learnt_and_is_found_by_a_later_name(store):
    address = "dc@client.example"
    taught = lessons([letter(address), letter(f"{address}, {OPPONENT}"), letter(f"David Cole <{address}>", "Hi David")])
    history, replay = store.history.reader(), MemoryHistory()
    replay.marks = history.marks
    for lesson in taught:
        store.history.learn([lesson])
        replay.learn(lesson)
    expected, found = (each.contacts(NORA, [], ["col"])[address] for each in (replay, history))
    assert (found.name, found.sent_as, len(found.manners)) == ("David Cole", 3, 3 * MANNER)
    rounded = {name: pytest.approx(getattr(expected, name)) for name in ("pace", "seldom", "misgreeted")}
    assert found == replace(expected, **rounded)


def test_a_contact_that_was_stored_without_manners_still_opens(store):
    store.history.learn(lessons([letter(CLIENT)]))
    plain = struct.pack("<IIIddfff?5HI", 7, 2, 1, 9.0, 8.0, 1, 0.5, 0.25, True, 1, 0, 0, 0, 0, 0xFFFFFFFF)
    store.history._rewrite(contacts, lambda _: plain + f"David\n{CLIENT}".encode(), CLIENT.encode())
    found = store.history.reader().contacts(NORA, [CLIENT])[CLIENT]
    assert found == Contact(CLIENT, "David", 7, 2, 1, 9.0, 8.0, 1, 0.5, 0.25, True, (0xFFFFFFFF,))


def test_more_recipients_than_fit_in_a_statement(store):
    everyone = [f"member{number}@club.example" for number in range(620)]
    store.history.learn([Lesson(NORA, everyone[:610], 1)])
    store.history.learn([Lesson(NORA, everyone[:610], 2)])
    history = store.history.reader()
    assert history.new_among(everyone) == set(everyone[610:])
    assert [contact.sent for contact in history.contacts(NORA, everyone).values()] == [2] * 610


def test_gateways_that_learn_together_lose_nothing(store, tmp_path, database):
    taught = lessons([letter(CLIENT)])
    with Store.open(tmp_path / "data", database) as other, ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda each: each.history.learn(taught), [store, other] * 10))
    assert store.history.reader().contacts(NORA, [CLIENT])[CLIENT].sent == 20


def test_forgetting_leaves_no_trace(store):
    store.history.learn(lessons([letter(f"{CLIENT}, {OPPONENT}"), letter(f"{NORA}, ida@corp.example", sender=CLIENT)]))
    history, traces = store.history.reader(), Traces(CLIENT.__eq__, ())
    (mark,), (thread,) = history.marks([CLIENT]), history.marks(["subject lunch"])
    assert not history.new_among([CLIENT]) and mark in history.thread(thread)
    assert store.history.about_person(traces)[0].startswith(f"{CLIENT}: messages to it 1, from it 1")
    assert store.history.erase_person(traces) == 4
    assert history.new_among([CLIENT]) and not history.destinations([CLIENT, "@client.example"])
    (remaining,) = history.contacts(NORA, [CLIENT, OPPONENT]).values()
    assert remaining.companions and mark not in remaining.companions + history.thread(thread)


def test_retention_counts_from_learning(store):
    store.history.learn(lessons([letter(CLIENT)]))
    assert store.history.prune(time.time() - 86400) == 0
    assert store.history.prune(time.time() + 86400) == 7
    assert store.history.reader().new_among([CLIENT])


def test_learning_again_renews_an_entry(store, monkeypatch):
    now = time.time()
    with monkeypatch.context() as earlier:
        earlier.setattr(time, "time", lambda: now - 10 * 86400)
        store.history.learn(lessons([letter(CLIENT), letter(OPPONENT)]))
    store.history.learn(lessons([letter(CLIENT)]))
    assert store.history.prune(now - 86400) == 3
    assert store.history.reader().new_among([CLIENT, OPPONENT]) == {OPPONENT}


def test_an_event_loop_is_answered_from_memory_or_not_at_all(store):
    store.history.learn(lessons([letter(CLIENT)]))

    async def ask(address):
        try:
            return not store.history.reader().new_among([address])
        except WouldWait:
            return None

    wait_for(lambda: asyncio.run(ask(CLIENT)))
    assert asyncio.run(ask(OPPONENT)) is None
