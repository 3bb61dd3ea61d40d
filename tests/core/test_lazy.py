"""A lazy attribute is worked out once, and one object's wait holds up no other."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

from mailweir.core.lazy import lazy


class Question:
    def __init__(self, ask):
        self._ask = ask

    @lazy
    def answer(self):
        return self._ask()


def test_it_is_worked_out_once():
    question = Question(iter([None, "again"]).__next__)
    assert (question.answer, question.answer) == (None, None)


def test_one_that_waits_holds_up_no_other():
    asked, answered = Event(), Event()
    slow = Question(lambda: asked.set() or answered.wait(10))
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(lambda: slow.answer)
        asked.wait(10)
        assert Question(lambda: "at once").answer == "at once"
        answered.set()
        assert waiting.result()
