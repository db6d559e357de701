"""Battle City's settings."""

import os
import re
from typing import Any

from pydantic import Field, field_validator, model_validator

from spriterl.core.errors import SpriterlError
from spriterl.core.settings import GameSettings
from spriterl.games.battle_city import maps

_NUMBER = re.compile(r"\s*[-+]?\d{1,18}\s*")


class BattleCitySettings(GameSettings):
    """The section `game`."""

    unremarkable = ("layout",)

    name: str = "battle-city"
    map: int | str = Field(default=1, description="1 to 8, or the path of a map file")
    layout: str = Field(
        default="", description="the map file's text, kept so that a run opens without the file"
    )
    interference: int = Field(default=0, ge=0, le=50, description="foreign sprites in the picture")
    blur: int = Field(default=0, ge=0, le=15, description="the Gaussian kernel's side, in pixels")
    repeat: int = Field(default=1, ge=1, le=50, description="steps for which an action is held")

    @model_validator(mode="before")
    @classmethod
    def _keep_map_file(cls, values: Any) -> Any:
        if isinstance(values, dict) and not values.get("layout"):
            path = _path(values.get("map"))
            if path is not None:
                return values | {"layout": maps.read(path)}
        return values

    @field_validator("map", mode="before")
    @classmethod
    def _number_or_path(cls, value: Any) -> int | str:
        if (path := _path(value)) is not None:
            return path
        if _NUMBER.fullmatch(str(value)) and int(value) in maps.MAPS:
            return int(value)
        raise SpriterlError(f"should be from {maps.MAPS[0]} to {maps.MAPS[-1]}, or a map file")

    @field_validator("layout")
    @classmethod
    def _draws_a_map(cls, text: str) -> str:
        if text:
            maps.parse(text, "the layout")
        return text

    def chosen_map(self) -> maps.Map:
        """The map to play on. Reads no file of the user's."""
        return maps.parse(self.layout or maps.built_in(int(self.map)), str(self.map))


def _path(value: Any) -> str | None:
    """The path that a value of `map` gives, unless it is meant as a number."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value if isinstance(value, str) and value and not _NUMBER.fullmatch(value) else None
