import bz2
import gzip
import lzma
import os

import pytest

from mailweir.core.errors import ConfigError
from mailweir.extract import stored_messages
from tests.extract import containers as c

SEPARATOR = b"From a@corp.example Mon Jan  4 10:00:00 2027\n"
MAIL = b"From: a@corp.example\nSubject: a\n\nHello\n"


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_mbox_is_split_and_unescaped(tmp_path, pack):
    path = tmp_path / "box"
    path.write_bytes(pack(SEPARATOR + MAIL + b">From here\n>>From there\nFrom now on\n\n" + SEPARATOR + MAIL + b"\n"))
    assert list(map(tuple, stored_messages(path))) == [
        (f"{path}#1", MAIL + b"From here\n>From there\nFrom now on\n"),
        (f"{path}#2", MAIL),
    ]


def test_messages_that_span_reads_stay_whole(tmp_path):
    mails = [MAIL + b"a" * (4000 + size) + b"\n" for size in range(600)]
    (tmp_path / "box").write_bytes(b"".join(SEPARATOR + mail + b"\n" for mail in mails))
    progress = []
    assert [message.raw for message in stored_messages(tmp_path, on_read=progress.append)] == mails
    assert progress[0] < sum(progress) == (tmp_path / "box").stat().st_size


def test_folder_gives_its_mail_and_nothing_else(tmp_path):
    files = {
        "a.eml": MAIL,
        "box/cur/1:2,S": MAIL,
        "box/new/2": MAIL,
        "box/tmp/3": MAIL,
        "box/index": b"\0",
        "z/4.": MAIL,
    }
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    found = [os.path.relpath(message.source, tmp_path) for message in stored_messages(tmp_path)]
    assert found == ["a.eml", "box/cur/1:2,S", "box/new/2", "z/4."]


def test_outlook_file_is_a_message(tmp_path, extractor):
    (tmp_path / "a.msg").write_bytes(c.compound_file(c.outlook_item("Plans", "Hello")))
    (stored,) = stored_messages(tmp_path)
    content = extractor.read_message(stored.raw)
    assert dict(content.headers) == {"subject": "Plans", "to": "b@far.example"}
    assert ("body", "Hello") in [(part.path, part.text) for part in content.parts]


def test_missing_path_is_named(tmp_path):
    with pytest.raises(ConfigError, match="absent: no such file"):
        stored_messages(tmp_path / "absent")


def test_cut_archive_is_reported_after_its_whole_messages(tmp_path):
    (tmp_path / "a.mbox.gz").write_bytes(gzip.compress((SEPARATOR + MAIL + b"\n") * 3)[:-8])
    (tmp_path / "b.eml").write_bytes(MAIL)
    problems = []
    assert len(list(stored_messages(tmp_path, problems.append))) == 3
    assert "a.mbox.gz: the archive is damaged or cut off" in str(problems[0])
    with pytest.raises(ConfigError):
        list(stored_messages(tmp_path))


def test_mbox_with_cr_line_ends_is_split(tmp_path):
    (tmp_path / "box").write_bytes(((SEPARATOR + MAIL + b"\n") * 2).replace(b"\n", b"\r"))
    assert [message.raw for message in stored_messages(tmp_path)] == [MAIL, MAIL]


def test_a_source_names_one_message(tmp_path):
    box = tmp_path / "archive"
    box.write_bytes(b"".join(b"From a Mon Jan  4 10:00:00 2027\nSubject: %d\n\nb\n\n" % n for n in (1, 2, 3)))
    assert list(stored_messages(tmp_path / "archive#2")) == [(f"{box}#2", b"Subject: 2\n\nb\n")]
    with pytest.raises(ConfigError, match="it has no message 4"):
        stored_messages(tmp_path / "archive#4")


@pytest.mark.parametrize("name", ["takeout.zip", "Maildir.tar.gz", "mail.TGZ"])
def test_packed_folder_is_not_taken_for_one_message(tmp_path, name):
    (path := tmp_path / name).write_bytes(gzip.compress(b"mail/1.eml".ljust(512, b"\0") + MAIL))
    with pytest.raises(ConfigError, match="unpack it"):
        list(stored_messages(path))
