"""What cannot be read says so, and ordinary files are no reason to stop mail."""

import gzip
import random
import wave
from contextlib import closing
from io import BytesIO

import numpy as np
import pytest
import zxingcpp
from asn1crypto import cms
from PIL import Image, ImageDraw, ImageFilter

from mailweir import Scanner
from mailweir.core.content import Status
from tests.extract import containers as c
from tests.extract import documents as d
from tests.extract.checks import LINE, text_of, unread

NOISE = random.Random(0).randbytes(2000)
LOGO = d.saved(d.picture("Co", size=(99, 80)).save, "png")


def locked_zip():
    data = bytearray(c.zip_of({"a.txt": "a"}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    return bytes(data)


def detached_signature():
    content = {
        "version": "v1",
        "digest_algorithms": [],
        "encap_content_info": {"content_type": "data"},
        "signer_infos": [],
    }
    return cms.ContentInfo({"content_type": "signed_data", "content": content}).dump()


def silence():
    out = BytesIO()
    with wave.open(out, "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(800))
    return out.getvalue()


def page(blur):
    lines = ["The board met on Monday and went through the plans for the spring."] * 8
    return d.picture(*lines, size=(1000, 560)).filter(ImageFilter.GaussianBlur(blur))


FILES = {
    "pdf with a password": (lambda: d.pdf(lambda canvas: None, encrypt="secret"), Status.ENCRYPTED),
    "zip with a password": (locked_zip, Status.ENCRYPTED),
    "7z with a password": (lambda: c.seven_zip_of({"a": "a"}, password="secret"), Status.ENCRYPTED),
    "docx with a password": (lambda: c.compound_file({"EncryptedPackage": NOISE}), Status.ENCRYPTED),
    "doc with a password": (lambda: d.old_word("ab", flags=0x100), Status.ENCRYPTED),
    "xls with a password": (lambda: c.compound_file({"Workbook": b"\x2f\0\0\0"}), Status.ENCRYPTED),
    "odt with a password": (lambda: d.open_document("text", manifest="<encryption-data/>"), Status.ENCRYPTED),
    "s/mime": (lambda: bytes.fromhex("308006092a864886f70d010703") + NOISE, Status.ENCRYPTED),
    "binary pgp": (lambda: b"\x85\x01\x0c\x03" + NOISE, Status.ENCRYPTED),
    "unknown": (lambda: NOISE, Status.UNSUPPORTED),
    "binary behind text": (lambda: b"text " * 1000 + NOISE, Status.UNSUPPORTED),
    "rar": (lambda: b"Rar!\x1a\x07\0" + NOISE, Status.UNSUPPORTED),
    "video": (lambda: b"\0\0\0\x18ftypmp42" + NOISE, Status.UNSUPPORTED),
    "audio": (silence, Status.UNSUPPORTED),
    "postscript": (lambda: b"%!PS-Adobe-3.0\n", Status.UNSUPPORTED),
    "other compound file": (lambda: c.compound_file({"VisioDocument": NOISE}), Status.UNSUPPORTED),
    "cut pdf": (lambda: d.pdf_with_black_box("a")[:300], Status.FAILED),
    "cut docx": (lambda: d.word_xml("a")[:-30], Status.FAILED),
    "cut image": (lambda: d.saved(d.photo().save, "png")[:2000], Status.FAILED),
    "cut gzip": (lambda: gzip.compress(b"a" * 99)[:-6], Status.PARTIAL),
    "cut winmail": (lambda: c.winmail(files=[("a", b"a" * 99)])[:-9], Status.PARTIAL),
    "broken xml": (lambda: d.word_xml("<w:r><<"), Status.PARTIAL),
}


@pytest.mark.parametrize("kind", FILES)
def test_unread_file_has_its_status(extractor, kind):
    write, status = FILES[kind]
    content = extractor.read_message(c.message(c.attachment(write(), "a.txt", "text/plain"), b"\n" + LINE.encode()))
    assert set(unread(content).values()) == {status}
    assert LINE in text_of(content)


@pytest.mark.parametrize(
    "data",
    [
        LOGO,
        detached_signature(),
        b"-----BEGIN PGP SIGNATURE-----\n\niQEz\n-----END PGP SIGNATURE-----\n",
        b"",
    ],
    ids=["logo", "s/mime signature", "pgp signature", "empty"],
)
def test_file_without_text_needs_no_worker(extractor, data):
    content = extractor.read_simple_message(c.message(c.attachment(data, "a")))
    assert [part.status for part in content.parts if part.path == "a"] == [Status.NO_TEXT]


def test_attachments_are_listed_by_content_at_every_depth(extractor):
    content = extractor.read_file(c.zip_of({"a.txt": d.pdf_with_black_box("a"), "b.pdf": d.old_word("ab")}), "c.png")
    assert [attachment[:2] for attachment in content.attachments] == [
        ("c.png", "application/zip"),
        ("a.txt", "application/pdf"),
        ("b.pdf", "application/msword"),
    ]


def test_scan_that_cannot_be_made_out_is_unread(extractor):
    assert not unread(extractor.read_file(d.saved(page(0).save, "png"), "a"))
    assert unread(extractor.read_file(d.saved(page(6).save, "png"), "a")) == {"a": Status.PARTIAL}
    assert unread(extractor.read_file(d.saved(page(6).save, "pdf"), "a")) == {"a/page 1": Status.PARTIAL}


def test_a_light_photo_and_a_qr_code_are_no_scanned_pages(extractor):
    photo = Image.new("RGB", (1200, 900), "lightblue")
    ImageDraw.Draw(photo).ellipse((400, 300, 800, 600), "darkred")
    code = Image.fromarray(np.asarray(zxingcpp.create_barcode("Open daily " * 9, zxingcpp.QRCode).to_image()))
    assert not unread(extractor.read_file(d.saved(photo.save, "jpeg"), "a"))
    assert not unread(extractor.read_file(d.saved(code.resize((768, 768)).save, "png"), "a"))


def test_ordinary_mail_passes():
    def invoice(canvas):
        lines = ["Invoice 2027-0114", "Ann Roy, 12 Mill Lane", "Total EUR 1,250.00", "IBAN DE02 1203 0000 0000 2020 51"]
        for number, line in enumerate(lines):
            canvas.drawString(50, 700 - 20 * number, line)

    guests = "".join(f"ATTENDEE;CN=Maria Smith{n}:mailto:guest{n}@far.example\n" for n in range(40))
    files = [
        d.pdf(invoice),
        d.slides(lambda slide: slide.shapes.add_picture(BytesIO(LOGO), 0, 0)),
        d.word(lambda document: document.add_paragraph("Minutes of the meeting")),
        d.saved(d.photo().save, "jpeg"),
        detached_signature(),
        f"BEGIN:VCALENDAR\n{guests}END:VCALENDAR\n".encode(),
    ]
    with closing(Scanner()) as scanner:
        verdict = scanner.scan(c.message(*map(c.attachment, files)), "a@corp.example", ["b@far.example"])
    assert verdict.decision.action == "pass"
