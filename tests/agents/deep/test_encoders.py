import numpy as np
import pytest
from agents.deep.toys import Corridor, fitted_agent, play

from spriterl.agents.deep.centroids_update import distances
from spriterl.agents.deep.found_grid import FoundGrid
from spriterl.agents.deep.grid import TrueGrid
from spriterl.agents.deep.image import FrameStack
from spriterl.agents.deep.image_ae import ImageCode
from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import RandomStep
from spriterl.games.battle_city.game import KINDS, BattleCity


def build(encoder, shape, **settings):
    return encoder(encoder.Settings(**settings), shape, np.random.default_rng(0))


@pytest.fixture(scope="module")
def battles():
    """Frames of random play, and their true objects."""
    game, rng = (
        BattleCity(BattleCity.Settings(), np.random.default_rng(0)),
        np.random.default_rng(1),
    )
    views = []
    for _ in range(4):
        game.reset()
        for time in range(500):
            game.step(rng.integers(9))
            views += [(game.view("rgb").copy(), game.view("objects").copy())] * (time % 5 == 0)
    return views


def test_a_true_object_is_in_the_cell_of_its_centre():
    encoder = build(TrueGrid, (4, 5))
    objects = np.int16([[3, 24, 7, 16, 16], [19, 156, 158, 4, 4], [3, 0, 0, 4, 4], [-1] * 5])
    grid = encoder.features([encoder.observe(objects)])
    assert np.argwhere(grid).tolist() == [[0, 0, 3], [0, 2, 3], [9, 9, 19]]


def test_too_few_classes_for_the_true_objects_are_refused():
    with pytest.raises(SpriterlError, match=r"encoder\.classes must be over 7"):
        build(TrueGrid, (1, 5), classes=5).observe(np.int16([[7, 0, 0, 4, 4]]))


def test_the_found_classes_tell_where_the_player_and_the_enemies_are(battles):
    encoder, truth = (
        build(FoundGrid, (160, 160, 3), fit_updates=100, proposals="recurring"),
        build(TrueGrid, (110, 5)),
    )
    encoder.fit(RandomStep(frame, False) for frame, _ in battles)
    found = np.array([encoder.features([encoder.observe(frame)]) for frame, _ in battles])
    true = np.array([truth.features([truth.observe(objects)]) for _, objects in battles])
    for who in ("player", "enemy"):
        first = KINDS.index(f"{who}-up")
        there = true[..., first : first + 4].any(-1)
        its_classes = found[there].sum(0) > 0.5 * found.sum((0, 1, 2))
        claimed = found[..., its_classes].any(-1)
        assert (claimed & there).sum() > 0.85 * (claimed | there).sum()


def test_a_frames_code_holds_what_moves_in_it(battles):
    frames = np.array([frame[:48] for frame, _ in battles])
    encoder = build(ImageCode, frames.shape[1:], fit_updates=500)
    encoder.fit(RandomStep(frame, False) for frame in frames)
    codes = np.array([encoder.observe(frame).reshape(encoder.shape) for frame in frames])
    planes = encoder.autoencoder.decoder(encoder.autoencoder._planes(codes) - 0.5)
    decoded = 255 * planes.clamp(0, 1).permute(0, 2, 3, 1).detach().numpy()
    error = np.square(decoded - frames.astype(float)).mean()
    assert error < frames.var(0).mean()  # the least that any one fixed picture can have


def test_dqn_sees_four_grey_frames_with_black_before_the_first():
    encoder = build(FrameStack, (210, 160, 3))
    colours = [(255, 0, 0), (0, 255, 0), (0, 0, 255)]
    stack = encoder.features(
        [encoder.observe(np.full((210, 160, 3), c, np.uint8)) for c in colours]
    )
    assert stack.shape == (84, 84, 4)
    assert (stack == np.rint([0, 0.299 * 255, 0.587 * 255, 0.114 * 255])).all()


@pytest.mark.parametrize("shape", [(250, 160, 3), (37, 53, 3), (16, 17, 3)])
@pytest.mark.parametrize("name", ["aod", "image", "image-ae", "dqn"])
def test_picture_agents_train_on_frames_of_any_size(name, shape):
    game = Corridor(shape)
    settings = {"learn_after": 100, "batch": 2} | ({"iteration": 100} if name == "aod" else {})
    encoder = {"fit_updates": 2} if name in ("aod", "image-ae") else {}
    agent = fitted_agent(name, game, agent=settings, encoder=encoder)
    before = agent.learner.state()["network/output.bias"].copy()
    play(game, agent, 104)
    assert (agent.learner.state()["network/output.bias"] != before).any()


def test_classes_are_tested_on_moments_that_q_has_not_learned_from(monkeypatch):
    game, learned, tested = Corridor(), set(), []
    settings = {"iteration": 50, "learn_after": 20, "steps": 1}
    agent = fitted_agent("aod", game, agent=settings, encoder={"fit_updates": 2})
    sample = agent.replay.sample
    agent.learner.learn = lambda batch: None

    def noted(count, *others):
        indices = sample(count, *others)
        learned.update(indices if count == 32 else [])
        return indices

    def gather(grids, returns, *_):
        decisions = [n for n, step in enumerate(agent.replay) if not step.ending]
        tested.append((learned & {*decisions[-len(grids) :]}, len(grids), {*returns.round(4)}))
        return np.zeros((3, 20))

    agent.replay.sample = noted
    monkeypatch.setattr("spriterl.agents.deep.evidence.gather", gather)
    play(game, agent, 150)
    assert len(tested) == 2
    for seen, count, returns in tested:
        assert not seen and count > 35
        assert {0, 1, 0.9} <= returns <= {0, *(0.9 ** np.arange(6)).round(4)}


def test_as_printed_the_first_centroids_are_far_from_every_box():
    encoder = {"fit_updates": 2, "boxes": 4}
    nearest = []
    for explore in ("printed", "anywhere"):
        found = fitted_agent("aod", Corridor(), agent={"explore": explore}, encoder=encoder).encoder
        nearest.append(distances(found.encode(found.examples), found.centroids).min())
    assert nearest[0] > 147 * 40**2 and nearest[1] == 0


def test_aod_goes_on_when_nothing_ever_stands_out():
    game = Corridor()
    settings = {"iteration": 50, "learn_after": 100}
    agent = fitted_agent("aod", game, agent=settings, encoder={"contrast": 254, "fit_updates": 2})
    game.view = lambda name: np.zeros(game.shapes["rgb"], np.uint8)
    play(game, agent, 104)
    assert agent.state()["classes/kept"].all()
