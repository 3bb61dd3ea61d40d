"""Fixed strings are found wherever they occur, from any thread."""

from concurrent.futures import ThreadPoolExecutor

from hypothesis import given, settings
from hypothesis import strategies as st

from mailweir.core.literals import Literals

WORDS = [b"a", b"ab", b"bab", b" b ", b"\xe9a", b"abababababab"]
LITERALS = Literals(WORDS)


def plainly(data):
    places = ((start, index) for start in range(len(data)) for index in range(len(WORDS)))
    return sorted((at, -len(WORDS[index]), index) for at, index in places if data.startswith(WORDS[index], at))


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.sampled_from([b"a", b"b", b"ab", b" ", b"\xe9", b"\0"]), max_size=60).map(b"".join))
def test_every_occurrence_is_found_in_order(data):
    assert LITERALS.find(data) == plainly(data)


def test_only_the_first_of_each():
    assert Literals([b"b", b"a"], only_first=True).find(b"aabba") == [(0, -1, 1), (2, -1, 0)]


def test_threads_share_one():
    data = b"ab b " * 500
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(LITERALS.find, [data] * 20)) == [plainly(data)] * 20
