"""The pages where a recipient fetches a message."""

import hashlib
import itertools
import random
import re
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from sqlalchemy import func, select, update

from mailweir.store import parcels
from mailweir.store.actions import Act
from mailweir.store.events import Kind
from mailweir.store.personal import Traces
from mailweir.store.tables.delivery import links, parcel_content
from tests.doors.console.conftest import QUIET
from tests.gateway.support import (
    CARDS,
    POLICY,
    Recipient,
    arrival,
    link_in,
    mail_to,
    parsed,
    reference_in,
    release,
    wait_until_dispatched,
    with_files,
)
from tests.rig.gateway import RunningGateway
from tests.rig.mail import OUTSIDER, SENDER, card, held_message, message
from tests.rig.sink import Sink
from tests.rig.tools import program, wait_for

_numbers = itertools.count()


class Site:
    def __init__(self, gateway, sink):
        self.gateway, self.sink = gateway, sink

    def send(self, raw=None, people=1):
        addresses = [f"desk{next(_numbers)}@link.example" for _ in range(people)]
        reference = reference_in(self.gateway.send(raw or with_files(), addresses))
        return reference, *(Recipient(self.sink, each, link_in(arrival(self.sink, each))) for each in addresses)

    def history(self, reference, kind):
        with self.gateway.store() as store:
            return [(event.recipients, event.detail) for event in store.events.of(reference) if event.kind is kind]

    def change(self, reference, **values):
        with self.gateway.store() as store, store.database.write() as connection:
            connection.execute(update(links).where(links.c.reference == reference).values(values))


@pytest.fixture(scope="module")
def _site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pickup")
    (folder / "policy.yaml").write_text(POLICY)
    with (
        Sink() as sink,
        RunningGateway(folder, sink.address, policy=folder / "policy.yaml", pickup="127.0.0.1:0") as gateway,
    ):
        yield Site(gateway, sink)


@pytest.fixture
def site(_site):
    yield _site
    _site.sink.hook = lambda line: None
    assert _site.gateway.events("pickup_failed") == []


def wrong(code):
    return f"{(int(code) + 1) % 10**6:06}"


@pytest.mark.slow
def test_on_a_phone_without_scripts(site):
    name = f"Überweisung für Jane Doe {card(3)} {'lang_' * 20}.csv"
    reference, reader = site.send(with_files("Zeile eins\n<b>zwei</b>", files=[(name, CARDS)]))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)
        page = browser.new_page(java_script_enabled=False, viewport={"width": 320, "height": 640}, locale="de-DE")
        page.goto(reader.url)
        page.get_by_role("button", name="Code anfordern").click()
        page.get_by_role("link", name="Français").click()
        code = re.search(r"lautet (\d+)", parsed(arrival(site.sink, reader.address, 2).raw).get_content())[1]
        page.get_by_label("Code reçu").fill(f"{code[:3]} {code[3:]}")
        page.keyboard.press("Enter")
        expect(page.locator("pre")).to_have_text("Zeile eins\n<b>zwei</b>")
        assert page.evaluate("document.documentElement.scrollWidth") <= 320
        with page.expect_download() as download:
            page.get_by_role("link", name="Überweisung").click()
        assert (download.value.suggested_filename, download.value.path().read_bytes()) == (name, CARDS)
        page.get_by_role("button", name="Fermer").click()
        expect(page.get_by_role("button", name="Recevoir un code")).to_be_visible()
    text, file = (detail for _, detail in site.history(reference, Kind.OPENED))
    assert (text, file.endswith(".csv"), card(3) in file + site.gateway.log) == ("text", True, False)


def test_the_link_alone_shows_nothing_and_changes_nothing(site):
    reference, reader, other = site.send(people=2)
    other.open()
    stolen = {"Cookie": "; ".join(f"{each.name}={each.value}" for each in other.cookies)}
    for suffix in ("", "/0", "/1", "/2", "?step=code"):
        shown = reader.get(suffix, headers=stolen).text
        assert not [
            word for word in ("Bookings", "attached", "cards.csv", "corp.example", reader.address) if word in shown
        ]
    assert (len(mail_to(site.sink, reader.address)), len(site.history(reference, Kind.OPENED))) == (1, 1)


@pytest.mark.parametrize(
    "path", ["/", "/queue", "/login", "/api/v1/check", "/static/console.css", "/p/a/b", "/p/%00/%C3%A9/2"]
)
def test_nothing_else_is_served(site, path):
    response = Recipient(site.sink, "", f"http://{site.gateway.settings['pickup']}").get(path)
    assert (response.status_code, "default-src 'none'" in response.headers["content-security-policy"]) == (404, True)


def test_html_is_shown_as_text_and_a_file_is_only_ever_downloaded(site):
    markup = "<p>Hello <img src=x.png>Ann</p><script>alert(1)</script>"
    _, reader = site.send(message(markup, "<i>Pay</i>", "Content-Type: text/html\n"))
    page = reader.open().text
    assert ("Hello" in page, re.search("<(img|script|i)\\b", page)) == (True, None)
    headers = reader.get("/0").headers
    assert (headers["content-type"], headers["content-disposition"][:11]) == ("application/octet-stream", "attachment;")
    assert [reader.get(suffix).status_code for suffix in ("/1", "/2", "/-1", "/x")] == [404] * 4


def test_a_code_works_once_for_its_own_link_and_not_for_long(site):
    reference, reader, other = site.send(people=2)
    code = reader.ask_for_code()
    reader.post(do="code")  # a double click
    assert "Bookings" not in other.post(do="open", code=code).text
    assert "Bookings" in reader.post(do="open", code=code).text
    assert "used up" in Recipient(site.sink, "", reader.url).post(do="open", code=code).text
    code = other.ask_for_code()
    site.change(reference, codes_sent_at=[time.time() - parcels.CODE_SECONDS - 1])
    assert "too old" in other.post(do="open", code=code).text


def test_a_double_click_opens_the_message_though_the_first_answer_is_dropped(site):
    reference, reader = site.send()
    code = reader.ask_for_code()
    form, other_form = (re.search(r'name="form" value="(\w+)', reader.get("?step=enter").text)[1] for _ in range(2))
    pages = [
        Recipient(site.sink, "", reader.url).post(do="open", code=code, form=each)
        for each in (form, form, other_form, "")
    ]
    assert ["Bookings" in page.text for page in pages] == [True, True, False, False]
    with site.gateway.store() as store:
        times = [event.at for event in store.events.of(reference) if event.kind is Kind.OPENED]
    assert times
    assert all(later - earlier >= parcels.DOUBLE_CLICK_SECONDS for earlier, later in itertools.pairwise(times))


def test_only_a_link_that_was_opened_and_not_withdrawn_teaches_the_history(start_gateway, sink, write, database):
    quick = "import mailweir.gateway.dispatcher as d; d.UPKEEP_SECONDS = d.POLL_SECONDS = 0.05"
    settings = {"notices_per_hour": 10} | ({"database": database} if database else {})
    site = Site(start_gateway(policy=write(POLICY), pickup="127.0.0.1:0", prelude=quick, **settings), sink)
    reference, *readers = site.send(people=3)
    right, wrong_one, unopened = readers
    right.open()
    wrong_one.open()
    with site.gateway.store() as store:
        store.parcels.withdraw(reference, [wrong_one.address], Act("nora", ""))
        assert store.parcels.take_lessons(time.time()) == []
        with store.database.write() as connection:
            connection.execute(update(links).values(teaches_at=links.c.teaches_at - parcels.SECOND_THOUGHTS_SECONDS))
    site.change(reference, expires_at=time.time())
    assert f"{unopened.address}" in parsed(sink.wait("Subject: Your message was not opened")[0].raw).get_content()
    with site.gateway.store() as store:
        assert [not store.history.reader().new_among([each.address]) for each in readers] == [True, False, False]


def test_tries_and_code_mails_are_limited(site):
    reference, reader = site.send()
    for _ in range(parcels.MOST_FAILURES // parcels.TRIES_FOR_A_CODE):
        code = reader.ask_for_code()
        for _ in range(parcels.TRIES_FOR_A_CODE):
            reader.post(do="open", code=wrong(code))
        assert "Bookings" not in reader.post(do="open", code=code).text
    assert (reader.post(do="code").status_code, len(site.history(reference, Kind.WITHDRAWN))) == (410, 1)
    _, reader = site.send()
    for _ in range(parcels.CODES_AN_HOUR):
        reader.post(do="open", code=wrong(reader.ask_for_code()))
    assert "Too many codes" in reader.post(do="code").text
    assert len(mail_to(site.sink, reader.address)) == 1 + parcels.CODES_AN_HOUR


def test_a_code_that_the_relay_refuses_is_not_called_sent(site):
    _, reader = site.send()
    site.sink.on("RCPT", "451 4.3.0 Later")
    assert "could not be sent" in reader.post(do="code").text
    site.sink.hook = lambda line: None
    assert "Bookings" in reader.open().text


def test_a_passcode_is_needed_as_well(site):
    address = f"desk{next(_numbers)}@partner.example"
    release(site.gateway, reference_in(site.gateway.send(held_message(), [address])), "link", passcode="Blaue Möwe")
    invitation = arrival(site.sink, address)
    assert b"passcode" in invitation.raw
    reader = Recipient(site.sink, address, link_in(invitation))
    code = reader.ask_for_code()
    tries = [(code, ""), (code, "blaue möwe"), (wrong(code), "Blaue Möwe"), (code, " Blaue Mo\u0308we")]
    opened = [card() in reader.post(do="open", code=each, passcode=passcode).text for each, passcode in tries]
    assert opened == [False, False, False, True]


def test_withdrawal_and_expiry_end_open_sessions_and_erase_the_message(start_gateway, sink, write, database):
    quick = "import mailweir.gateway.dispatcher as d; d.UPKEEP_SECONDS = d.POLL_SECONDS = 0.05"
    settings = {"database": database} if database else {}
    site = Site(start_gateway(policy=write(POLICY), pickup="127.0.0.1:0", prelude=quick, **settings), sink)
    reference, first, second = site.send(people=2)
    with site.gateway.store() as store:
        store.rotate_key()
        first.open()
        second.open()
        assert store.parcels.withdraw(reference, [first.address], Act("nora", "")) == [first.address]
        assert store.parcels.withdraw(reference, [first.address], Act("nora", "")) == []
        assert (first.get("/2").status_code, "withdrawn" in first.get().text, second.get("/2").content) == (
            410,
            True,
            CARDS,
        )
        site.change(reference, expires_at=time.time())
        assert "expired" in second.get("/2").text
        assert wait_for(lambda: site.history(reference, Kind.LINK_EXPIRED)) == [([second.address], "")]
        with store.database.read() as connection:
            assert connection.scalar(select(func.count()).select_from(parcel_content)) == 0


def test_a_restore_pauses_links_so_that_a_withdrawn_one_stays_shut(start_gateway, sink, write, tmp_path):
    site = Site(gateway := start_gateway(policy=write(POLICY), pickup="127.0.0.1:0"), sink)
    (reference, wrong_one), (_, right_one) = site.send(), site.send()
    wait_until_dispatched(gateway)
    with gateway.store() as store:
        store.back_up(tmp_path / "backup")
    gateway.stop()
    gateway.settings["data_dir"] = tmp_path / "backup"
    gateway.start()
    assert [each.post(do="code").status_code for each in (wrong_one, right_one)] == [503, 503]
    assert gateway.command("database", "resume-links", reference).returncode == 0
    assert (wrong_one.get().status_code, "Bookings" in right_one.open().text) == (410, True)


def test_the_sender_hears_of_a_link_sees_it_opened_and_withdraws_it(start_gateway, sink, write):
    settings = {"pickup": "127.0.0.1:0", "console": "127.0.0.1:0", "notices_per_hour": 10}
    site = Site(start_gateway(policy=write(POLICY), **settings), sink)
    _, reader = site.send()
    reader.open()
    reader.get("/2")
    sender = Recipient(sink, SENDER, link_in(arrival(sink, SENDER)))
    assert "cards.csv" in sender.get().text
    assert "rule own-secret" in site.gateway.send(message(sender.url))
    assert "withdrawn" in sender.post(withdraw=reader.address).text
    assert reader.get("/2").status_code == 410


def test_a_persons_report_and_erasure_reach_her_links(site):
    reference, hers, his = site.send(people=2)
    hers.open()
    traces = Traces(hers.address.__eq__, [])
    with site.gateway.store() as store:
        assert store.parcels in store.personal
        sent, opened = store.parcels.about_person(traces)
        assert (f"{reference}: sent by link" in sent, "opened “text”" in opened) == (True, True)
        assert (store.parcels.erase_person(traces), store.parcels.about_person(traces)) == (1, [])
        assert (hers.get().status_code, his.get().status_code) == (404, 200)
        assert store.parcels.erase_person(Traces(lambda _: False, [reference])) == 1  # it holds her data
    assert his.get().status_code == 410


def test_a_quoted_link_goes_back_to_its_own_recipient_only(site):
    address = f"desk{next(_numbers)}@partner.example"
    release(site.gateway, reference_in(site.gateway.send(held_message(), [address])), "link")
    quoted = "".join(f"> {line}\n" for line in parsed(arrival(site.sink, address).raw).get_content().splitlines())
    assert site.gateway.send(message(f"Did it work?\n\n{quoted}"), [address.upper()]).startswith("250 2.0.0 Queued as")
    assert "rule own-secret" in site.gateway.send(message(quoted), [address, OUTSIDER])


@pytest.mark.slow
def test_fifty_megabytes_stay_within_the_memory_budget(start_gateway, sink, write):
    site = Site(
        start_gateway(
            policy=write(POLICY.replace("types: any,", "types: any, unread: unsupported,")), pickup="127.0.0.1:0"
        ),
        sink,
    )
    content = random.Random(1).randbytes(37_000_000)
    raw = with_files(files=[("survey.bin", content)])
    _, reader = site.send(raw)
    reader.open()
    assert hashlib.sha256(reader.get("/2").content).digest() == hashlib.sha256(content).digest()
    assert (len(raw) > 50_000_000, reader.get("/0").content == raw) == (True, True)
    assert sum(peak_memory(site.gateway.pid)) < 2_000_000_000


def peak_memory(pid):
    """Of a process and all below it. Their sum overstates it: they share pages, and peak at different times."""
    yield int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in children.read_text().split():
            yield from peak_memory(child)
