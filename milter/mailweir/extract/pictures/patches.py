"""Finds the marks on plain ground that no line of text explains, and shows each level and in full contrast.

The network misses print that is faint, blurred, small and steep, or unlike its ground only in hue. All of these, and
codes too, stand on plain paper, plastic or screen, which little in an ordinary photo does.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy import ndimage

from mailweir.extract.pictures.lines import Line, drawn

Places = NDArray[np.floating[Any]]

_PIXELS = 800_000  # at most. A cell is two by two of them.
# By how much the picture is reduced, and the steps between two pixels that plain ground may then have: those of a
# screen, and those of paper in poor light. Blurred print has steps only from afar.
_LOOKS = (1, (2, 9)), (3, (1, 3))
_ABOVE_GRAIN = 1.5
_LEAST_FILL = 0.15  # frames and rings fill less of their outline
_SHORTEST, _THINNEST, _WIDEST_LETTER, _BLOCK_GAP = 14, 1.5, 30, 10  # in cells
_CLEAR = 4  # the steps in a mark over those around it
_SMALLEST_CODE = 60  # pixels
_SAMPLE_PIXELS, _VIEW_PIXELS = 16_000, 1_200_000
_FAINTEST, _BOLD = 4, 140  # contrasts
_ABOVE_MARGIN = 7
_FEWEST_STROKES, _FEWEST_BOLD_STROKES = 6, 3.5  # blur leaves a code few
SHOW_THROUGH = 42  # a contrast
_SHEET_SIZE, _SHEET_GRAIN = 130, 14
_SMALLEST_SHEET, _MOST_COVERED = 0.03, 0.12  # shares of the picture and of the sheet
_TURNS = np.radians(np.arange(-44, 46))
_HUES = np.array([[-0.12, 0.35], [-0.23, -0.29], [0.35, -0.06]], np.float32)  # red, green and blue without lightness
_AROUND = np.ones((3, 3))


class Patch(NamedTuple):
    place: Line
    view: Image.Image  # dark on white
    contrast: float  # as it was
    is_hue: bool

    @property
    def may_show_through(self) -> bool:
        """From the back of the sheet, mirrored. It is no fault that this cannot be read."""
        return self.contrast < SHOW_THROUGH and not self.is_hue


def patches(grey: Image.Image, colours: Image.Image, explained: Sequence[Line]) -> Iterator[Patch]:
    """`colours` is the same picture, perhaps smaller."""
    small = colours.reduce(math.ceil(math.sqrt(colours.width * colours.height / _PIXELS)))
    if min(small.size) < 12:
        return
    done = list(explained)
    for factor, grains in _LOOKS:
        steps, cell = _steps(small.reduce(factor)), 2 * factor * grey.width / small.width
        for grain in grains:
            wider = (replace(line, length=line.length + 2 * cell, height=line.height + 2 * cell) for line in done)
            steps[drawn(steps.shape, wider, 1 / cell)] = 0
            for xs, ys in _groups(steps, grain):
                place = _outline(xs * cell, ys * cell, cell)
                if max(place.size) >= min(_SHORTEST * cell, _SMALLEST_CODE) and (
                    patch := _enhanced(_without(grey, place, explained), colours, place)
                ):
                    done.append(place)
                    yield patch
    for place in _sheets(small, grey.width):  # on which the print may reach the edge
        covered = sum(line.length * line.height for line in done if place.holds(line))
        is_open = covered < _MOST_COVERED * place.length * place.height
        if is_open and (patch := _enhanced(rest := _without(grey, place, done), rest, place)):
            yield patch


def _without(grey: Image.Image, place: Line, explained: Sequence[Line]) -> Image.Image:
    """With ground in the place of what is explained there."""
    if not (inside := [line for line in explained if place.holds(line) or any(map(place.holds, _ends(line)))]):
        return grey
    rest, ground = grey.copy(), int(np.median(np.asarray(_sample(grey, place, 1, (16, 16)))))
    for line in inside:
        ImageDraw.Draw(rest).polygon(replace(line, height=1.3 * line.height).outline(), ground)
    return rest


def _ends(line: Line) -> Iterator[Line]:
    return (replace(line, x=x, y=y) for x, y in (line.point(-1, 0), line.point(1, 0)))


def _sheets(small: Image.Image, full_width: int) -> Iterator[Line]:
    """The rectangles, light or dark, whose lightest shade is the same all over."""
    step = math.ceil(max(small.size) / _SHEET_SIZE)
    rows, columns, cell = small.height // step, small.width // step, step * full_width / small.width
    if min(rows, columns) < 12:
        return
    shades = np.asarray(small.convert("L"))[: rows * step, : columns * step]
    lightest = shades.reshape(rows, step, -1).max(axis=1).reshape(rows, columns, step).max(axis=2)
    labels, _ = ndimage.label(ndimage.morphological_gradient(lightest, 3) <= 2 + lightest // _SHEET_GRAIN)
    for label in np.flatnonzero(np.bincount(labels.ravel())[1:] > _SMALLEST_SHEET * labels.size) + 1:
        is_own = labels == label
        if sum(rim.any() for rim in (is_own[0], is_own[-1], is_own[:, 0], is_own[:, -1])) < 2:
            ys, xs = np.nonzero(ndimage.binary_fill_holes(is_own))
            place = _outline((xs + 0.5) * cell, (ys + 0.5) * cell, cell)
            inner = replace(place, length=place.length - 2 * cell, height=place.height - 2 * cell)
            if len(xs) * cell**2 > 0.75 * inner.length * inner.height and min(inner.size) > 8 * cell:
                yield inner


def _steps(small: Image.Image) -> NDArray[np.uint8]:
    """For each cell, the largest step from a pixel to the next in any channel."""
    rows, columns = ((side - 1) // 2 * 2 for side in (small.height, small.width))
    steps = np.zeros((rows, columns), np.uint8)
    for channel in map(np.asarray, small.split()):
        here, right, below = channel[:rows, :columns], channel[:rows, 1 : columns + 1], channel[1 : rows + 1, :columns]
        span = np.maximum(np.maximum(right, below), here) - np.minimum(np.minimum(right, below), here)
        np.maximum(steps, span, out=steps)
    pairs = np.maximum(steps[::2], steps[1::2])
    return np.maximum(pairs[:, ::2], pairs[:, 1::2])


def _groups(steps: NDArray[np.uint8], grain: int) -> Iterator[tuple[Places, Places]]:
    """The cells of marks that stand close together, and clear of everything else."""
    is_busy = steps > grain
    labels, count = ndimage.label(is_busy, _AROUND)
    is_mark = np.bincount(labels[steps > _ABOVE_GRAIN * grain + 1], minlength=count + 1) > 3
    is_mark[np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])] = False
    ys, xs = np.nonzero(is_mark[labels])
    numbers, owners = np.unique(labels[ys, xs], return_inverse=True)
    sizes = np.bincount(owners)
    x, y, xx, yy, xy = (np.bincount(owners, values) / sizes for values in (xs, ys, xs * xs, ys * ys, xs * ys))
    tilt, spread = (xx - x * x) - (yy - y * y) + 2j * (xy - x * y), (xx - x * x) + (yy - y * y)
    length, height = (np.sqrt(6 * np.maximum(spread + sign * abs(tilt), 0) + 1) for sign in (1, -1))
    is_solid = (sizes >= _LEAST_FILL * length * height) & (height >= _THINNEST)
    is_mark[numbers[~is_solid]] = False
    gap = np.minimum(1.5 * height, np.where((height < _WIDEST_LETTER) & (length < 4 * height), np.inf, _BLOCK_GAP))
    shapes = np.stack([x + 0.5, y + 0.5, length + gap, height + gap, np.angle(tilt) / 2, sizes], axis=1)
    groups, _ = ndimage.label(drawn(steps.shape, (Line(*shape) for shape in shapes[is_solid].tolist()), 1))
    for number, (rows, columns) in enumerate(ndimage.find_objects(groups), 1):
        if max(rows.stop - rows.start, columns.stop - columns.start) >= _SHORTEST:
            area = groups[rows, columns] == number
            own = area & is_mark[labels[rows, columns]]
            near, around = steps[rows, columns], area & ~is_busy[rows, columns]
            if own.any() and around.any() and _ranked(near[own], 0.8) >= _CLEAR * near[around].mean():
                ys, xs = np.nonzero(own)
                yield xs + columns.start + 0.75, ys + rows.start + 0.75


def _outline(xs: Places, ys: Places, cell: float) -> Line:
    """The smallest rectangle around these cells."""
    every = len(xs) // 400 + 1
    points = (xs + 1j * ys)[::every] * np.exp(-1j * _TURNS)[:, None]
    angle = float(_TURNS[((np.ptp(points.real, axis=1) + cell) * (np.ptp(points.imag, axis=1) + cell)).argmin()])
    level = (xs + 1j * ys) * np.exp(-1j * angle)
    middle = complex(level.real.min() + level.real.max(), level.imag.min() + level.imag.max()) / 2 * np.exp(1j * angle)
    length, height = (float(np.ptp(side)) + 2 * cell for side in (level.real, level.imag))
    upright = Line(middle.real, middle.imag, height, length, angle + math.pi / 2, 1)
    return upright if upright.is_long else Line(middle.real, middle.imag, length, height, angle, 1)


def _enhanced(grey: Image.Image, colours: Image.Image, place: Line) -> Patch | None:
    """None if its margin is not plain, or it has too few strokes to be writing or a code."""
    size, zoom = _size(place, _SAMPLE_PIXELS), colours.width / grey.width
    shades, mix = np.asarray(_sample(grey, place, 1, size), np.float32), None
    if colours.mode != "L":
        hues = np.asarray(_sample(colours, place, zoom, size), np.float32) @ _HUES
        slopes = np.diff(hues, axis=1).reshape(-1, 2)
        axis = np.linalg.eigh(slopes.T @ slopes)[1][:, -1]
        if _strokes(hues @ axis) > _strokes(shades):
            shades, mix = hues @ axis + 128, _HUES @ axis
    margin = np.concatenate([shades[0], shades[-1], shades[:, 0], shades[:, -1]])
    (darkest, lightest), ground = _ranked(shades, (0.03, 0.97)), float(_ranked(margin, 0.5))
    ink = float(darkest if ground - darkest > lightest - ground else lightest)
    faintest = max(_FAINTEST, _ABOVE_MARGIN * _ranked(abs(margin - ndimage.uniform_filter1d(margin, 25)), 0.8))
    fewest = _FEWEST_BOLD_STROKES if abs(ink - ground) > _BOLD else _FEWEST_STROKES
    if abs(ink - ground) < faintest or _strokes(shades) < fewest * (lightest - darkest):
        return None
    size = _size(place, _VIEW_PIXELS)
    view = place.cut(grey, size) if mix is None else _sample(colours, place, zoom, size).convert("L", (*mix, 128))
    stretched = np.interp(np.arange(256), sorted((ink, ground)), (0, 255) if ink < ground else (255, 0))
    return Patch(place, view.point(stretched.round().tolist()), abs(ink - ground), is_hue=mix is not None)


def _size(place: Line, most_pixels: int) -> tuple[int, int]:
    scale = min(math.sqrt(most_pixels / (place.length * place.height)), 1)
    return max(round(place.length * scale), 2), max(round(place.height * scale), 2)


def _sample(image: Image.Image, place: Line, zoom: float, size: tuple[int, int]) -> Image.Image:
    corners = [zoom * value for corner in ((-1, -1), (-1, 1), (1, 1), (1, -1)) for value in place.point(*corner)]
    ground = image.getpixel(
        (min(max(int(corners[0]), 0), image.width - 1), min(max(int(corners[1]), 0), image.height - 1))
    )
    return image.transform(size, Image.Transform.QUAD, corners, Image.Resampling.BILINEAR, fillcolor=ground)


def _ranked(values: NDArray[Any], shares: float | tuple[float, ...]) -> Any:
    """As `np.quantile`, which takes ten times as long on so few."""
    return np.sort(values, axis=None)[np.multiply(shares, values.size).astype(int)]


def _strokes(shades: NDArray[np.float32]) -> float:
    """How far the shade rises and falls along the busier rows or columns."""
    return float(max(_ranked(abs(np.diff(each)).sum(axis=1), 0.8) for each in (shades, shades.T)))
