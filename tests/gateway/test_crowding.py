"""Scans that compete for cores and memory."""

import io
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from PIL import Image, ImageDraw

from tests.extract.containers import attachment
from tests.extract.containers import message as mime
from tests.rig.staged_reader import PRELUDE, Order
from tests.rig.tools import wait_for

CHEAP = rb"{\rtf1 The agenda for Monday.}"
TWO_CORES = f"{PRELUDE}import mailweir.gateway.admission as a; a.usable_cores = lambda: 2\n"


def mail_with(file, top=b""):
    return top + mime(attachment(file, "notes.rtf"))


@pytest.fixture
def clients():
    threads = ThreadPoolExecutor(4)
    yield threads
    threads.shutdown(wait=False)


def scan_processes(gateway):
    """All below the supervisor's own children, which it may still be starting when the gateway first answers."""
    return [below for child in gateway.children() for below in child.children(recursive=True)]


def test_a_cheap_file_overtakes_costly_ones_and_idle_processes_retire(start_gateway, tmp_path, clients):
    gateway = start_gateway(prelude=f"{TWO_CORES}a.usable_cores = lambda: 1; a.SPARE_SECONDS = a.WARM_SECONDS = 2")
    family = psutil.Process(gateway.pid)
    first, second = Order(tmp_path / "first", "work"), Order(tmp_path / "second", "spin")
    running = clients.submit(gateway.send, mail_with(first.file))
    wait_for(lambda: first.readers)
    queued = clients.submit(gateway.send, mail_with(second.file))
    wait_for(lambda: second.readers and not psutil.pid_exists(second.readers[0]), "its trial to end")
    assert gateway.send(mail_with(CHEAP)).startswith("250 2.0.0 Queued")
    assert gateway.metric("mailweir_scans_waiting") == 1
    assert scan_processes(family)
    second.finish()
    first.finish()
    assert [each.result()[:16] for each in (running, queued)] == ["250 2.0.0 Queued"] * 2
    wait_for(lambda: not scan_processes(family), "the scan processes to retire")


def test_a_late_scan_is_a_451_and_the_retry_takes_over_what_it_read(start_gateway, tmp_path):
    impatient = (
        "import mailweir.gateway.scan_pool as s; s.AFTER_SCAN_SECONDS = 28; s.PATIENT_SECONDS = 0; a.WARM_SECONDS = 0.5"
    )
    gateway = start_gateway(scan_seconds=1, prelude=f"{TWO_CORES}{impatient}")
    order = Order(tmp_path / "order", "starve")
    assert gateway.send(mail_with(order.file, b"Received: first try\r\n")).startswith("451 4.3.2")
    [reader] = wait_for(lambda: order.readers)
    wait_for(lambda: psutil.Process(reader).status() == psutil.STATUS_STOPPED)
    scan_process = psutil.Process(reader).parent()
    os.kill(reader, signal.SIGCONT)
    wait_for(lambda: not scan_process.is_running(), "the process to retire, with its own memory of the file")
    retry = mail_with(order.file, b"Received: second try\r\n")
    assert "Queued" in wait_for(lambda: (reply := gateway.send(retry)).startswith("250") and reply)
    assert (order.readers, gateway.holds()) == ([reader], [])


def test_scans_that_outgrow_the_budget_take_turns(start_gateway, tmp_path, clients):
    small_promises = "a.SLOW_MEMORY = 250 << 20; a.QUICK_MEMORY = 100 << 20"
    gateway = start_gateway(max_memory="1GiB", prelude=TWO_CORES + small_promises)
    first, second = (Order(tmp_path / name, "work", 330) for name in ("first", "second"))
    replies = [clients.submit(gateway.send, mail_with(first.file))]
    wait_for(lambda: first.readers and psutil.Process(first.readers[0]).memory_info().rss > 330 << 20)
    wait_for(lambda: gateway.metric("mailweir_memory_bytes") > 450 << 20)
    replies.append(clients.submit(gateway.send, mail_with(second.file)))
    wait_for(lambda: second.readers and not psutil.pid_exists(second.readers[-1]), "the second to be stopped")
    assert gateway.metric("mailweir_memory_bytes") < 1 << 30
    first.finish()
    second.finish()
    assert [each.result()[:16] for each in replies] == ["250 2.0.0 Queued"] * 2
    assert len(first.readers) == 1 < len(second.readers)


def test_mail_with_a_known_logo_needs_no_scan_process(start_gateway):
    gateway = start_gateway(prelude=f"{TWO_CORES}a.SPARE_SECONDS = a.WARM_SECONDS = 1")
    family = psutil.Process(gateway.pid)
    picture = Image.new("L", (900, 100), "white")
    ImageDraw.Draw(picture).text((20, 20), "Visa 4539 1488 0343 6467", font_size=48)
    picture.save(file := io.BytesIO(), "PNG")
    assert "Held" in gateway.send(mail_with(file.getvalue()))
    wait_for(lambda: not scan_processes(family), "the scan process to retire")
    assert "Held" in gateway.send(b"X-Serial: 2\r\n" + mail_with(file.getvalue()))
    assert not scan_processes(family)
