"""Settings checked against their model, with an error of one line."""

from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar

from pydantic import ValidationError, create_model

from spriterl.core.errors import SpriterlError
from spriterl.core.names import nearest
from spriterl.core.settings import MAX_COUNT, PositiveCount, Settings

S = TypeVar("S", bound=Settings)

_BOUNDS = {
    "minimum": "at least",
    "exclusiveMinimum": "above",
    "maximum": "at most",
    "exclusiveMaximum": "below",
}


def keys(model: type[Settings]) -> list[str]:
    """The model's settings, as users name them."""
    return [field.alias or name for name, field in model.model_fields.items()]


def validated(model: type[S], values: Mapping[str, Any], section: str = "") -> S:
    """The settings that `values` give. Errors name a key as `section.key`."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise SpriterlError(_explain(model, error.errors()[0], section)) from None


def checked_argument(name: str, value: object, annotation: Any) -> Any:
    """One argument of a command, read and checked as a setting of that type would be."""
    model = create_model(name, __base__=Settings, **{name: (annotation, ...)})  # type: ignore[call-overload]
    return getattr(validated(model, {name: value}), name)


def checked_count(name: str, value: object) -> int:
    return checked_argument(name, value, PositiveCount)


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
        cause = _range(model, name, problem["type"].startswith("less")) or cause
    return f"{prefix}{name} = {problem['input']!r:.60}: {cause}"


@cache
def _range(model: type[Settings], key: str, too_high: bool) -> str:
    """The whole of a setting's range, where pydantic names only the side that was crossed."""
    field = model.model_json_schema()["properties"].get(key, {})
    form = field.get("anyOf", [field])[0]
    bounds = [
        f"{words} {form[name]}"
        for name, words in _BOUNDS.items()
        if name in form and (too_high or form[name] != MAX_COUNT)
    ]
    return f"should be {' and '.join(bounds)}" if bounds else ""
