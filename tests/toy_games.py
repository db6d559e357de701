"""Small Gymnasium games with known answers."""

import sys

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

SIDE = 48


class Catch(gymnasium.Env):
    """A ball falls for ten steps. Catching it gives 1: random play averages 0.2, and the best 1."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(self, look="rgb", zoom=1, fault=None, after=0, render_mode=None):
        self.look, self.zoom, self.render_mode = look, zoom, render_mode
        self.fault, self.after = fault, after
        self.action_space = Box(-1, 1, (1,)) if fault == "continuous" else Discrete(3, start=-1)
        self.x = self.ball = self.time = self.steps = 0
        example = self._observation()
        high = 1 if look == "float" else 255
        self.observation_space = Box(0, high, example.shape, example.dtype)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.ball = self.np_random.integers(7, size=2)
        self.time = 0
        return self._observation(), {}

    def step(self, action):
        self.x, self.time = min(max(self.x + action, 0), 6), self.time + 1
        self.steps += 1
        fault = self.fault if self.steps > self.after else None
        if fault == "crash":
            raise ZeroDivisionError("the user's own")
        over = self.time >= 10 and fault != "endless"
        reward = np.nan if fault == "nan" else float(over and self.x == self.ball)
        self.zoom += fault == "grows"
        return self._observation(), reward, bool(over), False, {}

    def render(self):
        picture = np.full((SIDE, SIDE, 3), 30, np.uint8)
        top = 3 * min(self.time, 10) + 2
        picture[top : top + 3, 6 * self.ball + 4 : 6 * self.ball + 7] = (250, 220, 40)
        picture[42:45, 6 * self.x + 3 : 6 * self.x + 8] = (40, 120, 250)
        return picture if self.zoom == 1 else picture.repeat(self.zoom, 0).repeat(self.zoom, 1)

    def _observation(self):
        picture = self.render()
        return {
            "rgb": lambda: picture,
            "grey": lambda: picture[..., 1].copy(),
            "channels-first": lambda: picture.transpose(2, 0, 1).copy(),
            "float": lambda: picture / np.float32(255),
            "vector": lambda: np.array([self.x, self.ball], np.float32),
        }[self.look]()


class Coin(gymnasium.Env):
    """Reach the coin on an 8 × 8 board in 15 steps. Random play does so one time in eight."""

    action_space, observation_space = Discrete(4), Box(0, 255, (8, 8, 3), np.uint8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.coin = np.column_stack(
            divmod(self.np_random.choice(64, 2, replace=False), 8)
        )
        self.time = 0
        return self._picture(), {}

    def step(self, action):
        self.place = np.clip(self.place + [(0, 1), (1, 0), (0, -1), (-1, 0)][action], 0, 7)
        self.time += 1
        found = bool((self.place == self.coin).all())
        return self._picture(), float(found), found, self.time == 15, {}

    def _picture(self):
        picture = np.zeros((8, 8, 3), np.uint8)
        picture[*self.coin], picture[*self.place] = (250, 220, 0), (0, 120, 250)
        return picture


class Blind(Catch):
    metadata = {"render_modes": []}  # noqa: RUF012


gymnasium.register("Catch-v0", Catch)
gymnasium.register("Blind-v0", Blind, kwargs={"look": "vector"})


class Dot(gymnasium.Env):
    """An orange square that moves 4 px right each step, for ten steps."""

    def __init__(self, action_space=None, reward=0.0):
        self.action_space, self.reward = action_space or Discrete(2), reward
        self.observation_space = Box(0, 255, (48, 64, 3), np.uint8)
        self.taken = []

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        return dot(0), {}

    def step(self, action):
        self.time += 1
        self.taken.append(action)
        return dot(self.time), self.reward, self.time == 10, False, {}


class Quitting(Dot):
    def step(self, action):
        return sys.exit() if len(self.taken) == 15 else super().step(action)


def repeating(repeat):
    return Dot(reward=repeat)


def dot(time, colour=(255, 102, 51)):
    picture = np.zeros((48, 64, 3), np.uint8)
    picture[20:24, 4 * time : 4 * time + 4] = colour
    return picture


def showing(env, change, low=0, high=255):
    """The game with other observations, in a wrapper that tells nothing about them."""
    example = change(env.reset(seed=0)[0])
    space = Box(low, high, example.shape, example.dtype)
    return gymnasium.wrappers.TransformObservation(env, change, space)


def played(bot, env, episodes):
    """A loaded bot's actions and total score, in a user's own loop, from the seeds 0, 1, …"""
    actions, score = [], 0
    for seed in range(episodes):
        picture, over = env.reset(seed=seed)[0], False
        bot.reset()
        while not over:
            actions.append(bot.act(picture))
            picture, reward, over, _, _ = env.step(actions[-1])
            score += reward
    return actions, score
