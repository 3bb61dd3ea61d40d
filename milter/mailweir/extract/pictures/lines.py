"""Finds the lines of text in a picture, at any angle and perhaps bent, and cuts them out straight."""

import cmath
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy import ndimage

from mailweir.extract.pictures import networks

Point = tuple[float, float]
Box = tuple[int, int, int, int]  # left, top, right and bottom

_STRIDE = 32  # the network takes multiples of this
_LIKELY = 0.3
_HEIGHT_OF_CORE = 2.4  # the network marks only the core of a line
_LEAST_CORE = 8  # pixels
_LONG = 2.5  # in heights. The shape of a shorter line does not tell its direction.
_BENT_PIECES = 8
_SHARED = 0.35  # in heights. The margins of two cells of a table overlap less.
_ROWS = 36
_ROOM = 1.2  # a line's height over that of its ink
_END_PIXELS = 16


@dataclass(frozen=True, slots=True)
class Line:
    x: float  # of its middle, in the picture's pixels
    y: float
    length: float
    height: float
    angle: float  # in radians, clockwise
    score: float  # how sure the network is that this is text
    bend: float = 0  # how far its ends lie below its middle

    @property
    def is_long(self) -> bool:
        return self.length > _LONG * self.height

    @property
    def size(self) -> tuple[int, int]:
        return max(round(self.length), 2), max(round(self.height), 2)

    def point(self, along: float, down: float) -> Point:
        """Both count from -1 to 1, from edge to edge."""
        forward, below = along * self.length / 2, down * self.height / 2 + self.bend * along**2
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return self.x + forward * cos - below * sin, self.y + forward * sin + below * cos

    def outline(self) -> list[Point]:
        steps = (-1, -0.5, 0, 0.5, 1)
        return [self.point(side * along, -side) for side in (1, -1) for along in steps]

    def box(self) -> Box:
        xs, ys = zip(*self.outline(), strict=True)
        return math.floor(min(xs)), math.floor(min(ys)), math.ceil(max(xs)), math.ceil(max(ys))

    def box_in(self, image: Image.Image) -> Box:
        """The part of its box that lies in the picture, and at least a pixel."""
        left, top, right, bottom = self.box()
        left, top = min(max(left, 0), image.width - 1), min(max(top, 0), image.height - 1)
        return left, top, max(min(right, image.width), left + 1), max(min(bottom, image.height), top + 1)

    def holds(self, other: "Line") -> bool:
        """Whether the other's middle lies in this line."""
        offset = complex(other.x - self.x, other.y - self.y) * cmath.exp(-1j * self.angle)
        return abs(offset.real) < self.length / 2 and abs(offset.imag) < self.height / 2

    def placing(self, line: "Line", size: tuple[int, int]) -> "Line":
        """Where a line of a picture of this size lies, if that picture was cut from here."""
        x, y = self.point(2 * line.x / size[0] - 1, 2 * line.y / size[1] - 1)
        scale, angle = self.length / size[0], line.angle + self.angle
        return Line(x, y, line.length * scale, line.height * scale, angle, line.score, line.bend * scale)

    def upside_down(self) -> "Line":
        return replace(self, angle=self.angle + math.pi, bend=-self.bend)

    def shortened(self) -> "Line":
        """A few words from its middle."""
        return replace(self, length=min(self.length, 10 * self.height), bend=0)

    def facing(self, angle: float) -> "Line":
        """The same line, running as nearly as it can in this direction."""
        if not self.is_long:
            is_across = abs(math.sin(self.angle - angle)) > 0.7
            length, height = (self.height, self.length) if is_across else (self.length, self.height)
            return replace(self, angle=angle, length=length, height=height, bend=0)
        return self if math.cos(self.angle - angle) >= 0 else self.upside_down()

    def around_ink(self, grey: Image.Image) -> "Line":
        """The network's idea of a line's height is rough: it cuts off accents, and leaves small print half the room."""
        wide = replace(self, height=self.height * 1.4)
        width = max(min(round(_ROWS / 2 * self.length / self.height), 1000), _BENT_PIECES)
        pixels = np.asarray(wide.cut(grey, (width, _ROWS)), np.float32)
        busy = np.square(np.diff(pixels)).mean(axis=1)
        peak = _ROWS // 3 + int(busy[_ROWS // 3 : -_ROWS // 3].argmax())
        top, bottom = peak - _ink_reach(busy[peak::-1]), peak + _ink_reach(busy[peak:])
        x, y = wide.point(0, (top + bottom + 1) / _ROWS - 1)
        height = (bottom - top) / _ROWS * wide.height * _ROOM
        return replace(self, x=x, y=y, height=min(max(height, 0.6 * self.height), wide.height))._to_last_letters(grey)

    def _to_last_letters(self, grey: Image.Image) -> "Line":
        """Longer at an end that cuts through writing, if that writing stops soon."""
        size, extra = (2 * _END_PIXELS, _END_PIXELS), []
        for side in (-1, 1):
            x, y = self.point(side, 0)
            end = replace(self, x=x, y=y, length=2 * self.height, bend=0)
            ink = np.ptp(np.asarray(end.cut(grey, size))[2:-2, ::side], axis=0)
            is_blank = np.convolve(ink > 0.4 * ink[:_END_PIXELS].max(), np.ones(3), "valid") == 0
            extra.append(float(is_blank[_END_PIXELS - 2 :].argmax()) / _END_PIXELS * self.height)
        before, after = extra
        shift = (after - before) / 2
        x, y = self.x + shift * math.cos(self.angle), self.y + shift * math.sin(self.angle)
        return replace(self, x=x, y=y, length=self.length + before + after)

    def cut(self, grey: Image.Image, size: tuple[int, int]) -> Image.Image:
        """The line by itself, level and straight."""
        left, top, _, _ = box = self.box_in(grey)
        near = grey.crop(box)
        paper = sorted(near.resize((8, 8), Image.Resampling.NEAREST).tobytes())[32]
        # A transform does not average, so the last of the shrinking is left to `resize`.
        factor = max(int(self.height / size[1] / 1.5), 1)
        width, height = max(round(self.length / factor), _BENT_PIECES), max(round(self.height / factor), 1)
        if height < size[1]:
            width, height = size
        pieces, count = [], _BENT_PIECES if self.bend else 1
        for start, end in pairwise(width * piece // count for piece in range(count + 1)):
            corners = [self.point(2 * x / width - 1, y) for x, y in ((start, -1), (start, 1), (end, 1), (end, -1))]
            source = [value / factor for x, y in corners for value in (x - left, y - top)]
            pieces.append(((start, 0, end, height), source))
        level = near.reduce(factor).transform(
            (width, height), Image.Transform.MESH, pieces, Image.Resampling.BILINEAR, fillcolor=paper
        )
        return level.resize(size, Image.Resampling.BILINEAR)


def drawn(
    shape: tuple[int, ...], lines: Iterable[Line], scale: float, left: int = 0, top: int = 0
) -> NDArray[np.bool_]:
    mask = Image.new("1", (shape[1], shape[0]))
    pen = ImageDraw.Draw(mask)
    for line in lines:
        pen.polygon([((x - left) * scale, (y - top) * scale) for x, y in line.outline()], 1)
    return np.asarray(mask)


def _ink_reach(busy: NDArray[np.float32]) -> int:
    """From the busiest row of a line, the rows to blank paper, or else to the calmest row before the next line."""
    calmest = busy.min()
    return int(np.argmax(busy <= calmest + 0.015 * (busy[0] - calmest)))


def text_map(grey: Image.Image, box: Box, size: tuple[int, int]) -> NDArray[np.float32]:
    """For this part of the picture at this size, how likely each pixel is to lie in the core of a line."""
    width, height = size
    small = np.asarray(grey.resize(size, Image.Resampling.BILINEAR, box, reducing_gap=1.0))
    padded = np.pad(small, ((0, -height % _STRIDE), (0, -width % _STRIDE)), "edge")
    return networks.load("line_finder").run(padded)[0, :height, :width]


def lines_in(likelihood: NDArray[np.float32], box: Box) -> Iterator[Line]:
    """The lines in the map of this part of the picture."""
    left, top, right, _ = box
    scale = likelihood.shape[1] / (right - left)
    labels, _ = ndimage.label(likelihood > _LIKELY)
    cores = []
    for label, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
        ys, xs = np.nonzero(labels[rows, columns] == label)
        if len(ys) >= _LEAST_CORE:
            ys, xs = ys + rows.start, xs + columns.start
            cores.append(np.stack([left + (xs + 0.5) / scale, top + (ys + 0.5) / scale, likelihood[ys, xs]]))
    pieces = [_fitted(core, scale) for core in cores]
    for group in _touching(pieces):
        yield pieces[group[0]] if len(group) == 1 else _fitted(np.hstack([cores[each] for each in group]), scale)


def _touching(pieces: list[Line]) -> list[list[int]]:
    """The pieces of each line. Read apart, they would share the letter between them."""
    groups = np.arange(len(pieces))
    x, y, length, height = np.array([(each.x, each.y, each.length, each.height) for each in pieces]).reshape(-1, 4).T
    for number, piece in enumerate(pieces):
        if piece.length > 1.5 * piece.height:
            cos, sin = math.cos(piece.angle), math.sin(piece.angle)
            along, down = (x - piece.x) * cos + (y - piece.y) * sin, (y - piece.y) * cos - (x - piece.x) * sin
            is_level = (abs(down) < 0.3 * piece.height) & (abs(np.log(height / piece.height)) < 0.4)
            overlap = (length + piece.length) / 2 - abs(along)
            groups[np.isin(groups, groups[is_level & (overlap > _SHARED * piece.height)])] = groups[number]
    return [np.flatnonzero(groups == group).tolist() for group in np.unique(groups)]


def _fitted(pixels: NDArray[np.float64], scale: float) -> Line:
    xs, ys, likelihoods = pixels
    x, y = float(xs.mean()), float(ys.mean())
    xs, ys = xs - x, ys - y
    angle = math.atan2(2 * (xs @ ys), xs @ xs - ys @ ys) / 2
    cos, sin = math.cos(angle), math.sin(angle)
    along, down = xs * cos + ys * sin, ys * cos - xs * sin
    middle, length = float(along.min() + along.max()) / 2, float(np.ptp(along)) + 1 / scale
    core = len(xs) / scale**2 / length
    margin = min(core * (_HEIGHT_OF_CORE - 1) * 1.15 * length / (length + core), core * (_HEIGHT_OF_CORE - 1))
    bend = below = 0.0
    if length > 20 * core:
        bend, below = map(float, np.polyfit(((along - middle) / (length + 1.5 * margin) * 2) ** 2, down, 1))
    x, y = x + middle * cos - below * sin, y + middle * sin + below * cos
    return Line(x, y, length + 1.5 * margin, core + margin, angle, float(likelihoods.mean()), bend)


def usual_angle(lines: Sequence[Line]) -> float:
    """The direction of most of the text, though perhaps upside down."""
    long = [line for line in lines if line.is_long]
    if not long:
        return 0
    angles, weights = np.array([(line.angle, line.length / line.height * line.score**2) for line in long]).T
    mean = np.angle(weights @ np.exp(2j * angles)) / 2
    offsets = (angles - mean + math.pi / 2) % math.pi - math.pi / 2
    return float(mean + np.quantile(offsets, 0.5, weights=weights, method="inverted_cdf"))
