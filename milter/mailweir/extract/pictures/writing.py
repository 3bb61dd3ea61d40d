"""Finds lines of writing by their shape, where they are too blurred for the network to take them for text."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageFilter, ImageOps
from scipy import ndimage

from mailweir.extract.pictures.lines import Box
from mailweir.extract.pictures.patches import Patch

_SIZE = 800  # pixels on the longer side, which the figures below assume
_SMALLEST_PAGE = 400, 200  # signature logos stay under it
_LINE_HEIGHTS = range(3, 60)
_LINES_OF_A_PAGE, _SHARP_LINES_OF_A_PAGE = 4, 20
_FEWEST_STROKES = 8
_SHEET_PIXELS = 120
_DARKEST_PAPER = 110
_SMALLEST_SHEET, _LEAST_MARGINS = 0.05, 0.15  # shares of the picture and of the sheet
_FAINTEST_INK = 5
_SAMPLES = 1500
_DEGREES = [half / 2 for half in (*range(-40, 41), *range(140, 221))]
_SHARP_STEP = 40  # from one pixel to the next
_LOWEST_DRAWING = 12


def looks_like_a_page(grey: Image.Image) -> bool:
    if max(grey.size) < _SMALLEST_PAGE[0] or min(grey.size) < _SMALLEST_PAGE[1]:
        return False
    if not (sheet := _sheet(grey)):
        return False
    box, is_paper = sheet
    left, top, right, bottom = box
    scale = min(_SIZE / max(right - left, bottom - top), 1)
    size = max(int((right - left) * scale), 1), max(int((bottom - top) * scale), 1)
    small = grey.resize(size, Image.Resampling.BOX, box, reducing_gap=1.0)
    lines = _lines(_darkness(small) * np.asarray(is_paper.resize(size)))
    # The network finds a few sharp lines by itself, so those that it has passed over are the rows of a chart.
    return lines >= _SHARP_LINES_OF_A_PAGE or (lines >= _LINES_OF_A_PAGE and not _is_sharp(grey.crop(box)))


def is_blurred_passage(patch: Patch, grey: Image.Image) -> bool:
    small = patch.view.reduce(-(-max(patch.view.size) // _SIZE))
    return _lines(_darkness(small)) >= _LINES_OF_A_PAGE and not _is_sharp(patch.place.cut(grey, patch.view.size))


def is_drawing(strip: Image.Image) -> bool:
    """Whether a line is really a curve or a row of bars: sharp, and with one stroke in each column."""
    shades = np.asarray(ImageOps.autocontrast(strip), np.int16)
    ink = abs(shades - np.median(shades[[0, -1]])) > 100
    strokes = np.count_nonzero(np.diff(ink, axis=0, prepend=False) & ink, axis=0)
    return bool(
        len(shades) >= _LOWEST_DRAWING and _is_sharp(strip) and (strokes > 1).sum() < 0.12 * (strokes > 0).sum()
    )


def _darkness(small: Image.Image) -> NDArray[np.uint8]:
    return np.asarray(ImageChops.subtract(small.filter(ImageFilter.BoxBlur(8)), small))


def _lines(darkness: NDArray[np.uint8]) -> int:
    strokes = darkness > max(_FAINTEST_INK, float(np.percentile(darkness[::3, ::3], 99.8)) * 0.35)
    inked = np.flatnonzero(strokes)
    if not len(inked):
        return 0
    ys, xs = np.divmod(np.random.default_rng(0).choice(inked, _SAMPLES), strokes.shape[1])
    turns = np.radians(_DEGREES, dtype=np.float32)[:, None]
    rows = (ys.astype(np.float32) * np.cos(turns) - xs.astype(np.float32) * np.sin(turns)).astype(np.intp) >> 1
    bins = rows % (_SIZE // 2) + _SIZE // 2 * np.arange(len(turns))[:, None]
    profiles = np.bincount(bins.ravel(), minlength=_SIZE // 2 * len(turns)).reshape(len(turns), -1)
    angle = _DEGREES[np.square(np.diff(profiles)).sum(axis=1).argmax()]  # at which the rows differ most
    return _count_lines(np.asarray(Image.fromarray(strokes).rotate(angle, expand=True)))


def _is_sharp(grey: Image.Image) -> bool:
    shades = np.asarray(grey, np.int16)
    steps = [abs(np.diff(each[::3])) for each in (shades, shades.T)]
    return any(
        (each > _SHARP_STEP).sum() > max(0.2 * (each > _SHARP_STEP / 4).sum(), each.size / 150) for each in steps
    )


def _sheet(grey: Image.Image) -> tuple[Box, Image.Image] | None:
    """The box of the largest light area, if that is as plain and square as paper, and a mask of it."""
    step = max(max(grey.size) // _SHEET_PIXELS, 1)
    shades = np.asarray(grey.reduce(step))
    white = float(np.percentile(shades, 97))
    labels, _ = ndimage.label(shades >= 0.72 * white)
    largest = ndimage.binary_fill_holes(labels == np.bincount(labels.ravel())[1:].argmax() + 1)
    inside = ndimage.binary_erosion(largest, iterations=2)
    if white < _DARKEST_PAPER or inside.mean() < _SMALLEST_SHEET:
        return None
    ((rows, columns),) = ndimage.find_objects(inside.astype(np.uint8))
    is_plain = ndimage.morphological_gradient(shades, 3)[inside] <= 4
    if inside[rows, columns].mean() < 0.6 or is_plain.mean() < _LEAST_MARGINS:
        return None
    box = columns.start * step, rows.start * step, columns.stop * step, rows.stop * step
    return box, Image.fromarray(inside[rows, columns])


def _count_lines(strokes: NDArray[np.bool_]) -> int:
    """A line is a low band of rows that cross many strokes, with nearly clear rows above and below."""
    crossings = np.pad(np.count_nonzero(strokes[:, 1:] & ~strokes[:, :-1], axis=1), 8)
    busy = crossings > max(crossings.max() * 0.25, 2)
    lines = 0
    for start, end in np.flatnonzero(np.diff(busy, prepend=False)).reshape(-1, 2):
        usual = np.median(crossings[start:end])
        between = max(crossings[start - 8 : start].min(), crossings[end : end + 8].min())
        lines += bool(end - start in _LINE_HEIGHTS and usual >= max(_FEWEST_STROKES, 5 * between))
    return lines
