"""Pictures as people send them. Those that are read in every file format are in test_planted.py."""

import hashlib
import io
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import zxingcpp
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps
from reportlab.lib.utils import ImageReader

from mailweir.core.content import Status
from mailweir.core.shipped import MODELS
from mailweir.extract.pictures import search
from mailweir.extract.pictures.code_shapes import is_half_inked
from mailweir.extract.pictures.letters import respaced
from tests.extract import documents as d
from tests.extract.checks import CARD, LINE, part_at, unread

FONT = "DejaVuSans.ttf"
PROSE = [
    "The board met on Monday and went through",
    "the plans for the spring, which were agreed",
    "after a short debate about the new roof",
    "and the cost of heating the old hall.",
]
OTHER_PROSE = [line.replace("the", "our").replace("e", "a") for line in PROSE]


def text_of(content):
    return "".join(part.text for part in content.parts if part.path == "a")


def drawn(size, texts, height=24, paper="white", ink="black"):
    image = Image.new("RGB", size, paper)
    for place, text in texts.items():
        ImageDraw.Draw(image).multiline_text(place, text, ink, ImageFont.truetype(FONT, height), spacing=height // 2)
    return image


def gravel(size=(2400, 1800)):
    return Image.frombytes("RGB", (160, 120), random.Random(0).randbytes(57_600)).resize(size, Image.Resampling.BICUBIC)


def photo_of(thing, degrees):
    photo, turned = gravel(), thing.convert("RGBA").rotate(degrees, Image.Resampling.BILINEAR, expand=True)
    photo.paste(turned, (500, 300), turned)
    return photo


@pytest.fixture
def read(extractor):
    return lambda image, kind="jpeg": extractor.read_file(d.saved(image.save, kind), "a")


@pytest.mark.parametrize("degrees", [-12, 45, 90, 170])
def test_card_in_a_photo_is_read_at_any_angle(read, degrees):
    card = drawn((860, 540), {(60, 60): "Northfield Bank", (60, 300): f"{CARD}\nANN ROY"}, 56, "navy", "silver")
    content = read(photo_of(card, degrees))
    assert text_of(content).splitlines() == ["Northfield Bank", CARD, "ANN ROY"]
    assert not unread(content)


@pytest.mark.parametrize(("paper", "ink"), [("white", "#555"), ("#202124", "#ddd")])
def test_small_print_in_a_4k_screenshot_is_read(read, paper, ink):
    assert text_of(read(drawn((3840, 2160), {(2900, 1700): LINE}, 12, paper, ink), "bmp")) == LINE


def test_no_row_of_a_dense_table_in_a_4k_screenshot_is_lost(read):
    numbers = [f"536-{row + 10}-4399" for row in range(30)]
    rows = {(900, 300): "\n".join(numbers), (1200, 300): "\n".join(["Paid in full"] * 30)}
    lines = text_of(read(drawn((3840, 2160), rows, 12), "bmp")).splitlines()
    assert lines == [f"{number}\tPaid in full" for number in numbers]


def test_accents_are_read(read):
    lines = [
        "Die Überweisung für Jürgen Weiß ist möglich",
        "Hélène a reçu le reçu à Besançon en août",
        "El señor Muñoz envió la información médica",
        "La società è più grande della città",
        "De patiënt uit België heeft één vraag",
    ]
    assert text_of(read(drawn((900, 300), {(30, 30): "\n".join(lines)}, 28))).splitlines() == lines


def test_labels_stay_with_their_values_on_a_page_that_is_askew(read):
    form = drawn((1100, 400), {(60, 90): "Name\nPassword\nDate of birth", (700, 90): "Ann Roy\nOtter!Moss\n14/05/1953"})
    rows = text_of(read(form.rotate(4, Image.Resampling.BILINEAR, fillcolor="white"))).splitlines()
    assert rows == ["Name\tAnn Roy", "Password\tOtter!Moss", "Date of birth\t14/05/1953"]


def test_close_cells_of_a_sheet_stay_apart(read):
    columns = {(40, 40): "SSN\n536-11-4399\n536-12-4399", (140, 40): "Age\n4\n51", (240, 40): "Town\nLeeds\nYork"}
    rows = text_of(read(drawn((900, 600), columns, 13), "png")).splitlines()
    assert rows == ["SSN\tAge\tTown", "536-11-4399\t4\tLeeds", "536-12-4399\t51\tYork"]


def test_columns_of_prose_are_read_one_after_the_other(read):
    page = drawn((1400, 300), {(40, 40): "\n".join(PROSE), (740, 40): "\n".join(OTHER_PROSE)})
    assert text_of(read(page)).splitlines() == PROSE + OTHER_PROSE


def test_text_in_another_script_is_unread(read):
    page = drawn((900, 300), {(30, 30): "Пациент поступил в больницу с жалобами на боль\n" * 4})
    assert unread(read(page)) == {"a": Status.PARTIAL}


def test_photo_of_a_blurred_letter_is_unread(read):
    letter = drawn((700, 900), {(60, 90): "\n".join(PROSE * 4)}).filter(ImageFilter.GaussianBlur(3.2))
    assert unread(read(photo_of(letter, 3))) == {"a": Status.PARTIAL}


@pytest.mark.parametrize(("paper", "ink"), [("#555", "#111"), ("#111", "#ccc")])
def test_dim_or_dark_blurred_page_in_a_bright_photo_is_unread(read, paper, ink):
    letter = drawn((700, 900), {(60, 90): "\n".join(PROSE * 4)}, 24, paper, ink).filter(ImageFilter.GaussianBlur(4))
    photo = gravel().point(lambda shade: 128 + shade // 2)
    photo.paste(letter, (500, 300))
    assert unread(read(photo)) == {"a": Status.PARTIAL}


def test_blurred_passage_below_a_sharp_heading_is_unread(read):
    page = drawn((900, 900), {(60, 200): "\n".join(PROSE * 4)}).filter(ImageFilter.GaussianBlur(4.5))
    page.paste(drawn((900, 150), {(60, 40): "\n".join(PROSE[:2])}, 30))
    content = read(page)
    assert text_of(content).splitlines()[:2] == PROSE[:2]
    assert unread(content) == {"a": Status.PARTIAL}


def test_print_that_shows_through_from_the_back_is_no_unread_text(read):
    page = ImageOps.mirror(drawn((900, 900), {(60, 260): "\n".join(PROSE * 4)}, ink="#e8e8e8"))
    page.paste(drawn((900, 200), {(60, 40): "\n".join(PROSE)}))
    content = read(page.filter(ImageFilter.GaussianBlur(0.8)))
    assert text_of(content).splitlines() == PROSE
    assert not unread(content)


@pytest.mark.parametrize("kind", ["png", "jpeg"])
@pytest.mark.parametrize(("paper", "ink"), [("#008200", "#ff0000"), ("#808080", "#ff40a0"), ("white", "#f0f0f0")])
def test_text_as_light_as_its_ground_is_read_in_its_place(read, paper, ink, kind):
    screen = drawn((1280, 720), {(500, 300): CARD}, 24, paper, ink)
    screen.paste(drawn((300, 50), {(20, 10): "Number of the card"}), (100, 290))
    assert text_of(read(screen, kind)) == f"Number of the card\t{CARD}"


def test_distant_card_that_looks_like_one_letter_is_read(read):
    card = drawn((480, 300), {(30, 20): "Northfield Bank", (30, 150): CARD}, 18, "#b3123c", "#e88").convert("RGBA")
    table, card = Image.new("RGB", (4032, 3024), "#333"), card.rotate(300, Image.Resampling.BICUBIC, expand=True)
    table.paste(card, (1500, 900), card)
    assert CARD in text_of(read(table.filter(ImageFilter.GaussianBlur(1))))


def test_small_dull_card_that_stands_on_end_is_read(read):
    card = drawn((430, 270), {(30, 150): CARD}, 28, "#888899", "#aaaabb")
    assert text_of(read(photo_of(card, 97))) == CARD


@pytest.mark.parametrize("kind", ["curves", "bars", "heat map", "chessboard"])
def test_charts_are_neither_unread_text_nor_codes(read, kind):
    chart, chance = drawn((800, 600), {(300, 10): "Sales by month"}), random.Random(1)
    pen = ImageDraw.Draw(chart)
    for row, top in enumerate(range(100, 500, 50)):
        if kind == "curves":
            pen.line([(x, top + chance.gauss(0, 6)) for x in range(100, 700, 2)], "navy", 2)
        for column, left in enumerate(range(100, 700, 15) if kind == "bars" else range(200, 600, 50)):
            if kind == "bars":
                pen.rectangle((left, top, left + chance.randint(2, 13), top + 25), "navy")
            elif kind != "curves":
                shade = chance.randrange(256) if kind == "heat map" else (row + column) % 2 * 255
                pen.rectangle((left, top, left + 50, top + 50), (shade,) * 3)
    assert not unread(read(chart, "png"))


def spoilt(kind, damage):
    drawing = zxingcpp.create_barcode(f"{LINE} {PROSE[0]}", getattr(zxingcpp, kind), force_square=True).to_image(
        scale=4
    )
    code = Image.fromarray(np.asarray(drawing))
    width, height = code.size
    if damage == "blot":
        ImageDraw.Draw(code).ellipse((width * 0.25, height * 0.22, width * 0.78, height * 0.8), 0)
    elif damage == "tear":
        ImageDraw.Draw(code).polygon([(0, 0), (width * 0.6, 0), (0, height * 0.7)], 255)
    return ImageOps.expand(code, 20, 255).filter(ImageFilter.GaussianBlur(3.4 * (damage == "blur")))


@pytest.mark.parametrize("damage", ["blot", "tear", "blur"])
@pytest.mark.parametrize("kind", ["QRCode", "PDF417", "DataMatrix"])
def test_damaged_code_is_decoded_or_unread(read, kind, damage):
    ticket = drawn((900, 500), {(40, 20): PROSE[0]})
    ticket.paste(spoilt(kind, damage), (60, 120))
    content = read(ticket, "png")
    assert unread(content) == ({} if LINE in text_of(content) else {"a": Status.PARTIAL})
    assert text_of(content).startswith(PROSE[0])


@pytest.mark.parametrize("damage", ["none", "blot"])
def test_code_in_a_scan_with_a_text_layer_is_decoded_or_unread(extractor, damage):
    scan = Image.new("L", (1240, 1754), "white")
    scan.paste(spoilt("QRCode", damage), (700, 1200))

    def draw(canvas):
        canvas.drawImage(ImageReader(scan), 0, 0, 595, 842)
        canvas.drawString(20, 800, " ".join(PROSE[:3]), mode=3)

    content = extractor.read_file(d.pdf(draw), "a")
    assert (LINE in text_of(content), bool(unread(content))) == (damage == "none", damage == "blot")


def test_lines_that_the_decoder_takes_for_a_broken_code_are_none():
    assert not is_half_inked(drawn((120, 110), {(0, 0): "\n".join(PROSE * 2)}, 14).convert("L"))
    assert is_half_inked(spoilt("QRCode", "none").crop((40, 40, 140, 140)))


def test_lines_are_read_alike_on_several_cores(monkeypatch):
    monkeypatch.setattr(search, "idle_cores", lambda: 3)
    page = drawn((700, 520), {(30, 30): "\n".join(PROSE * 3)}).convert("L")
    assert [each.text for each in search.Search(page, lambda: 60).lines()] == PROSE * 3


def test_picture_beside_a_scan_with_a_text_layer_is_read(extractor):
    def draw(canvas):
        canvas.drawImage(ImageReader(drawn((900, 200), {(30, 30): PROSE[0]})), 0, 700, 595, 140)
        canvas.drawString(20, 800, " ".join(PROSE[:3]), mode=3)
        canvas.drawImage(ImageReader(d.picture(LINE)), 50, 300, 400, 80)

    text = text_of(extractor.read_file(d.pdf(draw), "a"))
    assert (text.count(LINE), text.count(PROSE[0])) == (1, 1)


@pytest.mark.parametrize("kind", ["jpeg", "pdf"])
def test_description_in_xmp_is_read(extractor, kind):
    text = f'<rdf:Alt><rdf:li xml:lang="x-default">{LINE}</rdf:li></rdf:Alt>'
    packet = f"<dc:description>{text}</dc:description>".encode()
    gravel((200, 150)).save(photo := io.BytesIO(), "jpeg", xmp=packet)
    data = photo.getvalue() if kind == "jpeg" else d.pdf(lambda canvas: canvas.drawString(9, 9, "Hi")) + packet
    assert sum(part.text.count(LINE) for part in extractor.read_file(data, "a").parts) == 1


def test_photo_without_text_has_none(read):
    assert part_at(read(gravel()), "a").status == Status.NO_TEXT


@pytest.mark.parametrize("kind", ["QRCode", "PDF417", "DataMatrix", "Aztec"])
def test_small_code_on_a_page_is_decoded(read, kind):
    code = zxingcpp.create_barcode(f"Ann Roy\x1e{LINE}", getattr(zxingcpp, kind)).to_image(scale=3)
    page = Image.new("L", (2480, 3508), "white")
    page.paste(Image.fromarray(np.asarray(code)), (1500, 2900))
    content = read(page)
    assert text_of(content).splitlines() == ["Ann Roy", LINE]
    assert not unread(content)


@pytest.mark.parametrize("kind", ["Code128", "Code39"])
def test_a_barcode_without_printed_digits_is_decoded(extractor, kind):
    bars = Image.fromarray(
        np.asarray(zxingcpp.create_barcode("SSN 536-21-4478", getattr(zxingcpp, kind)).to_image(scale=3))
    )
    label, file = Image.new("L", (1000, 500), 255), io.BytesIO()
    label.paste(bars, (60, 100))
    label.save(file, "PNG")
    assert "536-21-4478" in "".join(part.text for part in extractor.read_file(file.getvalue(), "label.png").parts)


def test_pdf417_is_decoded_on_a_licence_that_lies_askew(read):
    licence = Image.new("RGB", (1100, 600), "white")
    licence.paste(
        Image.fromarray(np.asarray(zxingcpp.create_barcode(LINE, zxingcpp.PDF417).to_image(scale=5))), (60, 200)
    )
    assert text_of(read(photo_of(licence, 14))) == LINE


@pytest.mark.parametrize("way", ["boxes", "one shape", "a pixel for each module"])
@pytest.mark.parametrize("kind", ["QRCode", "DataMatrix"])
def test_code_beside_the_text_of_a_pdf_is_decoded(extractor, kind, way):
    modules = np.asarray(zxingcpp.create_barcode(LINE, getattr(zxingcpp, kind), force_square=True).to_image())

    def draw(canvas):
        canvas.drawString(20, 800, " ".join(PROSE[:3]))
        if way == "a pixel for each module":
            canvas.drawImage(ImageReader(Image.fromarray(modules)), 400, 100, 70, 70)
            return
        shape = canvas.beginPath()
        for row, column in np.argwhere(modules == 0).tolist():
            box = 400 + 2 * column, 200 - 2 * row, 2, 2
            canvas.rect(*box, stroke=0, fill=1) if way == "boxes" else shape.rect(*box)
        if way == "one shape":
            canvas.drawPath(shape, stroke=0, fill=1)

    assert text_of(extractor.read_file(d.pdf(draw), "a")).count(LINE) == 1


def test_heic_is_read(extractor):
    """From a file, since the encoder is under the GPL."""
    assert text_of(extractor.read_file(Path(__file__).with_name("line.heic").read_bytes(), "a")) == LINE


@pytest.mark.parametrize(
    ("seen", "meant"),
    [
        ("Card 4539 1488 034 3 6 467 paid", f"Card {CARD} paid"),
        ("4539 14880343 6467", CARD),
        ("536- 90-4399 and 536-90 -4399", "536-90-4399 and 536-90-4399"),
        ("12 34 56 78 90 12 34 56", "12 34 56 78 90 12 34 56"),
        ("2024 2025 100 200 35 7", "2024 2025 100 200 35 7"),
        ("10 -5", "10 -5"),
    ],
)
def test_gaps_in_numbers(seen, meant):
    assert respaced(seen) == meant


def test_reading_needs_no_program_opens_no_socket_and_keeps_no_telemetry(tmp_path):
    """With telemetry on, ONNX Runtime writes a device id and a queue of events below the home folder as it starts."""
    script = """
import sys, psutil
from mailweir.core.limits import Limits
from mailweir.extract import files, reading
print(files.read_alone(reading.File(sys.stdin.buffer.read(), "a"), "image/png", Limits()).parts[0].text)
print(psutil.Process().net_connections("all"))
"""
    done = subprocess.run(
        [sys.executable, "-c", script],
        input=d.saved(d.picture(LINE).save, "png"),
        env={"HOME": str(tmp_path), "TMPDIR": str(tmp_path), "PATH": "", "PYTHONPATH": os.pathsep.join(sys.path)},
        cwd=tmp_path,
        capture_output=True,
        check=True,
    )
    assert done.stdout.decode().splitlines() == [LINE, "[]"]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["line_finder.onnx", "line_reader.onnx"])
def test_model_card_has_the_checksum(name):
    assert f"{hashlib.sha256((MODELS / name).read_bytes()).hexdigest()}  {name}" in (MODELS / "pictures.md").read_text()
