"""Tells a code by its looks, where it is too torn, bent or blurred for the decoder even to find it."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

_SIZE = 400  # pixels on the longer side, at most
_DARK_SHARES = 0.33, 0.8
_UNLIKE = 0.42
_FEWEST_EDGES, _EDGES_OF_A_GRID = 36, 121  # along a row times along a column


def looks_like_a_code(view: Image.Image, *, has_corner: bool) -> bool:
    """`view` is level, and dark on white. `has_corner` if the decoder saw what may be a Data Matrix's corner."""
    view = view.crop(view.point(lambda shade: 255 * (shade < 110)).getbbox())
    view.thumbnail((_SIZE, _SIZE))
    shades = np.asarray(view, np.float32)
    shades = shades.T if view.height > view.width else shades
    is_crisp, rim = _is_two_toned(view), len(shades) // 8
    dark = shades < (128 if is_crisp else np.median(shades[rim : -rim or None, rim : -rim or None]))
    if len(dark) < 12 or not _DARK_SHARES[0] < dark.mean() < _DARK_SHARES[1]:
        return False
    along, across = (np.percentile(np.diff(each).sum(axis=1), 70) for each in (dark, dark.T))
    # Text and charts have blank rows. The only plain columns are the bars at the ends of a PDF417.
    if (
        min(along, across) < 3
        or along * across < _FEWEST_EDGES
        or _plain_rows(dark) > 0.15
        or _plain_rows(dark.T) > 0.4
    ):
        return False
    is_soft = _is_soft(shades, along)
    is_flat_grey = (ndimage.morphological_gradient(shades, 3) < (3 if is_soft else 8)) & (abs(shades - 128) < 80)
    if is_flat_grey.mean() > 0.07 or _repeats(shades):  # a heat map, or a chessboard
        return False
    if has_corner and ((is_crisp and _squareness(shades) > 0.3) or along * across < 2 * _EDGES_OF_A_GRID):
        return True
    is_long = dark.shape[1] > 2 * len(dark)  # a PDF417, whose columns differ
    if (unlike := max(_unlikeness(dark), 0 if is_long else _unlikeness(dark.T))) > _UNLIKE:
        return False
    if _is_two_toned(view, 0.5) and along * across >= _EDGES_OF_A_GRID and _squareness(shades) > 0.3:
        return _is_even(dark, 0.7)
    if is_crisp:  # bent, perhaps
        return bool(along * across >= _EDGES_OF_A_GRID and unlike < _UNLIKE / 2 and _is_even(dark, 0.9))
    return bool(across < 30 and _is_even(dark, 0.8) and is_soft)


def is_half_inked(view: Image.Image) -> bool:
    """In two tones, of which there is much of each in nearly every row and column."""
    dark = np.asarray(view) < 128
    return _is_two_toned(view) and bool(
        abs(dark.mean() - 0.5) < 0.2 and _plain_rows(dark) < 0.15 and _plain_rows(dark.T) < 0.4
    )


def _plain_rows(dark: NDArray[np.bool_]) -> float:
    return float((abs(dark.mean(axis=1) - 0.52) > 0.4).mean())


def _is_two_toned(view: Image.Image, most_grey: float = 0.3) -> bool:
    return sum(view.histogram()[58:199]) < most_grey * view.width * view.height


def _unlikeness(dark: NDArray[np.bool_]) -> float:
    """How much the rows differ in their edges to the inch. Those at the rim may be plain, or torn off."""
    inner = dark[len(dark) // 8 : -len(dark) // 8]
    density = np.diff(inner).sum(axis=1) / (inner.shape[1] - inner.argmax(axis=1) - inner[:, ::-1].argmax(axis=1))
    return float(density.std() / (density.mean() or 1))


def _is_even(dark: NDArray[np.bool_], share: float) -> bool:
    """Whether this share of sixteen parts is neither light nor dark."""
    parts = (8, 2) if dark.shape[1] > 3 * len(dark) else (4, 4)
    means = np.asarray(Image.fromarray(dark.astype(np.float32)).resize(parts, Image.Resampling.BOX))
    return bool((abs(means - 0.55) < 0.35).mean() >= share)


def _is_soft(shades: NDArray[np.float32], edges: float) -> bool:
    """Whether even the steepest edges take a good part of the way to the next, which in a photo they do not."""
    return bool(np.percentile(abs(np.diff(shades)), 99) * shades.shape[1] / edges < 3 * 255)


def _squareness(shades: NDArray[np.float32]) -> float:
    """1 if all edges are at right angles, and 0 if they run every way."""
    slopes = ndimage.sobel(shades, 1) + 1j * ndimage.sobel(shades, 0)
    strengths = abs(slopes) ** 2
    return float(abs((slopes**4 / (strengths + 1)).sum()) / strengths.sum())


def _repeats(shades: NDArray[np.float32]) -> bool:
    likeness = np.fft.irfft2(abs(np.fft.rfft2(shades - shades.mean())) ** 2, shades.shape)
    likeness = np.fft.fftshift(likeness / likeness[0, 0])
    peaks, _ = ndimage.label(likeness > 0.25)
    return bool(likeness[peaks != peaks[len(peaks) // 2, peaks.shape[1] // 2]].max() > 0.45)
