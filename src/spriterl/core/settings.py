"""The base of every group of settings, and counts as people type them."""

import re
from decimal import Decimal
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from spriterl.core.names import fold

MAX_COUNT = 10**15
_COUNT = re.compile(
    r"(?P<number>[-+]?(?:\d{1,3}(?:,\d{3})+|\d[\d_]{0,30})(?:\.\d+)?(?:e\+?\d{1,2})?)"
    r" ?(?P<unit>[kmb]?)"
)
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9}


def _read_count(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if match := _COUNT.fullmatch(value.strip().lower()):
        count = Decimal(re.sub("[,_]", "", match["number"])) * _UNITS[match["unit"]]
        if count == int(count):
            return int(count)
    raise ValueError("should be a whole number, such as 200000, 200_000, 2e5, 200k or 10M")


def _is_whole(annotation: Any) -> bool:
    forms = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]
    return {get_args(f)[0] if get_origin(f) is Annotated else f for f in forms} - {NoneType} == {
        int
    }


Count = Annotated[int, Field(ge=0, le=MAX_COUNT)]
PositiveCount = Annotated[int, Field(ge=1, le=MAX_COUNT)]
_Side = Annotated[int, Field(ge=1, le=4096)]
Probability = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel):
    """One section of the config. Values may arrive as text, from `--set`."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        validate_by_name=True,
        serialize_by_alias=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed(cls, value: Any, info: ValidationInfo) -> Any:
        """Take a choice or a whole number in any spelling, and never take `true` for a number."""
        annotation = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool) and annotation not in (bool, bool | None):
            raise ValueError("is not a true-or-false setting")
        if isinstance(value, str) and get_origin(annotation) is Literal:
            return {fold(str(c)): c for c in get_args(annotation)}.get(fold(value), value)
        return _read_count(value) if _is_whole(annotation) else value


class GameSettings(Settings):
    """What the section `game` has for every game."""

    unremarkable: ClassVar[tuple[str, ...]] = ()
    """Settings of its own that a score need not name."""

    name: str
    copies: int = Field(1, ge=1, le=256)
    """Games that are played side by side in training."""
    on_crash: Literal["stop", "continue"] = "stop"
    """What training does when the game raises or hangs."""
    action_order: list[Count] | None = Field(None, min_length=1, max_length=2048)
    """For an agent from another game: this game's action for each of the agent's."""
    view_shape: tuple[_Side, _Side] | None = None
    """For such an agent: the height and width to which this game's views are scaled."""
