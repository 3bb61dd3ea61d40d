"""Reads one line of text."""

import re
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from mailweir.extract.pictures import networks
from mailweir.extract.pictures.lines import Line

# Heights in pixels. The network was trained on the second, and is twice as fast on the first.
_QUICK, _CAREFUL = 32, 48
_WIDEST = 6000  # its memory grows with the square of this
_STRETCH = 1.05  # narrow letters in a row need a step between them
_STEP = 8  # pixels for each answer
_CERTAIN, SURE = 0.95, 0.8
_DOUBTFUL_DIGIT = 0.8
_WIDEST_LETTER = 1.5  # in line heights

_SIXTEEN_DIGITS = re.compile(r"(?<![\w.,/-])(?<!\d )\d(?: ?\d){15}(?! ?\d)")
_GAP_AT_HYPHEN = re.compile(r"(?<=\d)(?: -|- )(?=\d+-\d)|(?<=\d-\d\d)(?: -|- )(?=\d)")


class ReadLine(NamedTuple):
    line: Line
    text: str
    confidence: float
    weakest_digit: float = 1

    @property
    def span(self) -> float:
        """Its length in heights, of which a letter takes about a half."""
        return self.line.length / self.line.height

    @property
    def is_sure(self) -> bool:
        return self.confidence >= SURE

    @property
    def is_certain(self) -> bool:
        return self.confidence >= _CERTAIN and self.weakest_digit >= _DOUBTFUL_DIGIT


def read_quickly(grey: Image.Image, line: Line) -> ReadLine:
    return _read(grey, line, _QUICK)


def read(grey: Image.Image, line: Line) -> ReadLine:
    """Quickly, and with more care only if that leaves doubt."""
    snug = line.around_ink(grey)
    best = read_quickly(grey, snug)
    if not (best.text or line.is_long):  # a blot
        return best
    if not best.is_sure:
        turned = read_quickly(grey, snug.upside_down())
        best = turned if turned.is_certain and len(turned.text) > 3 else best
    if best.text and not best.is_certain:
        careful = _read(grey, replace(best.line, height=max(line.height, snug.height * 1.1)), _CAREFUL)
        best = careful if careful.confidence > best.confidence - 0.02 else best
    return best._replace(line=replace(best.line, height=max(line.height, snug.height)))


def respaced(text: str) -> str:
    """In small print the gap beside a 1 is as wide as a space, so a number's other groups decide."""
    return _SIXTEEN_DIGITS.sub(_in_fours, _GAP_AT_HYPHEN.sub("-", " ".join(text.split())))


def _in_fours(number: re.Match[str]) -> str:
    groups = number[0].split()
    ends = accumulate(map(len, groups))
    if sum(len(group) == 4 and end % 4 == 0 for group, end in zip(groups, ends, strict=True)) < 2:
        return number[0]
    return " ".join(re.findall("....", "".join(groups)))


def _read(grey: Image.Image, line: Line, height: int) -> ReadLine:
    network = networks.load("line_reader")
    steps = round(min(max(_STRETCH * height * line.length / line.height, 2 * _STEP), _WIDEST) / _STEP)
    strip = ImageOps.autocontrast(line.cut(grey, (steps * _STEP, height)))
    answers = network.run(np.asarray(strip))
    # At each step the network names a character or a gap, and it may name one character several times running.
    best = answers.argmax(axis=1)
    starts = np.flatnonzero(np.diff(best, prepend=-1))
    is_character = best[starts] > 0
    chances = np.maximum.reduceat(answers.max(axis=1), starts)[is_character]
    characters = [network.properties["characters"][index - 1] for index in best[starts][is_character]]
    printed = [chance for character, chance in zip(characters, chances, strict=True) if character != " "]
    if not printed:
        return ReadLine(line, "", 0)
    # It passes over a script that it does not know in silence, and is sure of the digits in between.
    filled = min(len(characters) * _WIDEST_LETTER / max(line.length / line.height - 1, 1), 1)
    digits = [float(chance) for character, chance in zip(characters, chances, strict=True) if character.isdigit()]
    text = respaced("".join(characters))
    return ReadLine(line, text, float(np.mean(printed)) * filled, min(digits, default=1))
