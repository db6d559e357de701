"""Drawn games whose objects, camera and player are known."""

import numpy as np

from spriterl.core.interfaces import RandomStep

SIDE = 96
MOVES = np.array([(0, 0), (3, 0), (-3, 0), (0, 3), (0, -3)])
WHITE, RED, BLUE, PINK = (240, 240, 240), (230, 40, 40), (60, 120, 250), (220, 60, 220)
GOLD, NIGHT = (250, 220, 40), (10, 10, 30)


def texture(colours, seed=0, shape=(400, 400)):
    """Squares of 3 pixels."""
    squares = np.random.default_rng(seed).choice(np.uint8(colours), np.floor_divide(shape, 3) + 1)
    return squares.repeat(3, 0).repeat(3, 1)[: shape[0], : shape[1]]


GRASS = texture([(60, 140, 60), (40, 110, 40), (90, 170, 70)])
SAND = texture([(190, 160, 110), (150, 120, 80), (170, 140, 90)], seed=1)


def draw(*boxes, ground=NIGHT, at=(0, 0)):
    """The view from `at` of a colour or a texture. The boxes are colour, x, y, width, height."""
    frame = np.empty((SIDE, SIDE, 3), np.uint8)
    frame[:] = ground[at[1] : at[1] + SIDE, at[0] : at[0] + SIDE] if np.ndim(ground) > 1 else ground
    for colour, x, y, width, height in boxes:
        frame[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)] = colour
    return frame


def bounce(time, low, high):
    return low + abs(time % (2 * (high - low)) - (high - low))


def walk(steps, low, high, seed=0):
    """The time, the action that led to it, and the place, of a random walk from the middle."""
    rng, place = np.random.default_rng(seed), np.full(2, (low + high) // 2)
    for time in range(steps):
        action = int(rng.integers(len(MOVES))) if time else None
        place = (place + MOVES[action or 0]).clip(low, high)
        yield time, action, tuple(place.tolist())


def meadow(time, at, ground=GRASS):
    """A hero in the middle of the view, and three enemies who pace the world. Also their boxes."""
    enemies = [
        (colour, bounce(2 * time + 9 * n, 172, 214) - at[0], y - at[1], 7, 7)
        for n, (colour, y) in enumerate([(RED, 165), (BLUE, 174), (PINK, 219)])
    ]
    boxes = [(WHITE, 44, 44, 8, 8), *enemies]
    return draw(*boxes, ground=ground, at=at), sorted(box[1:] for box in boxes)


def meadow_play(steps, seed=0):
    for time, action, at in walk(steps, 138, 162, seed):
        yield RandomStep(meadow(time, at)[0], time == 0, action=action)


def snake(steps, length=4):
    """The action, the frame and the head's corner, of a snake that turns at random."""
    rng, body, action = np.random.default_rng(0), [(5 - n, 5) for n in range(length)], None
    for _ in range(steps):
        cells = [((0, 220, 0), 8 * x, 8 * y, 8, 8) for x, y in body]
        yield action, draw(*cells, (RED, 90, 3, 3, 3)), cells[0][1:3]
        for action in (1 + rng.permutation(4)).tolist():
            head = tuple((body[0] + MOVES[action] // 3).tolist())
            if head not in body and 1 <= min(head) <= max(head) <= 10:
                body = [head, *body[:-1]]
                break


def boxes(objects):
    return sorted((o.x, o.y, o.width, o.height) for o in objects)
