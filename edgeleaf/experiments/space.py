"""The settings that an experiment varies: lists of values, and for a search ranges too."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from edgeleaf.errors import UsageError
from edgeleaf.recipes import parse_changes
from edgeleaf.recipes.schema import Recipe, Teacher, Training

# A list holds the values to choose from, and a tuple the two ends of a range.
Space = Mapping[str, list[Any] | tuple[float, float]]

_RANGE = re.compile(r"\s*([\d.e+-]*\d)\s*\.\.\s*([\d.e+-]*\d)\s*", re.IGNORECASE)


def parse_space(assignments: Iterable[str]) -> dict[str, Any]:
    """From `KEY=A,B,C` and `KEY=LOW..HIGH`. Each value is read as `--set` reads it."""
    space: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise UsageError(
                f"Give a setting with its values, such as loss=focal,taylor, not {assignment!r}."
            )
        if key in space:
            raise UsageError(f"{key} is given twice. List all its values at once: {key}=A,B,C.")
        ends = _RANGE.fullmatch(text)
        space[key] = tuple(map(_value, ends.groups())) if ends else _values(text)
    return space


def parse_grid(assignments: Iterable[str]) -> dict[str, list[Any]]:
    grid = parse_space(assignments)
    for key, values in grid.items():
        if isinstance(values, tuple):
            raise UsageError(f"A grid takes no range. List the values: {key}={values[0]},{values[1]}.")
    return grid


def default_space(recipe: Recipe, model: str) -> Space:
    """What most often matters for `model`. None of it makes a trial longer or the result slower."""
    if model == "student":
        return {
            "student.rate": (1e-4, 5e-3),
            "student.weight_decay": _weight_decay(recipe.student),
            "student.least_crop": (0.2, 0.8),
            "student.soft_share": (0.0, 0.9),
            "student.temperature": (1.0, 4.0),
        }
    space: dict[str, Any] = {}
    for number, teacher in enumerate(recipe.teachers):
        if model in ("stack", teacher.title) and not teacher.frozen:
            space |= {f"teachers.{number}.{key}": values for key, values in _teacher_space(teacher).items()}
    if not space:
        raise UsageError(f"A frozen teacher has no training to tune. Name settings for {model} with --space.")
    return space


def _teacher_space(teacher: Teacher) -> Space:
    return {
        "rate": (teacher.rate / 10, teacher.rate * 10),
        "weight_decay": _weight_decay(teacher),
        "loss": ["cross_entropy", "focal", "bi_tempered", "taylor"],
    }


def _weight_decay(settings: Training) -> tuple[float, float]:
    """Outside AdamW it is a term of the loss, where the same number weighs far more."""
    return (1e-3, 0.2) if settings.optimizer == "adamw" else (1e-6, 1e-3)


def _values(text: str) -> list[Any]:
    with suppress(tomllib.TOMLDecodeError):  # as an array first, since a value may hold commas itself
        return tomllib.loads(f"values = [{text}]")["values"]
    return [_value(part) for part in text.split(",")]


def _value(text: str) -> Any:
    return parse_changes([f"value={text.strip()}"])["value"]
