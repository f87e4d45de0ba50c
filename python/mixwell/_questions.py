"""The keywords that say what to predict, on their way to the library."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Literal, TypeAlias

Scale: TypeAlias = Literal["response", "link"]
GroupEffects: TypeAlias = Literal["none", "fitted", "new"]
Contrast: TypeAlias = Literal["pairwise", "baseline", "sequential"]
At: TypeAlias = str | Mapping[str, object]


def several(given: str | Iterable[str] | None) -> list[str]:
    """No names, one, or many, as a list."""
    return [] if given is None else [given] if isinstance(given, str) else list(given)


def spell_at(at: At | None) -> str | list[tuple[str, list[str]]]:
    """Each column with its values as a table would spell them. Text is left for the library."""
    if isinstance(at, str):
        return at

    def spell(value: object) -> str:
        is_truth = type(value).__name__ in ("bool", "bool_")
        return str(value).upper() if is_truth else str(value)

    def values(given: object) -> list[str]:
        if isinstance(given, Iterable) and not isinstance(given, str):
            return [spell(value) for value in given]
        return [spell(given)]

    return [(name, values(given)) for name, given in (at or {}).items()]
