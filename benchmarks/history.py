"""What a large history costs the gateway: `python -m benchmarks.history ARCHIVE FOLDER`. Needs Linux."""

import argparse
import smtplib
import time
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from random import Random

from faker import Faker

from benchmarks.mail import read_archive
from benchmarks.processes import Server, gateway, sink
from mailweir.core.addresses import Organisation
from mailweir.core.evidence import Envelope
from mailweir.core.history import Lesson
from mailweir.extract import Extractor
from mailweir.gateway.learning import FLUSH_SECONDS
from mailweir.predict.recipients.lessons import lesson_of
from mailweir.store import Store

SENDERS, CONTACTS, OUTSIDERS, FIRMS = 10_000, 50, 200_000, 20_000
NEW = 0.05  # the share of timed messages that go to an address which nobody has written to
ROUNDS, A_ROUND = 6, 500
A_THREAD = 5  # messages

parser = argparse.ArgumentParser("python -m benchmarks.history", description=__doc__)
parser.add_argument("archive", type=Path, help="ordinary mail, for its text")
parser.add_argument("folder", type=Path, help="for the history, which a later run uses again")
parser.add_argument("--messages", type=int, default=5_000_000, help="learn this many")


class People:
    """Made up. Each sender writes to 50 outsiders, a third of them private."""

    def __init__(self) -> None:
        faker = Faker()
        faker.seed_instance(0)
        given, family = ([make().lower() for _ in range(3000)] for make in (faker.first_name, faker.last_name))
        self._given, self._family = given, family
        self._firms = [f"{faker.word()}{name}.example" for name in islice(cycle(family), FIRMS)]

    def envelopes(self, random: Random, new: float = 0) -> Iterator[Envelope]:
        while True:
            offset = random.randrange(1, 10**6) * OUTSIDERS if random.random() < new else 0
            yield self._envelope(random.randrange(SENDERS), random.randrange(CONTACTS), offset)

    def sender_by_sender(self, count: int) -> Iterator[Envelope]:
        """In this order a history is learnt fastest."""
        random = Random(0)
        for sender in range(SENDERS):
            yield from random.choices([self._envelope(sender, it) for it in range(CONTACTS)], k=count // SENDERS)

    def _envelope(self, sender: int, number: int, offset: int = 0) -> Envelope:
        contact = Random(sender * CONTACTS + number).randrange(OUTSIDERS) + offset
        domain = self._firms[contact % FIRMS] if contact % 3 else "post.example"
        return Envelope(f"{self._name(~sender * 10**13)}@corp.example", (f"{self._name(contact)}@{domain}",))

    def _name(self, seed: int) -> str:
        random = Random(seed)
        return f"{random.choice(self._given)}.{random.choice(self._family)}"


def learn(folder: Path, people: People, mail: Sequence[bytes], count: int) -> None:
    extractor, organisation, started = Extractor(), Organisation(["corp.example"]), time.process_time()
    texts = [lesson_of(extractor.read_without_files(raw), Envelope("", ()), organisation, 0, False) for raw in mail]
    lessons = (
        Lesson(to.sender, to.recipients, number, False, [to.sender], {"subject": f"{number // A_THREAD}"}, text.opening)
        for number, (to, text) in enumerate(zip(people.sender_by_sender(count), cycle(texts)), 1)
    )
    with Store.open(folder / "data", key_file=folder / "key") as store:
        while batch := list(islice(lessons, 10_000)):
            store.history.learn(batch)
    print(f"Learnt {count:,} messages in {time.process_time() - started:,.0f} s of CPU time")


def cpu_for(proxy: Server, mail: Sequence[tuple[Envelope, bytes]]) -> float:
    before = proxy.cpu_seconds()
    with smtplib.SMTP("127.0.0.1", proxy.port) as client:
        for envelope, raw in mail:
            try:
                client.sendmail(envelope.sender, envelope.recipients, raw)
            except smtplib.SMTPDataError:  # blocked
                continue
    time.sleep(3 * FLUSH_SECONDS)  # learning counts too
    return proxy.cpu_seconds() - before


def main() -> None:
    arguments = parser.parse_args()
    folder, people = arguments.folder, People()
    messages, spare = read_archive(arguments.archive, ROUNDS * A_ROUND)
    if not (folder / "data").exists():
        learn(folder, people, spare, arguments.messages)
    print(f"The database has {sum(file.stat().st_size for file in (folder / 'data').iterdir()) / 1e6:,.0f} MB")
    mail = zip(people.envelopes(Random(), NEW), cycle(messages))
    settings = {"domains": "corp.example", "freemail_domains": "post.example", "workers": 1, "notices_per_hour": 0}
    with (
        sink(folder) as relay,
        gateway(folder, relay, history=False, **settings) as off,
        gateway(folder, relay, data_dir=folder / "data", **settings) as on,
    ):
        rounds = [list(islice(mail, A_ROUND)) for _ in range(ROUNDS + 1)]
        _, *timed = [(cpu_for(off, sample), cpu_for(on, sample)) for sample in rounds]
        without, with_history = (sum(seconds) / ROUNDS / A_ROUND * 1000 for seconds in zip(*timed, strict=True))
        print(f"A message takes {without:.2f} ms without history, and {with_history:.2f} ms with it")
        print(f"That is {with_history / without - 1:.0%} more, with learning")
        print(f"Memory: {sum(off.megabytes('Pss')):.0f} MB without, {sum(on.megabytes('Pss')):.0f} MB with")


if __name__ == "__main__":
    main()
