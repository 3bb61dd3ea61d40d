"""A recipient whom the mail program offered in place of a similar one, who fits the message much better."""

from collections.abc import Sequence
from math import tanh
from typing import NamedTuple

import numpy as np

from mailweir.core.history import Contact, History
from mailweir.core.lazy import lazy
from mailweir.core.recipients import RecipientRisk, RiskKind
from mailweir.core.signals import LIKELY
from mailweir.predict.recipients.features import FIT_SIZE, LIKENESS_SIZE, Fits
from mailweir.predict.recipients.gist import Gist
from mailweir.predict.recipients.learning import CIRCULAR
from mailweir.predict.recipients.model import Floats, Network, shipped_model

LEAST_HISTORY = 30  # messages that the sender must have sent before a probability reaches 0.5
_SOME_HISTORY = 5
_NO_RIVAL = -8.0  # log-odds
_SURE_RIVAL = -1.0
# In the mail that the model learnt from, few contacts have a matter of their own, so it trusts the text too little.
_BY_TEXT = 0.55


class Seat(NamedTuple):
    """One recipient's place on a message, and who else might have had it."""

    message: Floats
    chosen: Floats
    others: Floats  # the mean and the best fit of the other recipients
    rivals: Sequence[Contact]
    fits: Floats  # a row for each rival


def seat_of(fits: Fits, address: str) -> Seat:
    rivals = fits.rivals(address)
    others = [fits.of_chosen(other) for other in fits.chosen if other != address] or [[0] * FIT_SIZE]
    return Seat(
        message=np.array(fits.of_message(address), np.float32),
        chosen=np.array(fits.of_chosen(address), np.float32),
        others=np.concatenate([np.mean(others, axis=0), np.max(others, axis=0)], dtype=np.float32),
        rivals=[contact for contact, _ in rivals],
        fits=np.array([fit for _, fit in rivals], np.float32).reshape(-1, FIT_SIZE + LIKENESS_SIZE),
    )


def rival_rows(seat: Seat) -> Floats:
    return np.hstack([seat.fits, np.tile(seat.message, (len(seat.fits), 1))])


def mistake_row(seat: Seat, network: Network) -> tuple[Floats, Contact | None]:
    """What the second network reads, and the contact who was meant, if one stands out."""
    scores = network(rival_rows(seat))
    fit, score, meant = np.zeros(FIT_SIZE + LIKENESS_SIZE, np.float32), _NO_RIVAL, None
    if len(scores):
        best = int(scores.argmax())
        fit, score = seat.fits[best], max(float(scores[best]), _NO_RIVAL)
        meant = seat.rivals[best] if score > _SURE_RIVAL else None
    rivals = [score, np.logaddexp.reduce(scores, initial=_NO_RIVAL), len(scores)]
    return np.concatenate([seat.message, seat.chosen, seat.others, fit, rivals], dtype=np.float32), meant


class Autocomplete:
    def __init__(self, gist: Gist, history: History) -> None:
        self._gist, self._history = gist, history

    def risk(self, address: str) -> RecipientRisk | None:
        if address == self._gist.sender or len(self._gist.recipients) > CIRCULAR or not self._has_written:
            return None
        fits, model = self._fits, shipped_model()
        seat = seat_of(fits, address)
        row, meant = mistake_row(seat, model.rival)
        probability = (1 + tanh(float(model.mistake(row[None])[0]) / 2)) / 2
        if by_text := [rival for rival in seat.rivals if fits.is_clearly_for(rival, address)]:
            probability, meant = max(probability, _BY_TEXT), meant if meant in by_text else by_text[0]
        if fits.owner.sent < LEAST_HISTORY or fits.chosen[address].is_confirmed:
            probability *= 0.99 * LIKELY
        if meant:
            reason = f"{meant.address} fits this message better than {address} does."
        else:
            reason = f"This message is unlike the sender's other mail with {address}."
        return RecipientRisk(RiskKind.AUTOCOMPLETE, probability, reason, meant.address if meant else None)

    @lazy
    def _has_written(self) -> bool:
        sender = self._gist.sender
        return any(owner.sent >= _SOME_HISTORY for owner in self._history.contacts(sender, [sender]).values())

    @lazy
    def _fits(self) -> Fits:
        return Fits(self._gist, self._history)
