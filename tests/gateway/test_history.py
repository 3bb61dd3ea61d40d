"""A running gateway learns who writes to whom, and holds by it."""

import json
import time

import pytest

from tests.audit.support import mbox
from tests.predict.recipients.letters import CLIENT, NORA, OPPONENT, letter, reply_about_the_lease, weeks_of_work
from tests.rig.tools import wait_for

SLIP = "david.cole@cilent.example"
OFTEN = 3


def send(gateway, to, raw=None):
    """Whether it was held."""
    reply = gateway.send((raw or letter(to)).replace(b"\n", b"\r\n"), [to], NORA)
    assert reply.startswith("250")
    return "Held" in reply


def write_often(gateway, to):
    """Only a slip in a well-known address holds a plain message."""
    assert not any(send(gateway, to, letter(to, f"Note {number}.")) for number in range(OFTEN))


def is_known(gateway, address, messages=1):
    with gateway.store() as store:
        return any(known.sent >= messages for known in store.history.reader().destinations([address]).values())


def test_only_delivered_and_released_mail_teaches(start_gateway, database, tmp_path):
    one_store = {"data_dir": tmp_path / "data"} | ({"database": database} if database else {})
    first, second = start_gateway(**one_store), start_gateway(**one_store)
    write_often(first, CLIENT)
    wait_for(lambda: is_known(first, CLIENT, OFTEN), "the history to learn")
    assert send(second, SLIP)
    assert second.command("quarantine", "reject", second.holds()[0].id, "--reason", "mistyped").returncode == 0
    assert send(second, SLIP, letter(SLIP, "Again."))
    assert second.metric("mailweir_recipient_holds_total", kind="slip") == 2
    assert second.command("quarantine", "release", second.holds()[0].id, "--reason", "their new name").returncode == 0
    assert not send(first, SLIP)


def test_an_archive_starts_the_history_and_an_address_can_be_forgotten(gateway, tmp_path):
    (tmp_path / "sent.mbox").write_bytes(mbox([*weeks_of_work(), letter(NORA, sender=SLIP), letter("")]))
    learnt = gateway.command("history", "learn", tmp_path / "sent.mbox")
    assert "sent and 1 received" in learnt.stdout, learnt.stderr
    assert send(gateway, SLIP)
    assert send(gateway, OPPONENT, reply_about_the_lease(OPPONENT))
    assert not send(gateway, CLIENT, reply_about_the_lease(CLIENT))
    gateway.stop()

    def risks():
        return json.loads(gateway.command("scan", "--json", tmp_path / "draft.eml").stdout)["recipient_risks"]

    (tmp_path / "draft.eml").write_bytes(letter(SLIP))
    assert risks()[SLIP]["instead"] == CLIENT
    assert gateway.command("history", "forget", f"David Cole <{CLIENT.upper()}>").stdout.startswith("Forgot")
    assert risks()[SLIP]["kind"] != "slip"
    wrong = gateway.command("history", "learn", tmp_path / "sent.mbox", "--domain", "crop.example")
    assert (wrong.returncode, "no message is from crop.example" in wrong.stderr) == (2, True)


def test_the_setting_switches_it_off(start_gateway):
    gateway = start_gateway(history=False)
    assert [send(gateway, to) for to in (CLIENT, SLIP, "ann@gmial.com")] == [False, False, True]
    gateway.stop()
    assert not is_known(gateway, CLIENT)


@pytest.mark.slow
def test_mail_flows_while_the_database_is_away(start_gateway, postgresql):
    gateway = start_gateway(database=postgresql.new_database())
    postgresql.crash()
    try:
        write_often(gateway, CLIENT)
        assert gateway.send(letter("ann@gmial.com").replace(b"\n", b"\r\n"), ["ann@gmial.com"], NORA).startswith("451")
        assert gateway.metric("mailweir_recipient_checks_skipped_total") >= 1
        assert "slip" in gateway.events("decision")[0]["skipped_checks"]
    finally:
        postgresql.start()
    wait_for(lambda: is_known(gateway, CLIENT, OFTEN), "the history to catch up")
    slips = (CLIENT.replace("cole", f"cole{extra}") for extra in "abcdefghijklmnop")
    wait_for(lambda: time.sleep(0.5) or send(gateway, next(slips)), "the checks to run again")
