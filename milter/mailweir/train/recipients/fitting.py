"""Fits the autocomplete model to mistakes that are made on purpose in real mail."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from random import Random
from typing import NamedTuple, Self, cast

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from mailweir.core.history import History, Lesson
from mailweir.predict.recipients.autocomplete import LEAST_HISTORY, Seat, mistake_row, rival_rows, seat_of
from mailweir.predict.recipients.features import Fits
from mailweir.predict.recipients.gist import Gist
from mailweir.predict.recipients.model import TREE_DEPTH, Floats, Forest, Model, Network
from mailweir.train.recipients.mistakes import Trial
from mailweir.train.recipients.namesakes import Namesake

# The share of rightly addressed messages that get a probability of 0.5 or more, on senders that were not fitted.
FALSE_ALARMS = 0.01
FITTED_FROM = 8  # messages of a sender
_FOLDS = 3
_EXCHANGES, _OTHER_EXCHANGES, _NAMESAKES = 3, 0.6, 0.4  # for each message


class Example(NamedTuple):
    sender: str
    has_enough_history: bool
    right: Sequence[Seat]  # those of the message as it was sent
    exchanged: Sequence[tuple[Seat, str]]  # each with the address that was meant
    added: Sequence[Seat]
    also_right: Sequence[Seat]  # beside an intruder, or with a namesake


class _Rows(NamedTuple):
    example: Example
    wrong: Floats
    right: Floats

    @classmethod
    def of(cls, example: Example, rival: Network) -> Self:
        wrong, right = (
            [*(seat for seat, _ in example.exchanged), *example.added],
            [*example.right, *example.also_right],
        )
        rows = np.array([mistake_row(seat, rival)[0] for seat in (*wrong, *right)])
        return cls(example, rows[: len(wrong)], rows[len(wrong) :])


def example_of(trial: Trial, random: Random) -> Example:
    def seats(lesson: Lesson, addresses: Iterable[str]) -> list[Seat]:
        return _seats(lesson, trial.history, addresses)

    made = [trial.exchanged(random) for _ in range(_EXCHANGES)]
    if random.random() < _OTHER_EXCHANGES:
        made.append(trial.exchanged_otherwise(random))
    exchanges = {(it.wrong, it.meant): it for it in made if it}.values()
    exchanged = [(seats(mistake.lesson, [mistake.wrong])[0], mistake.meant) for mistake in exchanges]
    addition = trial.added(random)
    beside = seats(addition.lesson, [addition.wrong, *trial.lesson.recipients]) if addition else []
    added, also_right = beside[:1], beside[1:]
    if random.random() < _NAMESAKES and (namesake := Namesake.of(trial, random)):
        # Both ways, or having a namesake would itself look like a mistake.
        history = cast(History, namesake)
        exchanged.append((_seats(namesake.lesson, history, [namesake.address])[0], namesake.meant))
        also_right += _seats(trial.lesson, history, [namesake.meant])
    return Example(
        sender=trial.lesson.sender,
        has_enough_history=trial.sent >= LEAST_HISTORY,
        right=seats(trial.lesson, trial.lesson.recipients),
        exchanged=exchanged,
        added=added,
        also_right=also_right,
    )


def _seats(lesson: Lesson, history: History, addresses: Iterable[str]) -> list[Seat]:
    fits = Fits(Gist(lesson, history.marks), history)
    return [seat_of(fits, address) for address in addresses]


def fit(examples: Sequence[Example]) -> Model:
    """Models that each leave a share of the senders out show where 0.5 belongs. The last one is fitted on all."""
    senders = [sender for sender, _ in Counter(example.sender for example in examples).most_common()]
    fold_of = {sender: number % _FOLDS for number, sender in enumerate(senders)}
    rival = _fit_rival(examples)
    rows = [_Rows.of(example, rival) for example in examples]
    unseen = []
    for fold in range(_FOLDS):
        model = _fit_mistake([it for it in rows if fold_of[it.example.sender] != fold], rival, networks=1)
        tested = (it for it in rows if fold_of[it.example.sender] == fold and it.example.has_enough_history)
        unseen += [model.mistake(it.right[: len(it.example.right)]).max() for it in tested]
    model, threshold = _fit_mistake(rows, rival, networks=3), np.float32(np.quantile(unseen, 1 - FALSE_ALARMS))
    return model.lowered(threshold)


def _fit_rival(examples: Sequence[Example]) -> Network:
    seats = [
        pair
        for example in examples
        for pair in (*example.exchanged[:1], *example.exchanged[_EXCHANGES:], (example.right[0], ""))
    ]
    is_meant = [rival.address == meant for seat, meant in seats for rival in seat.rivals]
    return _network(np.vstack([rival_rows(seat) for seat, _ in seats]), is_meant, units=32, penalty=0.01, seed=0)


def _fit_mistake(examples: Sequence[_Rows], rival: Network, networks: int) -> Model:
    wrong, right = np.vstack([it.wrong for it in examples]), np.vstack([it.right for it in examples])
    rows, is_wrong = np.vstack([wrong, right]), [True] * len(wrong) + [False] * len(right)
    network = _mean([_network(rows, is_wrong, units=48, penalty=0.1, seed=seed) for seed in range(networks)])
    return Model(rival, network, _forest(rows, is_wrong))


def _forest(rows: Floats, labels: Sequence[bool]) -> Forest:
    boosting = HistGradientBoostingClassifier(
        max_iter=300,
        max_depth=TREE_DEPTH,
        max_features=0.15,
        max_bins=63,
        min_samples_leaf=min(60, len(rows) // 10),
        l2_regularization=20,
        early_stopping=False,
        random_state=0,
    ).fit(rows, labels)
    trees = [tree.nodes for (tree,) in boosting._predictors]  # scikit-learn has no public way to read these
    sizes = [len(tree) for tree in trees]
    nodes, roots = np.concatenate(trees), np.cumsum([0, *sizes[:-1]])
    children = np.stack([nodes["left"], nodes["right"]], axis=1) + np.repeat(roots, sizes)[:, None]
    children = np.where(nodes["is_leaf"][:, None], np.arange(len(nodes))[:, None], children)
    values = nodes["value"] + boosting._baseline_prediction.item() / len(trees)
    features, thresholds = nodes["feature_idx"].astype(np.intp), nodes["num_threshold"].astype(np.float32)
    return Forest(roots, features, thresholds, children.ravel(), values.astype(np.float32))


def _network(rows: Floats, labels: Sequence[bool], units: int, penalty: float, seed: int) -> Network:
    centre, spread = rows.mean(axis=0), rows.std(axis=0) + 0.1
    classifier = MLPClassifier(
        (units,), alpha=penalty, max_iter=8, batch_size=min(256, len(rows)), learning_rate_init=0.002, random_state=seed
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # more passes only fit the senders
        classifier.fit((rows - centre) / spread, labels)
    weights = classifier.coefs_[0] / spread[:, None]
    bias = classifier.intercepts_[0] - centre @ weights
    return Network(weights, bias, classifier.coefs_[1][:, 0], classifier.intercepts_[1])


def _mean(networks: Sequence[Network]) -> Network:
    """Side by side, their hidden units make one network whose log-odds are the mean of theirs."""
    return Network(
        np.hstack([network.hidden_weights for network in networks]),
        np.hstack([network.hidden_bias for network in networks]),
        np.hstack([network.output_weights for network in networks]) / np.float32(len(networks)),
        np.mean([network.output_bias for network in networks], axis=0),
    )
