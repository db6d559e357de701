"""The actions that experiment finds."""

import pytest

GAME = """
score, x, y, other, jump, paused = 0, 20, 20, 20, 0, False
for frame in range(100_000):
    events = pygame.event.get()
    held, mouse = pygame.key.get_pressed(), pygame.mouse.get_pos()
    pressed = [event.key for event in events if event.type == KEYDOWN]
    screen.fill("black")
    {}
    score += not paused
    screen.fill("white", (x, y - jump, 2, 2)), screen.fill("red", (60, other, 2, 2))
    screen.fill("blue", (score % 64, 47, 1, 1))
    pygame.display.flip(), clock.tick(30)
"""
WALK = "x += (held[K_RIGHT] - held[K_LEFT]) * (not paused)"


def chosen(script, *lines, **given):
    return script(GAME.format("\n    ".join(lines)), probed=True, start="", **given).chosen


def test_a_jump_on_a_and_a_key_for_running_are_combined_with_the_moves(script):
    keys = chosen(
        script,
        "x += (held[K_RIGHT] - held[K_LEFT]) * (1 + held[K_s])",
        "jump = 9 if held[K_a] and not jump else max(jump - 1, 0)",
    )["keys"]
    assert set(keys) == {"left", "right", "a", "a+left", "a+right", "left+s", "right+s"}


@pytest.mark.parametrize(
    "harm",
    [
        "paused ^= K_SPACE in pressed",
        "if K_e in pressed: x, score = 20, 0",
        "if K_e in pressed: x, score = divmod(20 * 99, 99)",
        "if K_x in pressed: break",
        "other = 40 - other + 9 if K_g in pressed else other",
    ],
)
def test_a_key_that_pauses_restarts_quits_or_toggles_is_left_out_whatever_its_name(script, harm):
    assert chosen(script, WALK, harm)["keys"] == ["left", "right"]


@pytest.mark.parametrize(
    ("score", "keys"), [("left_score", ["w", "s"]), ("other_score", ["up", "down"])]
)
def test_the_bot_gets_the_keys_of_the_player_whose_score_it_is(script, score, keys):
    lines = (
        "left_y = y = y + held[K_s] - held[K_w]",
        "other += held[K_DOWN] - held[K_UP]",
        "left_score = other_score = frame",
    )
    assert chosen(script, *lines, score=score)["keys"] == keys


def test_moving_is_combined_with_aiming_and_firing(script):
    fire = 'if pygame.mouse.get_pressed()[0]: pygame.draw.line(screen, "red", (x, y), mouse)'
    found = chosen(script, WALK, fire)
    aimed = ["mouse+mouse1", "left+mouse+mouse1", "right+mouse+mouse1"]
    assert (found["keys"], found["mouse"]) == (["left", "right", *aimed], "12x9")


def test_a_click_whose_place_does_not_matter_is_one_action(script):
    flap = "jump = 9 if pygame.mouse.get_pressed()[0] else max(jump - 1, 0)"
    found = chosen(script, flap)
    assert (found["keys"], found["mouse"]) == (["mouse1"], "0")


def test_a_key_that_only_serves_after_a_while_is_found(script):
    serve = "other = 0 if frame == 90 else 20 if K_RETURN in pressed else other"
    assert "return" in chosen(script, WALK, serve)["keys"]


def test_of_two_keys_that_do_the_same_the_usual_one_is_kept(script):
    step = "x += (K_RIGHT in pressed or K_d in pressed) - (K_LEFT in pressed or K_a in pressed)"
    assert chosen(script, step)["keys"] == ["left", "right"]
