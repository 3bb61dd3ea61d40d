"""Finds and reads the files of a policy: the one asked for, and all that it extends."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mailweir.core.errors import ConfigError
from mailweir.core.shipped import POLICIES
from mailweir.core.yaml_file import YamlFile, did_you_mean
from mailweir.policy.fields import as_list

MAX_CHAIN = 50
# Policies of version 1 may name these types without defining them.
_WORD_LISTS, _WORD_TYPES = POLICIES / "parts/word-lists.yaml", ("clinical_word", "special_category_word")


def shipped_names() -> list[str]:
    return sorted(path.stem for path in POLICIES.glob("*.yaml"))


@dataclass(frozen=True, eq=False)
class Source:
    """A file before validation. What it defines is read leniently, so that one mistake hides no others."""

    file: YamlFile
    ancestors: frozenset["Source"]

    def named(self, section: str) -> dict[str, Any]:
        given = _section(self.file, section)
        return given if isinstance(given, dict) else {}

    def entries(self, section: str) -> list[tuple[int, dict[str, Any]]]:
        given = _section(self.file, section)
        return (
            [(n, entry) for n, entry in enumerate(given) if isinstance(entry, dict)] if isinstance(given, list) else []
        )

    def report(self, location: tuple[str | int, ...], cause: str) -> None:
        self.file.problems.append(f"{self.file.place(location)}: {cause}")


def _section(file: YamlFile, name: str) -> Any:
    return file.data.get(name) if isinstance(file.data, dict) else None


class Chain:
    """Each file once, and after all that it extends."""

    def __init__(self, source: str | Path) -> None:
        self._sources: dict[Path, Source] = {}
        self.problems: list[str] = []  # of inherited files that could not be parsed
        self.complete = True  # False if a file is missing, so that what it defines is unknown
        try:
            path = _locate(source, Path())
        except ValueError as error:
            raise ConfigError(str(error)) from None
        self._read(path, ())
        self.sources = list(self._sources.values())

    def _read(self, path: Path, trail: tuple[Path, ...]) -> Source:
        identity = path.resolve()
        if identity in self._sources:
            return self._sources[identity]
        file = YamlFile(path, as_it_looks=True)
        trail = (*trail, identity)
        ancestors: set[Source] = set()
        if path != _WORD_LISTS and any(name in file.text for name in _WORD_TYPES):
            ancestors.add(self._read(_WORD_LISTS, trail))
        for index, name in enumerate(as_list(_section(file, "extends"))):
            if not name or not isinstance(name, str):
                continue
            try:
                parent_path = _locate(name, path.parent)
                if parent_path.resolve() in trail:
                    loop = (*trail[trail.index(parent_path.resolve()) :], parent_path)
                    raise ValueError(f"this makes a loop: {' -> '.join(step.name for step in loop)}")
                if len(trail) >= MAX_CHAIN:
                    raise ValueError(f"more than {MAX_CHAIN} files extend one another")
                parent = self._read(parent_path, trail)
                ancestors |= {parent, *parent.ancestors}
            except ValueError as error:
                file.problems.append(f"{file.place(('extends', index))}: extends: {error}")
                self.complete = False
            except ConfigError as error:
                self.problems += error.problems
                self.complete = False
        self._sources[identity] = Source(file, frozenset(ancestors))
        return self._sources[identity]


def _locate(source: str | Path, folder: Path) -> Path:
    # A shipped name wins over a file of that name, so that what `default` means never depends on the folder.
    names = shipped_names()
    if str(source).lower() in names + [f"parts/{path.stem}" for path in POLICIES.glob("parts/*.yaml")]:
        return POLICIES / f"{str(source).lower()}.yaml"
    path = folder / source
    if path.is_dir():
        raise ValueError(f"{path} is a folder; name a policy file")
    if not path.exists():
        beside = [str(Path(source).with_name(other.name)) for other in path.parent.glob("*.y*ml")]
        hint = did_you_mean(str(source), names + beside) or f"; the shipped policies are {', '.join(names)}"
        raise ValueError(f"{path}: no such policy{hint}")
    return path
