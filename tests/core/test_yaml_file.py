import pytest
from pydantic import BaseModel, ConfigDict

from mailweir.core.errors import ConfigError
from mailweir.core.yaml_file import YamlFile

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


class Example(BaseModel):
    model_config = ConfigDict(extra="forbid")
    name: str = "x"
    count: int = 1
    hosts: tuple[str, ...] = ()


@pytest.mark.parametrize(
    ("raw", "line", "cause"),
    [
        (b"hosts:\n\t- a\n", 2, "indented with a tab"),
        (b"name:\xc2\xa0a\ncount: 1\n", 1, "a non-breaking space follows"),
        (b"name: a\nhosts: [*@hr.example]\n", 2, 'needs quotes, as in "*@hr.example"'),
        (b"hosts:\n  - *.hr.example\n", 2, "needs quotes"),
        (b"hosts:\n  - @hr.example\n", 2, "needs quotes"),
        (b"name: *star\n", 1, "in quotes"),
        (b"name: !internal x\n", 1, "as a tag"),
        (b'count: 1\nname: "\\d{7}"\n', 2, "use single quotes"),
        (b"name: 'open\ncount: 1\n", 1, "never closed"),
        (b"hosts: [a, b\ncount: 1\n", 1, "not closed"),
        (b"count: 1\nname: Note: this\n", 2, "quote text that has a colon"),
        (b"name: a\ncount:1\nhosts: []\n", 2, "space after the colon"),
        (b"hosts:\n  - a\n - b\n", 3, "indentation"),
        (b"name: a\n---\nname: b\n", 2, "second document"),
        (b"count: 1\nname: caf\xe9\n", 2, "save the file as UTF-8"),
        (b"name: caf\xc3\xa9\ncount: 1\x07\n", 2, "U+0007"),
        (b"name: a\nname: b\n", 2, "given twice"),
        (b"count: 1\nname:\n", 2, "'name' has no value"),
        (b"count:\n", 1, "'count' has no value"),
        (b"hosts:\n- a\n-\n", 3, "has no value"),
        (b"count: many\n", 1, "'count' must be a whole number, not 'many'"),
        (b"Count: 1\n", 1, "did you mean 'count'?"),
        (b"zzz: 1\n", 1, "the keys here are name, count, hosts"),
        (b"hosts: &a [*a]\n", 1, "no earlier"),
        (b"name: {{ x }}\n", 1, "plain word"),
        pytest.param(b"hosts: " + b"[" * 100_000, 1, "levels deep", id="deep"),
        pytest.param(BOMB.encode(), 16, "aliases repeat", id="bomb"),
    ],
)
def test_a_mistake_has_a_line_and_a_cause(tmp_path, raw, line, cause):
    path = tmp_path / "a.yaml"
    path.write_bytes(raw)
    with pytest.raises(ConfigError) as error:
        YamlFile(path).validate(Example)
    (problem,) = error.value.problems
    assert problem.startswith(f"{path}:{line}: ")
    assert cause in problem


def test_scalars_stay_text(write):
    assert YamlFile(write("[no, 0123, 2031-01-01, 1e3, 1:30, null]")).data == [
        "no",
        "0123",
        "2031-01-01",
        "1e3",
        "1:30",
        "null",
    ]


def test_own_keys_win_over_merged_ones(write):
    data = YamlFile(write("a: &a {x: 1, y: 1}\nb: &b {x: 2, z: 2}\nc: {y: 3, <<: [*a, *b]}")).data
    assert data["c"] == {"x": "1", "y": "3", "z": "2"}


def test_a_section_that_is_commented_out_is_empty(write):
    assert YamlFile(write("---\nhosts:\n  # - a\n---\n")).validate(Example) == Example()
