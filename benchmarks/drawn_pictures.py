"""Made-up scans, screenshots and photos, each with the words and values that are in it."""

import random
import subprocess
from collections.abc import Callable, Sequence
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
import zxingcpp
from faker import Faker
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont, ImageOps

SENTENCES = (
    "We have received your letter and will confirm the change of address before the end of the month.",
    "Über die Änderung der Gebühren für Österreich möchten wir Sie gemäß Vertrag frühzeitig informieren.",
    "Veuillez vérifier les coordonnées reçues de la société à Besançon dès le début du mois d'août.",
    "El señor Muñoz envió la información médica después de la última reunión en Málaga.",
    "La società comunicherà lunedì perché l'attività non è più possibile in città.",
    "De patiënt uit België heeft één financiële vraag over de beëindiging van zijn privé verzekering.",
)
THEMES = ("white", "#222"), ("#202124", "#ddd"), ("#f3f3f3", "#666")
FAMILIES = "DejaVu Sans", "DejaVu Serif", "DejaVu Sans Mono", "Liberation Sans", "Liberation Serif", "Liberation Mono"


class Picture(NamedTuple):
    data: bytes
    words: list[str]
    values: list[str]


class Artist:
    def __init__(self, seed: int, photos: Sequence[Path] = ()) -> None:
        self._random = random.Random(seed)
        self._noise = np.random.default_rng(seed)
        self._faker = Faker("en_GB")
        self._faker.seed_instance(seed)
        self._photos = photos
        self._words: list[str] = []
        self._values: list[str] = []

    def kinds(self) -> dict[str, Callable[[], Picture]]:
        return {
            "scan": self.scan,
            "fax": self.fax,
            "screenshot": lambda: self.screenshot((1920, 1080), 24),
            "4K screenshot": lambda: self.screenshot((3840, 2160), self._random.choice([3, 40])),
            "card photo": self.card_photo,
            "letter photo": self.letter_photo,
            "code": self.code,
            "photo, no text": self.plain_photo,
            "logo": self.logo,
            "hue only": lambda: self.screenshot((1920, 1080), 6, [("#008200", "#f00"), ("#888", "#ff40a0")]),
            "dim, blurred page": self.dim_page,
            "torn code": lambda: self.code(is_torn=True),
        }

    def scan(self) -> Picture:
        turn = self._random.uniform(-3, 3) + self._random.choice([0, 0, 0, 90, 180, 270])
        return self._done(self._worn(self._page().rotate(turn, Image.Resampling.BILINEAR, True, fillcolor=245)), "jpeg")

    def harmless_scan(self) -> Picture:
        return self._done(self._page(has_values=False).rotate(0.7, Image.Resampling.BILINEAR, fillcolor=245), "jpeg")

    def plain_photo(self) -> Picture:
        return self._done(self._ground(), "jpeg")

    def fax(self) -> Picture:
        page = self._page().rotate(self._random.uniform(-1, 1), Image.Resampling.BILINEAR, fillcolor=245)
        return self._done(self._worn(page.resize((1654, 2339))).point(lambda shade: 255 * (shade > 150), "1"), "tiff")

    def screenshot(self, size: tuple[int, int], rows: int, themes: Sequence[tuple[str, str]] = THEMES) -> Picture:
        paper, ink = self._random.choice(themes)
        image, font = Image.new("RGB", size, paper), self._font(self._random.randint(12, 15))
        pen, left, top = (
            ImageDraw.Draw(image),
            self._random.randrange(20, size[0] - 1500),
            self._random.randint(60, 250),
        )
        pen.rectangle((0, 0, size[0], 36), "#1a5fb4")
        planted = dict(zip(self._random.sample(range(rows), 3), self._planted(), strict=True))
        for row in range(rows):
            cells = [self._prose(2), planted.get(row) or self._prose(4), self._prose(7)]
            for x, cell in zip((0, 300, 750), cells, strict=True):
                pen.text((left + x, top + 30 * row), cell, ink, font)
        return self._done(image, "png")

    def card_photo(self) -> Picture:
        paper, ink = self._random.choice([("#14286e", "#ddd"), ("#d8d8e0", "#222"), ("#a01830", "#e0c070")])
        card = Image.new("RGB", (1712, 1080), paper)
        pen = ImageDraw.Draw(card)
        pen.ellipse((700, 200, 1900, 1400), outline="#808090", width=8)
        pen.rounded_rectangle((150, 330, 400, 520), 30, "#c8a840")
        pen.text((120, 90), self._prose(2), ink, self._font(110))
        pen.text((120, 600), self._card_number(), ink, self._font(self._random.randint(80, 120)))
        pen.text((120, 880), self._faker.name().upper(), ink, self._font(70))
        return self._photographed(card, self._random.uniform(0.2, 0.7), 25)

    def letter_photo(self) -> Picture:
        return self._photographed(self._page().convert("RGB"), self._random.uniform(0.3, 0.52), 8)

    def dim_page(self) -> Picture:
        page = (
            self._page().filter(ImageFilter.GaussianBlur(self._random.uniform(9, 14))).point(lambda shade: shade // 2)
        )
        self._words, self._values = [], []  # it is to count as unread
        return self._photographed(page.convert("RGB"), self._random.uniform(0.3, 0.52), 8)

    def code(self, *, is_torn: bool = False) -> Picture:
        kind = self._random.choice([zxingcpp.QRCode, zxingcpp.PDF417, zxingcpp.DataMatrix])
        drawn = zxingcpp.create_barcode(f"Card {self._card_number()}", kind).to_image(scale=self._random.randint(4, 9))
        page = Image.new("L", (2480, 3508), 245)
        code = Image.fromarray(np.asarray(drawn))
        if is_torn:
            ImageDraw.Draw(code).polygon([(0, 0), (code.width * 0.6, 0), (0, code.height * 0.7)], 255)
            self._values = []
        page.paste(code, (self._random.randint(99, 900), self._random.randint(99, 2900)))
        if self._random.random() < 0.5:
            return self._photographed(page.convert("RGB"), 0.5, 8)
        return self._done(self._worn(page.rotate(self._random.uniform(-3, 3), fillcolor=245)), "jpeg")

    def logo(self) -> Picture:
        image = Image.new("RGB", (300, 80), "white")
        ImageDraw.Draw(image).ellipse((10, 15, 60, 65), "orange")
        ImageDraw.Draw(image).text((75, 22), self._prose(1), "navy", self._font(28))
        return self._done(image, "png")

    def _page(self, *, has_values: bool = True) -> Image.Image:
        page, size = Image.new("L", (2480, 3508), 245), self._random.randint(38, 48)
        pen, font, pitch = ImageDraw.Draw(page), self._font(size), size * self._random.uniform(1.2, 1.6)
        planted = dict(zip(self._random.sample(range(36), 3), self._planted(), strict=True)) if has_values else {}
        count = int(1900 / font.getlength("average "))
        for row in range(36):
            line = f"{self._prose(2)} {planted[row]} {self._prose(2)}" if row in planted else self._prose(count)
            pen.text((150, 400 + pitch * row), line, 20, font)
        return page

    def _photographed(self, thing: Image.Image, share: float, most_degrees: float) -> Picture:
        photo = self._ground()
        thing = ImageOps.scale(thing, share * photo.width / thing.width).convert("RGBA")
        tilt = [self._random.uniform(-0.08, 0.08) / side for side in thing.size]
        room = thing.width * 6 // 5, thing.height * 6 // 5
        thing = thing.transform(room, Image.Transform.PERSPECTIVE, (1, 0, 0, 0, 1, 0, *tilt), Image.Resampling.BILINEAR)
        turn = self._random.uniform(-most_degrees, most_degrees) + self._random.choice([0, 0, 0, 90])
        thing = thing.rotate(turn, Image.Resampling.BILINEAR, expand=True)
        thing = thing.crop(thing.getbbox())
        thing.thumbnail(photo.size)
        photo.paste(thing, ((photo.width - thing.width) // 2, (photo.height - thing.height) // 2), thing)
        light = Image.linear_gradient("L").point(lambda shade: 255 - shade // 2).resize(photo.size)
        return self._done(self._worn(ImageChops.multiply(photo, light.convert("RGB"))), "jpeg")

    def _ground(self) -> Image.Image:
        if self._photos:
            return ImageOps.fit(Image.open(self._random.choice(self._photos)).convert("RGB"), (4032, 3024))
        grain = self._random.choice([12, 60, 300])
        blots = Image.fromarray(self._noise.integers(256, size=(grain * 3 // 4, grain, 3), dtype=np.uint8))
        return blots.resize((4032, 3024), Image.Resampling.BICUBIC)

    def _worn(self, image: Image.Image) -> Image.Image:
        pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(self._random.uniform(0.5, 1.3))), np.int16)
        noise = self._noise.integers(-8, 9, pixels.shape, np.int16)
        return Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8))

    def _prose(self, count: int) -> str:
        words = self._random.choice(SENTENCES).split() * 3
        start = self._random.randrange(len(words) // 3)
        self._words += words[start : start + count]
        return " ".join(words[start : start + count])

    def _planted(self) -> list[str]:
        number = self._random.randint
        ssn, iban = f"{number(100, 665)}-{number(10, 99)}-{number(1000, 9999)}", self._faker.iban()
        self._values += [ssn, iban]
        return [f"Card {self._card_number()}", f"SSN {ssn}", f"IBAN {_grouped(iban)}"]

    def _card_number(self) -> str:
        self._values.append(self._faker.credit_card_number("visa16"))
        return _grouped(self._values[-1])

    def _font(self, size: int) -> ImageFont.FreeTypeFont:
        return ImageFont.truetype(_font_file(self._random.choice(FAMILIES)), size)

    def _done(self, image: Image.Image, kind: str) -> Picture:
        image.save(saved := BytesIO(), kind)
        picture, self._words, self._values = Picture(saved.getvalue(), self._words, self._values), [], []
        return picture


def _grouped(number: str) -> str:
    return " ".join(number[start : start + 4] for start in range(0, len(number), 4))


@cache
def _font_file(family: str) -> str:
    return subprocess.check_output(["fc-match", "--format=%{file}", family], text=True)
