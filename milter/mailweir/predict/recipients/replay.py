"""The risks that follow from the history and a message's lesson alone, so that a replay needs no second scan."""

from mailweir.core.history import History, Lesson
from mailweir.core.recipients import RecipientRisk, RiskKind
from mailweir.predict.recipients.autocomplete import Autocomplete
from mailweir.predict.recipients.gist import Gist
from mailweir.predict.recipients.slips import Slips

BY_LESSON = frozenset({RiskKind.SLIP, RiskKind.AUTOCOMPLETE})


def risks_by_history(lesson: Lesson, history: History, slips: Slips) -> dict[str, list[RecipientRisk]]:
    gist = Gist(lesson, history.marks)
    autocomplete = Autocomplete(gist, history)
    new = history.new_among(gist.recipients)
    mistyped = {address: slips.find(address, new, history, lambda: gist) for address in new}
    return {
        address: [risk for risk in (mistyped.get(address), autocomplete.risk(address)) if risk]
        for address in gist.recipients
    }
