"""Redraw the pictures of docs/battle-city.md: `python scripts/draw_battle_city.py`."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from spriterl.games.battle_city.game import KINDS, BattleCity
from spriterl.games.battle_city.maps import MAPS

IMAGES = Path(__file__).parent.parent / "docs" / "images"
CONDITIONS = {
    "Origin": {},
    "Interference-3": {"interference": 3},
    "Interference-10": {"interference": 10},
    "Blur-2": {"blur": 2},
    "Blur-3": {"blur": 3},
}
PANEL, GAP, CAPTION = 320, 8, 30  # pixels


def start(**settings: int) -> BattleCity:
    game = BattleCity(BattleCity.Settings(**settings), np.random.default_rng(0))
    game.reset()
    return game


def lively_moment(**settings: int) -> np.ndarray:
    """The first frame of random play that shows the player, a bullet and an explosion."""
    game, rng = start(**settings), np.random.default_rng(0)
    while True:
        if game.step(int(rng.integers(game.actions))).truncated:
            game.reset()
        shown = {KINDS[kind] for kind in game.view("objects")[:, 0] if kind >= 0}
        if {"player-up", "explosion"} <= shown and any("bullet" in kind for kind in shown):
            return game.view("rgb")


def save(name: str, frames: dict[str, np.ndarray], columns: int) -> None:
    rows = -(-len(frames) // columns)
    sheet = Image.new("RGB", (columns * (PANEL + GAP) - GAP, rows * (PANEL + CAPTION)), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(18)
    for i, (caption, frame) in enumerate(frames.items()):
        x, y = i % columns * (PANEL + GAP), i // columns * (PANEL + CAPTION)
        sheet.paste(Image.fromarray(frame).resize((PANEL, PANEL), Image.Resampling.NEAREST), (x, y))
        pen.text((x + PANEL / 2, y + PANEL + CAPTION / 2), caption, "black", font, anchor="mm")
    sheet.save(IMAGES / f"battle-city-{name}.png", optimize=True)


if __name__ == "__main__":
    save("conditions", {name: lively_moment(**c) for name, c in CONDITIONS.items()}, columns=5)
    save("maps", {f"Map {n}": start(map=n).view("rgb") for n in MAPS}, columns=4)
