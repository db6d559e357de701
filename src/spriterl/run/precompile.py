"""At the first run, a second process compiles the kernels that `sprite` will need last.

It calls them on a blank picture, which leaves them in Numba's cache. The run never waits for it,
and compiles whatever it does not find there.
"""

import os
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from threading import Thread

import numpy as np
from joblib import cpu_count

from spriterl.agents.sprite import passes
from spriterl.agents.sprite.agent import NetworkAgent
from spriterl.agents.sprite.encoder import Objects
from spriterl.agents.sprite.network import EmbeddingNetwork
from spriterl.core.interfaces import Sparse, View
from spriterl.core.kernels import awaits_caching
from spriterl.games.port import Port
from spriterl.perception.finder.pieces import find_detections
from spriterl.perception.finder.tracker import Tracker
from spriterl.rl.policy import epsilon_greedy
from spriterl.rl.segments import Ending, SegmentRecorder
from spriterl.run.assembly import build_agent
from spriterl.run.config.config import Config, new_config
from spriterl.system.channel import Channel, connect
from spriterl.system.child import Child, module_environment

_SIDE = 160  # pixels; any will do, since a kernel is compiled for all sizes


@contextmanager
def precompiling(config: Config, training: bool) -> Iterator[None]:
    """Compile on a second core meanwhile, if there is need. Only `training` needs the learner."""
    learns = training and config.parts.get("learner") is EmbeddingNetwork
    cold = awaits_caching(passes.update if learns else find_detections)
    if not (cold and config.parts.get("encoder") is Objects and cpu_count() > 1):
        yield
        return
    child = Child.start(["-m", __name__], module_environment(), stderr=subprocess.DEVNULL)
    with closing(child):
        with suppress(EOFError):
            child.send((config.kind.is_users, learns))
        yield


def call_kernels(users_game: bool, learns: bool) -> None:
    """Call the tracker, the learner and the encoder, while the run is at the background and camera.

    A user's game is in RGB, which needs the templates. It also takes a while to set up, whereas in
    a built-in game the run has reached the encoder by the time that the learner is compiled.
    """
    picture = np.zeros((_SIDE, _SIDE, 3) if users_game else (_SIDE, _SIDE), np.uint8)
    view: View = "rgb" if users_game else "palette"
    port = Port(actions=2, action_keys=[], shapes={view: picture.shape}, repeat=1, frame_rate=60)
    agent = build_agent(new_config({"game": "battle-city", "agent": "sprite"}), port)
    assert isinstance(agent, NetworkAgent) and isinstance(agent.encoder, Objects)
    encoder = agent.encoder
    Tracker(encoder.model).look(encoder.model.lens.picture(picture))
    if learns:
        _learn(agent)
    if users_game or not learns:
        encoder.features([encoder.observe(picture)])


def _learn(agent: NetworkAgent) -> None:
    features, recorder = Sparse(np.arange(3)), SegmentRecorder(0)
    epsilon_greedy(agent.learner.values(features), 0.0, np.random.default_rng(0))
    for _ in range(2):  # relevance is measured in every second round
        for _ in range(3):
            recorder.add([np.zeros(1, np.uint8)], features, 0.0, Ending.NONE)
        agent.update([recorder.segment() | {"scores": np.zeros(0)}])


def _end_when_dismissed(channel: Channel) -> None:
    os.read(channel.incoming.fileno(), 1)  # a buffered read would hold its lock as Python exits
    os._exit(0)


if __name__ == "__main__":
    job = (parent := connect()).receive()
    Thread(target=_end_when_dismissed, args=(parent,), daemon=True).start()
    call_kernels(*job)
