"""The words of a page with their boxes, in the order in which they are drawn."""

import ctypes
import math
import re
import struct
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass

import pypdfium2 as pdfium
import pypdfium2.raw as api

from mailweir.extract.text.charsets import without_surrogates

# A form's rule of underscores or dots is room for a value, which may be drawn on it later.
_WORD = re.compile(r"_{3,}+|\.{5,}+|((?:[^\s_.\ufffe]++|_(?!__)|\.(?!\.{4}))++\ufffe?|\ufffe)")
_LINE = re.compile(r"\S(?:[^\r\n\ufffe]*[^\s\ufffe])?\ufffe?")
_WHOLE_LINE = re.compile("[\u0590-\u08ff]")  # runs from right to left, and PDFium has put it in order
_SPACERS = ("___", ".....", "  ")
_SIDES = struct.Struct("4f").unpack  # of an FS_RECTF
_WIDEST_LETTERS = 0.62  # on average, in line heights


@dataclass(slots=True, repr=False)
class Word:
    """Or a whole line of prose. The box is in the page's units, turned so that most of the text is upright."""

    text: str
    first: int  # the numbers of its first and last character on the page
    last: int
    left: float
    right: float
    middle: float
    height: float
    is_upright: bool = True


class PageText:
    def __init__(self, text_page: pdfium.PdfTextPage) -> None:
        self._page = text_page
        self._box = api.FS_RECTF()
        self._box_address = ctypes.byref(self._box)
        count = text_page.count_chars()
        # PDFium gives a hyphen at the end of a line as U+FFFE, and joins the lines.
        self.text: str = text_page.get_text_range(errors="replace")
        if len(self.text) != count:  # the box of a character is asked for by its number
            codes = (api.FPDFText_GetUnicode(text_page, index) for index in range(count))
            self.text = "".join("\ufffe" if code == 2 else chr(min(code, 0x10FFFF)) for code in codes)
        turns = [self._turn(index) for index in range(0, count, count // 5 + 1)]
        self._usual_turn = max(turns, key=turns.count, default=0)
        self.is_turned = self._usual_turn != 0

    def words(self, *, one_by_one: bool) -> Iterator[Word]:
        """Unless `one_by_one`, a line without a wide gap stays whole, which is far quicker."""
        gaps = [] if one_by_one or self.is_turned else sorted(self._gap_heights())
        for line in _LINE.finditer(self.text):
            whole = self._word(*line.span())
            reach = whole.height / 2
            is_plain = not (
                one_by_one
                or self.is_turned
                or bisect(gaps, whole.middle - reach) < bisect(gaps, whole.middle + reach)
                or whole.right - whole.left > _WIDEST_LETTERS * whole.height * len(whole.text)
                or any(map(whole.text.__contains__, _SPACERS))
            )
            is_askew = not whole.is_upright and self._turn(line.start()) != self._usual_turn
            if (is_plain and whole.is_upright) or is_askew or _WHOLE_LINE.search(whole.text):
                whole.is_upright = not is_askew
                yield whole
            else:
                for found in _WORD.finditer(self.text, *line.span()):
                    yield from self._split(*found.span()) if found[1] else ()

    def _gap_heights(self) -> Iterator[float]:
        """Where a line is drawn in pieces that do not follow each other closely."""
        sides = left, top, right, bottom = [ctypes.c_double() for _ in range(4)]
        last_right = last_top = last_bottom = 0.0
        for index in range(self._page.count_rects()):
            api.FPDFText_GetRect(self._page.raw, index, *sides)
            height = max(top.value, last_top) - min(bottom.value, last_bottom)
            is_level = bottom.value <= last_top and last_bottom <= top.value
            if is_level and abs(left.value - last_right) > 0.6 * height:
                yield (top.value + bottom.value) / 2
            last_right, last_top, last_bottom = right.value, top.value, bottom.value

    def page_box(self, word: Word) -> tuple[float, float, float, float]:
        """Left, bottom, right and top of the ink, in the page's own directions."""
        left, bottom, right, top = zip(*map(self._page.get_charbox, (word.first, word.last)), strict=True)
        return min(left), min(bottom), max(right), max(top)

    def _split(self, start: int, end: int) -> Iterator[Word]:
        """PDFium puts no space between pieces that are drawn out of order."""
        word = self._word(start, end)
        if end - start == 1 or (word.is_upright and word.right - word.left < 1.2 * word.height * (end - start)):
            word.is_upright = True
            yield word
            return
        letters = [self._word(index, index + 1) for index in range(start, end)]
        word = letters[0]
        for letter in letters[1:]:
            if max(abs(letter.left - word.right), abs(letter.middle - word.middle)) < word.height * 0.7:
                word.text, word.last, word.right = word.text + letter.text, letter.last, letter.right
            else:
                yield word
                word = letter
        yield word

    def _word(self, start: int, end: int) -> Word:
        left, _, middle, height = self._upright_box(start)
        _, right, last_middle, _ = self._upright_box(end - 1)
        text = self.text[start:end]
        if not text.isascii():  # two halves of one character are numbered apart
            text = without_surrogates(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
            text = text.replace("\ufffe", "-")
        is_upright = right >= left and abs(middle - last_middle) < height / 2
        if right < left:
            left, right = right, left
        return Word(text, start, end - 1, left, right, middle, height, is_upright)

    def _upright_box(self, index: int) -> tuple[float, float, float, float]:
        """Left, right, middle and height."""
        api.FPDFText_GetLooseCharBox(self._page.raw, index, self._box_address)
        left, top, right, bottom = _SIDES(self._box)
        if self.is_turned:
            for _ in range(self._usual_turn):
                left, bottom, right, top = -top, left, -bottom, right
        return left, right, (top + bottom) / 2, top - bottom if top - bottom > 1 else 1

    def _turn(self, index: int) -> int:
        """In quarters, clockwise."""
        return round(max(float(api.FPDFText_GetCharAngle(self._page.raw, index)), 0) / (math.pi / 2)) % 4
