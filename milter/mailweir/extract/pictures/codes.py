"""Printed codes, which hold the whole of a licence, a ticket or a payment slip, or the number on a wristband."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import zxingcpp
from numpy.typing import NDArray
from PIL import Image, ImageFilter, ImageOps
from scipy import ndimage

from mailweir.core.content import Status
from mailweir.extract.pictures.code_shapes import is_half_inked, looks_like_a_code
from mailweir.extract.pictures.lines import Box
from mailweir.extract.pictures.patches import Patch
from mailweir.extract.reading import Reading

_FORMATS = zxingcpp.barcode_formats_from_str("QRCode,PDF417,DataMatrix,Aztec,Code128,Code39")
_WHOLE_PIXELS = 1_000_000
_SMALLEST_CODE, _SHORTEST_PDF417, _SHARPENED_SIZE = 16, 80, 600  # pixels
_LONGEST_CODE = 18  # in heights
_CELL, _FEWEST_CELLS = 12, 10
_GRID_SHARE = 0.12
_HARD_EDGES = 800  # the mean square of the slope, over two rows
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]+")  # they separate fields


class Code(NamedTuple):
    text: str  # empty if it could not be decoded
    box: Box

    def covers(self, x: float, y: float) -> bool:
        left, top, right, bottom = self.box
        return left <= x <= right and top <= y <= bottom

    def overlaps(self, other: "Code") -> bool:
        (left, top, right, bottom), (left_2, top_2, right_2, bottom_2) = self.box, other.box
        return left <= right_2 and left_2 <= right and top <= bottom_2 and top_2 <= bottom


def decode(grey: Image.Image, places: Sequence[Box]) -> list[Code]:
    """Codes are sought where edges form a grid, and small ones in the `places` that look printed."""
    factor = _factor(grey)
    tilts = _grid_tilts(grey.reduce(factor))
    grids = list(_grids(tilts, factor))
    is_all_grid = np.count_nonzero(tilts) > _GRID_SHARE * tilts.size  # the modules may be larger than the cells
    found: list[Code] = []
    for box in [(0, 0, *grey.size)] if is_all_grid else [box for box, _ in grids]:
        view = grey.crop(box)
        found += _codes_in(view.reduce(_factor(view)), *box[:2], _factor(view))
    for box in places:
        found += _codes_in(grey.crop(box), *box[:2], 1, is_dark=True)
    for box, degrees in grids:  # PDF417 is decoded only when it is nearly level
        left, top, right, bottom = box
        if abs(degrees) > 1 and not any(
            code.text and code.covers((left + right) / 2, (top + bottom) / 2) for code in found
        ):
            view = grey.crop(box)
            level = view.reduce(_factor(view)).rotate(degrees, Image.Resampling.BILINEAR, expand=True, fillcolor=255)
            found += (Code(code.text, box) for code in _codes_in(level, 0, 0, 1, is_dark=True))
    return found


def _factor(view: Image.Image) -> int:
    return max(round(math.sqrt(view.width * view.height / _WHOLE_PIXELS)), 1)


def decode_closely(grey: Image.Image) -> list[Code]:
    return list(_codes_in(grey, 0, 0, 1))


def in_patch(patch: Patch) -> list[Code]:
    if min(patch.view.size) < _SMALLEST_CODE or max(patch.view.size) > _LONGEST_CODE * min(patch.view.size):
        return []
    framed, box = ImageOps.expand(patch.view, max(patch.view.size) // 10, 255), patch.place.box()
    seen = _seen_in(framed)
    if not any(code.valid for code in seen):
        has_corner = any(code.format == zxingcpp.DataMatrix for code in seen)
        is_sure = any(_is_damaged_code(code, framed) for code in seen)
        if not (is_sure or looks_like_a_code(patch.view, has_corner=has_corner)):
            return []
        seen = next((again for again in map(_seen_in, _sharpened(framed)) if any(code.valid for code in again)), [])
    return [Code(_text(code), box) for code in seen if code.valid] or [Code("", box)]


def texts(reading: Reading, found: Sequence[Code], path: str) -> list[str]:
    """If there is a code that no try has decoded, `path` is marked as unread."""
    decoded = [code for code in found if code.text]
    if not all(any(map(code.overlaps, decoded)) for code in found):
        reading.mark(path, Status.PARTIAL, "it shows a QR code or its like that could not be decoded")
    return list(dict.fromkeys(code.text for code in decoded))


def _sharpened(view: Image.Image) -> Iterator[Image.Image]:
    large = ImageOps.scale(view, min(_SHARPENED_SIZE / max(view.size), 4))
    yield large
    for radius in (3, 6, 12):
        yield large.filter(ImageFilter.UnsharpMask(radius, 400, 0))


def _seen_in(view: Image.Image, *, is_dark: bool = True) -> list[zxingcpp.Barcode]:
    """Looking for light codes on a dark ground as well takes twice as long."""
    plain = zxingcpp.TextMode.Plain
    return zxingcpp.read_barcodes(view, _FORMATS, try_invert=not is_dark, text_mode=plain, return_errors=True)


def _is_damaged_code(code: zxingcpp.Barcode, view: Image.Image) -> bool:
    """The decoder also reports failures in text and gravel, and takes the axes of a chart for a Data Matrix."""
    corners = _corners(code)
    sides = [math.dist(*pair) for pair in pairwise([*corners, corners[0]])]
    if code.format == zxingcpp.QRCode:
        has_shape = _SMALLEST_CODE < max(sides) < 1.3 * min(sides)
    else:
        has_shape = code.format == zxingcpp.PDF417 and max(sides) >= _SHORTEST_PDF417 and min(sides) >= 8
    if not has_shape:
        return False
    outline = [value for index in (0, 3, 2, 1) for value in corners[index]]
    level = view.transform((round(sides[0]) or 1, round(sides[1]) or 1), Image.Transform.QUAD, outline)
    return is_half_inked(ImageOps.autocontrast(level, cutoff=5))


def _corners(code: zxingcpp.Barcode) -> list[tuple[int, int]]:
    at = code.position
    return [(corner.x, corner.y) for corner in (at.top_left, at.top_right, at.bottom_right, at.bottom_left)]


def _box(corners: Sequence[tuple[int, int]]) -> Box:
    xs, ys = zip(*corners, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _text(code: zxingcpp.Barcode) -> str:
    return _CONTROLS.sub("\n", code.text) if code.valid else ""


def _codes_in(view: Image.Image, left: int, top: int, factor: int, *, is_dark: bool = False) -> Iterator[Code]:
    for code in _seen_in(view, is_dark=is_dark):
        if code.valid or _is_damaged_code(code, view):
            yield Code(_text(code), _box([(left + x * factor, top + y * factor) for x, y in _corners(code)]))


def _grid_tilts(small: Image.Image) -> NDArray[np.complex64]:
    """For each cell that is full of hard edges at right angles, four times their tilt, and 0 for the others."""
    pixels = np.asarray(small)
    rows, columns = small.height // _CELL, (small.width - 1) // _CELL
    if not rows or not columns:
        return np.zeros((1, 1), np.complex64)
    upper, lower = (pixels[row : rows * _CELL : 4, : columns * _CELL + 1].astype(np.float32) for row in (0, 1))
    across, down = np.diff(upper + lower), (lower - upper)[:, 1:] + (lower - upper)[:, :-1]

    def by_cell(values: NDArray[np.float32]) -> NDArray[np.float32]:
        means: NDArray[np.float32] = values.reshape(rows, -1, columns * _CELL).mean(axis=1)
        return means.reshape(rows, columns, _CELL) @ np.full(_CELL, 1 / _CELL, np.float32)

    # Each slope at four times its angle, which is the same for all four sides of a module.
    strength, mixed = across**2 + down**2, across * down
    along, aside = strength - 8 * mixed**2 / (strength + 1), 4 * mixed * (across**2 - down**2) / (strength + 1)
    tilts = by_cell(along) + 1j * by_cell(aside)
    return np.where(abs(tilts) > np.maximum(0.45 * by_cell(strength), _HARD_EDGES), tilts, 0)


def _grids(tilts: NDArray[np.complex64], factor: int) -> Iterator[tuple[Box, float]]:
    """Their boxes and tilts in degrees."""
    labels, _ = ndimage.label(ndimage.binary_opening(tilts != 0, np.ones((2, 2))))
    for label, patch in enumerate(ndimage.find_objects(labels), 1):
        own = tilts[patch][labels[patch] == label]
        degrees = math.degrees(np.angle(own.sum())) / 4
        if len(own) >= _FEWEST_CELLS:
            (top, bottom), (left, right) = (
                (max(side.start - 4, 0) * _CELL * factor, (side.stop + 4) * _CELL * factor) for side in patch
            )
            yield (left, top, right, bottom), degrees
