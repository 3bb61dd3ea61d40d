"""Looks at the whole picture from afar, and then closer wherever something is left that may be small print."""

import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from mailweir.core.workers import idle_cores
from mailweir.extract.pictures import letters
from mailweir.extract.pictures.letters import ReadLine
from mailweir.extract.pictures.lines import Box, Line, drawn, lines_in, text_map, usual_angle

Cells = NDArray[np.bool_]

_FIRST_PIXELS = 600_000
_GLANCE_PIXELS = 250_000  # for a picture in which nothing looks printed
_LITTLE_PRINT = 0.002  # a share of the cells
_MOST_PIXELS = 1_200_000  # at once, which bounds the network's memory
_WIDEST_TILE, _OVERLAP = 2048, 64
_CLOSE_ENOUGH, _LARGEST_SCALE = 0.8, 1.5
_SMALLEST_LINE, _LARGEST_LETTER = 10, 50  # heights as the network sees them
_LEAST_SCORE = 0.5
_CLEARLY = 0.9  # a confidence that mirrored print does not reach
_CELL = 16  # pixels
_MARGIN = 24
_FIRST_LINES = 4
_LINES_OF_A_THREAD, _MOST_THREADS = 4, 4
_SECONDS_TO_SPARE = 30  # threads take an eighth more CPU time, which must not cost a long scan its last pages
_STEEP = math.radians(20)


class Search:
    def __init__(self, grey: Image.Image, check_time: Callable[[], float]) -> None:
        self._grey = grey
        self._frame = Line(grey.width / 2, grey.height / 2, *grey.size, 0, 1)  # where `_grey` lies once it is turned
        self._check_time = check_time
        self._settled: list[ReadLine] = []
        self._doubtful: list[ReadLine] = []
        self._angle: float | None = None
        self._printed = _print_cells(grey)

    def lines(self, *, may_give_up: bool = False, closely: bool = False) -> list[ReadLine]:
        """If it `may_give_up`, there are none unless one of the clearest few can be read."""
        is_glance = not closely and self._printed.mean() < _LITTLE_PRINT
        found, scale = self._first_look(_GLANCE_PIXELS if is_glance else _FIRST_PIXELS)
        if may_give_up and not self._has_legible(found, _CLEARLY):
            return []
        # A glance misses small print that stands on end.
        on_end = _print_cells(self._grey.transpose(Image.Transpose.TRANSPOSE)).T if is_glance else False
        may_turn = True
        while True:
            # The network breaks steep lines into pieces, so a picture of those is turned.
            has_words = any(len(each.text) > 3 for each in self._settled)
            if may_turn and not has_words and (degrees := self._steepness(found)):
                self._turn(degrees)
                (found, scale), on_end, may_turn = self._first_look(_FIRST_PIXELS), False, False
                is_glance = False
            is_last = scale >= _CLOSE_ENOUGH
            left_over = self._read(found, scale, is_last)
            if is_glance and not is_last and any(len(each.text) > 3 for each in self._settled):  # a glance breaks lines
                self._settled, self._doubtful, is_glance = [], [], False
                found, scale = self._first_look(_FIRST_PIXELS)
                continue
            is_glance = False
            cells = self._unexplained_cells() | self._cells_under(left_over) | on_end
            if is_last or not cells.any():
                return [each._replace(line=self._placed(each.line)) for each in self._settled + self._doubtful]
            scale, on_end = min(scale * 2, 1), False
            boxes = _boxes_around(cells, self._grey.size, math.ceil(_MARGIN / scale / _CELL))
            found = [line for box in boxes for line in self._find(box, scale)]

    def unexplained(self) -> list[Line]:
        """After `lines`, the places that look printed and hold no text that was read."""
        return [
            self._placed(Line((left + right) / 2, (top + bottom) / 2, right - left, bottom - top, 0, 1))
            for left, top, right, bottom in _boxes_around(self._unexplained_cells(), self._grey.size, 3)
        ]

    def _placed(self, line: Line) -> Line:
        return self._frame.placing(line, self._grey.size)

    def _first_look(self, pixels: int) -> tuple[list[Line], float]:
        scale = min(math.sqrt(pixels / (self._grey.width * self._grey.height)), _LARGEST_SCALE)
        return list(self._find((0, 0, *self._grey.size), scale)), scale

    def _has_legible(self, lines: list[Line], confidence: float) -> bool:
        clearest = sorted((line for line in lines if line.is_long), key=lambda line: -line.score)[:_FIRST_LINES]
        both_ways = (way.shortened() for line in clearest for way in (line, line.upside_down()))
        trials = (letters.read_quickly(self._grey, line.around_ink(self._grey)) for line in both_ways)
        return any(trial.confidence >= confidence for trial in trials)

    def _steepness(self, found: list[Line]) -> float:
        """The turn in degrees that would level these lines, or 0 if they need none."""
        angle = math.remainder(usual_angle(found), math.pi)
        along = [line for line in found if line.is_long and abs(math.sin(line.angle - angle)) < 0.1]
        if abs(angle) < _STEEP or sum(line.length / line.height for line in along) < 8:
            return 0
        # From afar, the columns of a table look like steep lines too.
        if not self._has_legible(along, letters.SURE):
            return 0
        is_strip = max(self._grey.size) > 3 * min(self._grey.size)  # which would grow manifold at any other angle
        return 90 if is_strip or abs(angle) > math.pi / 2 - _STEEP else math.degrees(angle)

    def _turn(self, degrees: float) -> None:
        self._grey = self._grey.rotate(degrees, Image.Resampling.BILINEAR, expand=True, fillcolor=128)
        self._frame = Line(self._frame.x, self._frame.y, *self._grey.size, math.radians(degrees), 1)
        self._printed, self._settled, self._doubtful = _print_cells(self._grey), [], []

    def _find(self, box: Box, scale: float) -> Iterator[Line]:
        left, top, right, bottom = box
        width, height = max(round((right - left) * scale), 1), max(round((bottom - top) * scale), 1)
        likelihood = np.zeros((height, width), np.float32)
        across = min(width, _WIDEST_TILE)
        down = min(height, _MOST_PIXELS // across)
        for y, y_end in _spans(height, down):
            for x, x_end in _spans(width, across):
                self._check_time()
                xs = [left + (right - left) * each // width for each in (x, x_end)]
                ys = [top + (bottom - top) * each // height for each in (y, y_end)]
                tile = text_map(self._grey, (xs[0], ys[0], xs[1], ys[1]), (x_end - x, y_end - y))
                skip_x, skip_y = min(x, _OVERLAP // 2), min(y, _OVERLAP // 2)
                likelihood[y + skip_y : y_end, x + skip_x : x_end] = tile[skip_y:, skip_x:]
        if self._settled:
            likelihood[drawn((height, width), (each.line for each in self._settled), scale, left, top)] = 0
        return lines_in(likelihood, box)

    def _read(self, lines: list[Line], scale: float, is_last: bool) -> list[Line]:
        """Returns the lines that call for a closer look."""
        likely = [line for line in lines if line.score >= _LEAST_SCORE]
        small = [line for line in likely if line.height * scale < _SMALLEST_LINE]
        if not is_last and 2 * sum(line.length for line in small) > sum(line.length for line in likely):
            small = [line for line in likely if line.height * scale < 1.5 * _SMALLEST_LINE]  # pieces of the same lines
        ready = likely if is_last else sorted(set(likely) - set(small), key=lambda line: (line.y, line.x))
        left_over = [line for line in lines if line.is_long and line.score < _LEAST_SCORE] + small
        angle = self._direction(ready) if self._angle is None else self._angle
        results = self._read_each([line.facing(angle) for line in ready])
        if self._doubtful and results:
            cells = self._cells_under(each.line for each in results)
            self._doubtful = [each for each in self._doubtful if not _is_mostly_in(each.line, cells)]
        for each in results:
            # From afar, a whole paragraph can pass for one large letter.
            is_blot = len(each.text) < 3 and each.line.height * scale > _LARGEST_LETTER and self._has_print(each.line)
            if each.is_sure and not is_blot:
                self._settled.append(each)
            else:
                self._doubtful.append(each)
                left_over += [each.line] if is_blot or each.line.is_long else []
        return left_over

    def _read_each(self, lines: list[Line]) -> list[ReadLine]:
        """Most of a page's time, and the network frees the interpreter, so idle cores can share it."""

        def read(line: Line) -> ReadLine:
            self._check_time()
            return letters.read(self._grey, line)

        threads = min(1 + idle_cores(), len(lines) // _LINES_OF_A_THREAD, _MOST_THREADS)
        if threads < 2 or self._check_time() < _SECONDS_TO_SPARE:
            return list(map(read, lines))
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(read, lines))

    def _has_print(self, line: Line) -> bool:
        near = self._grey.crop(line.box())
        return any(_print_cells(view).mean() > 0.05 for view in (near, near.transpose(Image.Transpose.TRANSPOSE)))

    def _direction(self, lines: list[Line]) -> float:
        """Which way up the text is, by trying a few lines both ways."""
        angle = usual_angle(lines)
        long = sorted((line for line in lines if line.is_long), key=lambda line: -line.score)
        lead = 0.0
        for line in long[:_FIRST_LINES]:
            start = line.facing(angle).shortened()
            upright = letters.read_quickly(self._grey, start)
            turned = letters.read_quickly(self._grey, start.upside_down())
            lead += upright.confidence - turned.confidence
            if abs(lead) > 0.3 and max(upright.confidence, turned.confidence) > 0.95:
                self._angle = angle if lead > 0 else angle + math.pi
                return self._angle
        return angle if lead > -0.1 else angle + math.pi

    def _unexplained_cells(self) -> Cells:
        read = ndimage.binary_dilation(self._cells_under(each.line for each in self._settled))
        return _in_rows(self._printed & ~read)

    def _cells_under(self, lines: Iterable[Line]) -> Cells:
        return drawn(self._printed.shape, lines, 1 / _CELL)


def _in_rows(cells: Cells) -> Cells:
    runs: Cells = ndimage.binary_opening(cells, np.ones((1, 3)))
    return runs


def _spans(size: int, most: int) -> Iterator[tuple[int, int]]:
    count = 1 if size <= most else math.ceil((size - _OVERLAP) / (most - _OVERLAP))
    for number in range(count):
        yield (size - _OVERLAP) * number // count, (size - _OVERLAP) * (number + 1) // count + _OVERLAP


def _is_mostly_in(line: Line, cells: Cells) -> bool:
    xs, ys = np.array([line.point(along, 0) for along in np.linspace(-0.9, 0.9, 7)], int).T // _CELL
    return bool(cells[ys.clip(0, cells.shape[0] - 1), xs.clip(0, cells.shape[1] - 1)].mean() > 0.5)


def _print_cells(grey: Image.Image) -> Cells:
    """Where thin strokes follow each other closely, with plain ground above or below them, which grass has not."""
    rows = np.asarray(grey)[::2]
    rows = np.pad(rows, ((0, -len(rows) % (_CELL // 2)), (0, -grey.width % _CELL + 1)), "edge")
    steps = np.maximum(rows[:, 1:], rows[:, :-1]) - np.minimum(rows[:, 1:], rows[:, :-1])
    change = np.einsum("ijk->ij", steps.reshape(len(rows), -1, _CELL), dtype=np.uint16)
    change = change.reshape(-1, _CELL // 2, change.shape[1])
    bands = rows[:, :-1].reshape(len(change), _CELL // 2, -1)
    starts = np.arange(0, bands.shape[2], _CELL)
    lightest = np.maximum.reduceat(bands.max(axis=1), starts, axis=1)
    contrast = lightest - np.minimum.reduceat(bands.min(axis=1), starts, axis=1)
    busiest, calmest = change.max(axis=1), ndimage.minimum_filter(change.min(axis=1), (3, 1))
    return _in_rows((contrast > 40) & (busiest > 2.1 * contrast) & (calmest < busiest / 8))


def _boxes_around(cells: Cells, size: tuple[int, int], margin: int) -> list[Box]:
    """Boxes that do not overlap, so that no line is found twice."""
    areas = ndimage.maximum_filter(cells, (2 * margin + 1, 6 * margin + 1))
    while True:
        found = ndimage.find_objects(ndimage.label(areas)[0])
        if all(areas[area].all() for area in found):
            break
        for area in found:
            areas[area] = True
    width, height = size
    return [
        (columns.start * _CELL, rows.start * _CELL, min(columns.stop * _CELL, width), min(rows.stop * _CELL, height))
        for rows, columns in found
    ]
