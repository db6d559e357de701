"""Settings checked against their model, with an error of one line."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from spriterl.core.errors import SpriterlError
from spriterl.core.names import nearest
from spriterl.core.settings import MAX_COUNT, Settings

S = TypeVar("S", bound=Settings)

_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}


def keys(model: type[Settings]) -> list[str]:
    """The model's settings, as users name them."""
    return [field.alias or name for name, field in model.model_fields.items()]


def validated(model: type[S], values: Mapping[str, Any], section: str = "") -> S:
    """The settings that `values` give. Errors name a key as `section.key`."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise SpriterlError(_explain(model, error.errors()[0], section)) from None


def _explain(model: type[Settings], problem: Mapping[str, Any], section: str) -> str:
    cause = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if not problem["loc"]:
        return cause
    name = str(problem["loc"][0])
    prefix = f"{section}." if section else ""
    if problem["type"] == "extra_forbidden":
        offer = f"; did you mean '{prefix}{nearest(name, keys(model))}'?" if keys(model) else ""
        return f"unknown setting '{prefix}{name}'{offer}"
    if problem["type"] == "missing":
        return f"the setting {prefix}{name} is missing"
    if problem["type"].startswith(("greater_than", "less_than")):
        cause = _range(model, name, problem["input"]) or cause
    return f"{prefix}{name} = {problem['input']!r:.60}: {cause}"


def _range(model: type[Settings], key: str, value: Any) -> str:
    """The whole of a setting's range, where pydantic names only the side that was crossed."""
    field = dict(zip(keys(model), model.model_fields.values(), strict=True)).get(key)
    bounds = [
        f"{words} {bound}"
        for rule in (field.metadata if field else [])
        for name, words in _BOUNDS.items()
        if (bound := getattr(rule, name, None)) is not None
        and (bound != MAX_COUNT or float(value) > MAX_COUNT)
    ]
    return f"should be {' and '.join(bounds)}" if bounds else ""
