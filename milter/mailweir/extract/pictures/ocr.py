"""Text out of pixels, and telling a photo without text from a page that could not be made out."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PIL import Image, ImageOps, ImageStat

from mailweir.core.content import Status
from mailweir.extract import sniff
from mailweir.extract.pictures import codes, writing
from mailweir.extract.pictures.letters import ReadLine
from mailweir.extract.pictures.lines import Line
from mailweir.extract.pictures.order import in_order
from mailweir.extract.pictures.patches import SHOW_THROUGH, Patch, patches
from mailweir.extract.pictures.search import Search
from mailweir.extract.reading import Reading

_LEAST_CONTRAST, _FAINT = 16, 80  # of 255
_GUESS = 0.6  # the confidence from which a doubtful line is still worth scanning
_MADE_OUT = 0.9
_DIGITS_OF_A_NUMBER = 7
# Lengths in line heights.
_SHORTEST_LINE = 5  # the network also finds "words" in leaves and bricks, but short ones
_MUCH_TEXT = 20
_LOWEST_LINE = 4.5  # pixels
_SHARE_MISSED = 0.2
_SMALL_PRINT = 0.04  # of the picture's longer side
_SMALLEST_PASSAGE, _LARGEST_THING = 0.04, 0.2  # of its area
_LEAST_THING, _SIDE_OF_A_THING = 200, 700  # pixels
_CLEAR_SHAPE = 0.8  # a line's score


def recognise(reading: Reading, image: Image.Image, path: str, colours: Image.Image | None = None) -> str:
    """The text in the image and in its codes. If more is seen than could be read, `path` is marked as unread.

    An image that was decoded in grey, which is quicker, comes with a copy in `colours` that may be smaller.
    """
    if max(image.size) < sniff.SMALLEST_LEGIBLE_IMAGE or min(image.size) < 8:
        return ""
    colours = _opaque(colours or image)
    sight = _Sight(_opaque(image) if image.mode == "L" else colours.convert("L"), reading.seconds_left)
    sight.look_at_whole()
    sight.look_into_a_thing()
    sight.look_at_patches(colours)
    lines = sight.lines_beside_codes()
    if sight.has_unread_text(lines):
        reading.mark(path, Status.PARTIAL, "it shows text that OCR could not make out")
    has_writing = any(each.confidence >= _GUESS and len(each.text) > 2 for each in lines)
    text = in_order([each for each in lines if each.confidence >= _GUESS]) if has_writing else ""
    return "\n".join(filter(None, [text, *codes.texts(reading, sight.codes, path)]))


class _Sight:
    """What has been seen in one picture."""

    def __init__(self, grey: Image.Image, check_time: Callable[[], float]) -> None:
        self._grey = grey
        self._check_time = check_time
        self._has_blurred_passage = False
        self._seen_in_grey: set[Line] = set()
        self.lines: list[ReadLine] = []
        self.codes: list[codes.Code] = []

    def look_at_whole(self) -> None:
        if np.ptp(np.asarray(self._grey)) >= _LEAST_CONTRAST:
            search = Search(self._grey, self._check_time)
            self.lines = search.lines()
            self._seen_in_grey = {each.line for each in self.lines}
            self.codes = codes.decode(self._grey, [place.box_in(self._grey) for place in search.unexplained()])

    def look_into_a_thing(self) -> None:
        """From afar, a card whose print is too fine to show passes for one large letter."""
        area = self._grey.width * self._grey.height
        things = [
            each
            for each in self.lines
            if len(each.text) < 3 and each.line.score >= _CLEAR_SHAPE and min(each.line.size) > _LEAST_THING
            if np.prod(each.line.size) < _LARGEST_THING * area
        ]
        if not things or _LARGEST_THING * area < _SIDE_OF_A_THING**2:
            return
        thing = max(things, key=lambda each: each.line.score)
        side = max(*thing.line.size, _SIDE_OF_A_THING)  # the network marks only a part of it
        left, top, right, bottom = box = replace(thing.line, length=side, height=side, angle=0).box_in(self._grey)
        view = self._grey.crop(box)
        frame = Line((left + right) / 2, (top + bottom) / 2, *view.size, 0, 1)
        if inside := [each for each in Search(view, self._check_time).lines(closely=True) if len(each.text) > 2]:
            self.lines.remove(thing)
            for each in inside:
                self._take(each._replace(line=frame.placing(each.line, view.size)))

    def look_at_patches(self, colours: Image.Image) -> None:
        read = [each.line for each in self.lines if each.is_sure and len(each.text) > 2 and each.line.is_long]
        for patch in patches(self._grey, colours, read):
            self._check_time()
            if any(code.text and code.covers(patch.place.x, patch.place.y) for code in self.codes):
                continue
            if not patch.may_show_through and (found := codes.in_patch(patch)):
                self.codes += found
                continue
            more = self._lines_in(patch)
            is_large = patch.place.length * patch.place.height >= _SMALLEST_PASSAGE * np.prod(self._grey.size)
            if is_large and _is_bare(more) and (_is_bare(self.lines) or not patch.may_show_through):
                self._has_blurred_passage = self._has_blurred_passage or writing.is_blurred_passage(patch, self._grey)
            for line in more:
                self._take(line)

    def lines_beside_codes(self) -> list[ReadLine]:
        return [
            each
            for each in self.lines
            if not any(code.covers(each.line.x, each.line.y) for code in self.codes if code.text or not each.is_sure)
        ]

    def has_unread_text(self, lines: list[ReadLine]) -> bool:
        if self._has_blurred_passage or self._is_much_missed(lines):
            return True
        return not self.codes and _is_bare(lines) and writing.looks_like_a_page(self._grey)

    def _lines_in(self, patch: Patch) -> list[ReadLine]:
        """Those that the look at the whole picture may have been unable to see."""
        is_small = min(patch.place.size) < _SMALL_PRINT * max(self._grey.size)
        if not (patch.is_hue or patch.contrast < _FAINT or is_small):
            return []
        view = ImageOps.expand(patch.view, min(min(patch.view.size) // 2, 16), 255)
        scale = patch.place.length / patch.view.width
        frame = replace(patch.place, length=view.width * scale, height=view.height * scale)
        return [
            each._replace(line=frame.placing(each.line, view.size))
            for each in Search(view, self._check_time).lines(may_give_up=patch.may_show_through)
            if len(each.text) > 2 and (each.confidence >= _MADE_OUT or not patch.may_show_through)
        ]

    def _take(self, new: ReadLine) -> None:
        """Where a place was read twice, the reading that got more."""
        rivals = [each for each in self.lines if each.line.holds(new.line) or new.line.holds(each.line)]
        if new.confidence**4 * len(new.text) > sum(each.confidence**4 * len(each.text) for each in rivals):
            self.lines = [*(each for each in self.lines if each not in rivals), new]

    def _is_much_missed(self, lines: list[ReadLine]) -> bool:
        """A stamp or a signature on a page that is read does not count, but a blurred number on a card does."""
        long = [each for each in lines if each.span >= _SHORTEST_LINE and each.line.height >= _LOWEST_LINE]
        beside_text = not _is_bare(lines)
        missed = [
            each
            for each in long
            if each.confidence < _MADE_OUT or each.weakest_digit < _GUESS
            if each.is_sure or not self._is_no_writing(each.line, beside_text=beside_text)
        ]
        has_number = any(sum(map(str.isdigit, each.text)) >= _DIGITS_OF_A_NUMBER for each in missed)
        span = sum(each.span for each in missed)
        is_passage = len(missed) > 1 and span >= _MUCH_TEXT  # one line may be a fence or a row of grass
        return (has_number or is_passage) and span >= _SHARE_MISSED * sum(each.span for each in long)

    def _is_no_writing(self, line: Line, *, beside_text: bool) -> bool:
        strip = line.cut(self._grey, line.size)
        shows_through = beside_text and np.ptp(np.percentile(np.asarray(strip), (3, 97))) < SHOW_THROUGH
        return bool(shows_through and line in self._seen_in_grey) or writing.is_drawing(strip)


def _is_bare(lines: list[ReadLine]) -> bool:
    return sum(each.span for each in lines if each.is_sure) < _MUCH_TEXT


def _opaque(image: Image.Image) -> Image.Image:
    """In mode L or RGB."""
    if image.mode.startswith(("I", "F")):  # more than 8 bits, which `convert` would clip
        values = np.asarray(image, np.float32)
        return Image.fromarray((values * (255 / max(float(values.max()), 1))).astype(np.uint8))
    if not image.has_transparency_data:
        return image if image.mode in ("L", "RGB") else image.convert("L" if image.mode == "1" else "RGB")
    image = image if image.mode == "RGBA" else image.convert("RGBA")
    alpha = image.getchannel("A")
    is_light_ink = alpha.getbbox() and ImageStat.Stat(image.convert("L"), alpha).extrema[0][0] > 160
    ground = Image.new("RGB", image.size, "black" if is_light_ink else "white")
    ground.paste(image, mask=alpha)
    return ground
