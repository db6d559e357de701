"""Every numeric setting of every game and agent."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spriterl import SpriterlError
from spriterl.core.validation import validated
from spriterl.run.config import catalogue
from spriterl.run.config.config import new_config

GAMES = ["pong", "battle-city", "gym:toy_games:Catch-v0", "pygame:game.py"]


def numeric_settings():
    pairs = [*((game, "random") for game in GAMES), *(("pong", a) for a in catalogue.built_in())]
    for game, agent in pairs:
        config = new_config({"game": game, "agent": agent})
        for values in [config.run, *config.sections.values()]:
            for key, field in values.model_json_schema()["properties"].items():
                for form in field.get("anyOf", [field]):
                    if form.get("type") in ("integer", "number") and key not in PARSED:
                        yield (type(values).__name__, key), (values, key, form)


PARSED = ("map", "action_choices", "mode", "difficulty")  # these check themselves
NUMERIC = dict(numeric_settings())


def bounds(form):
    low = form.get("minimum", form.get("exclusiveMinimum"))
    return low, form.get("maximum", form.get("exclusiveMaximum"))


def read(values, key, typed):
    others = values.model_dump() | ({"mirrors": False} if key == "finder" else {})
    return validated(type(values), others | {key: typed}).model_dump()[key]


def test_each_has_both_bounds():
    assert len(NUMERIC) > 100
    assert [name for name, (_, _, form) in NUMERIC.items() if None in bounds(form)] == []


@settings(max_examples=5)
@given(st.data())
def test_each_refuses_what_is_beyond_them_and_takes_a_count_in_any_spelling(data):
    share, beyond = data.draw(st.floats(0, 1)), data.draw(st.integers(1, 10**20))
    for values, key, form in NUMERIC.values():
        low, high = bounds(form)
        for wrong in (low - beyond, 2 * high + beyond, f"{2 * high + beyond}"):
            with pytest.raises(SpriterlError, match=key):
                read(values, key, wrong)
        if form["type"] == "integer":
            n = low + int(share * min(high - low, 10**9))
            n -= n % form.get("multipleOf", 1)
            spellings = (f" {n:,} ", f"{n:_}", f"{n / 1000:.3f}K", f"{n}e0", float(n))
            assert [read(values, key, typed) for typed in spellings] == [n] * 5
