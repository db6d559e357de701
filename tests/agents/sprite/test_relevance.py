"""Junk is dropped, and what matters is kept."""

from itertools import islice

import numpy as np
from scipy.spatial.distance import cdist

import spriterl
from spriterl.agents.sprite.relevance import Relevance
from spriterl.games.battle_city.game import KINDS
from spriterl.run.assembly import build_game
from spriterl.run.rollout import episode
from spriterl.run.stored_run import StoredRun

REAL, JUNK = 3, 7
ENEMIES = [n for n, kind in enumerate(KINDS) if "enemy" in kind and "bullet" not in kind]


def review(relevance, kinds, rng):
    """Q has a real effect at half its true size, and one of junk, which never comes true."""
    real, junk = rng.normal(size=(2, 2000))
    junk *= JUNK in kinds
    without = {REAL: junk, JUNK: real}
    advantage = np.array([*(without[kind] for kind in kinds), real + junk])
    q = np.stack([advantage, -advantage], 2)
    returns = 2 * real + rng.normal(size=2000)
    relevance.add(np.array(kinds), q, np.zeros(2000, int), returns)
    return relevance.review()[[REAL, JUNK]].tolist()


def test_a_trial_waits_until_its_kind_shows():
    relevance, rng = Relevance(drowning=1), np.random.default_rng(0)
    assert review(relevance, [REAL, JUNK], rng) == [True, False]
    absent = [review(relevance, [REAL], rng) for _ in range(12)]
    assert absent == [[True, False]] * 4 + [[True, True]] * 8
    assert review(relevance, [REAL, JUNK], rng) == [True, False]


def sightings(folder):
    """In an episode: the share of the enemies that have a box, and the boxes a frame on nothing."""
    config = (run := StoredRun(folder)).config()
    agent, _ = run.trained_agent(config, game := build_game(config, "eval", 0))
    player, enemies, junk = agent.player(np.random.default_rng(0)), [], []
    true = np.zeros((0, 5))
    for moment in islice(episode(game, player), 200):
        if moment.action is not None:  # the player has seen the frame before
            found = player.found().objects
            centres = np.column_stack(
                [found["x"] + found["width"] / 2, found["y"] + found["height"] / 2]
            )
            near = cdist(true[:, 1:3] + true[:, 3:] / 2, centres, "chebyshev") < 6
            enemies += near[np.isin(true[:, 0], ENEMIES)].any(1).tolist()
            junk.append((~near.any(0)).sum())
        true = (objects := game.view("objects"))[objects[:, 0] >= 0]
    return np.mean(enemies), np.mean(junk)


def test_a_run_drops_foreign_sprites_and_keeps_the_enemies(tmp_path):
    settings = {"game.interference": 10, "encoder.fit_frames": 2000}
    settings |= {"agent.epsilon_decisions": 4000, "agent.review_every": 2000}
    spriterl.train("battle-city", frames=1, out=tmp_path, settings=settings)
    _, junk_before = sightings(tmp_path)
    for frames in (12_500, 16_500, 20_500):  # the first drop comes at a review that varies
        spriterl.resume(tmp_path, frames=frames, workers=1)
        enemies, junk = sightings(tmp_path)
        if junk < 0.6 * junk_before:
            break
    assert enemies > 0.95 and junk < 0.6 * junk_before
