"""The autocomplete model: two small networks and boosted trees that scikit-learn fitted, run with numpy alone."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mailweir.core.shipped import MODELS

Floats = NDArray[np.float32]
Indexes = NDArray[np.intp]

TREE_DEPTH = 6
_NETWORK_SHARE = 0.3


@dataclass(frozen=True, slots=True)
class Network:
    """One hidden layer of rectified units, and one output: log-odds."""

    hidden_weights: Floats
    hidden_bias: Floats
    output_weights: Floats
    output_bias: Floats

    def __call__(self, rows: Floats) -> Floats:
        hidden = np.maximum(rows @ self.hidden_weights + self.hidden_bias, 0)
        log_odds: Floats = hidden @ self.output_weights + self.output_bias
        return log_odds


@dataclass(frozen=True, slots=True)
class Forest:
    """The nodes of all trees in one list. A leaf is its own child."""

    roots: Indexes
    features: Indexes
    thresholds: Floats
    children: Indexes  # two for each node
    values: Floats

    def __call__(self, rows: Floats) -> Floats:
        nodes = np.tile(self.roots, (len(rows), 1))
        for _ in range(TREE_DEPTH):
            is_above = np.take_along_axis(rows, self.features[nodes], axis=1) > self.thresholds[nodes]
            nodes = self.children[2 * nodes + is_above]
        log_odds: Floats = self.values[nodes].sum(axis=1)
        return log_odds


@dataclass(frozen=True, slots=True)
class Model:
    rival: Network  # which similar contact was meant, if any was
    # Whether the recipient is wrong, given that rival. They err in different ways, so their mean beats each.
    network: Network
    forest: Forest

    def mistake(self, rows: Floats) -> Floats:
        log_odds: Floats = _NETWORK_SHARE * self.network(rows) + (1 - _NETWORK_SHARE) * self.forest(rows)
        return log_odds

    def lowered(self, log_odds: np.float32) -> Self:
        bias = self.network.output_bias - log_odds / np.float32(_NETWORK_SHARE)
        return replace(self, network=replace(self.network, output_bias=bias))

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as file:
            arrays = {name: [file[f"{name}.{it}"] for it in kind.__slots__] for name, kind in _PARTS.items()}
        return cls(Network(*arrays["rival"]), Network(*arrays["network"]), Forest(*arrays["forest"]))

    def save(self, path: Path) -> None:
        parts = {name: getattr(self, name) for name in _PARTS}
        arrays = {f"{name}.{it}": getattr(part, it) for name, part in parts.items() for it in part.__slots__}
        np.savez_compressed(path, **arrays)


_PARTS: dict[str, type[Network] | type[Forest]] = {"rival": Network, "network": Network, "forest": Forest}


@cache
def shipped_model() -> Model:
    return Model.load(MODELS / "recipients.npz")
