"""How exported bots play beside their run: python exported_play.py DIR EPISODES MEGABYTES...

Agreement is the share of decisions at which the rounded weights have the run's best action, in the
run's own play. Each bot's episodes start from the same seed.
"""

import sys
from pathlib import Path
from statistics import fmean, stdev
from tempfile import TemporaryDirectory

import numpy as np

import spriterl
from spriterl.rl.policy import Sight
from spriterl.run import assembly
from spriterl.run.rollout import episode
from spriterl.run.stored_run import StoredBot, StoredRun

if __name__ == "__main__":
    run, episodes = StoredRun(sys.argv[1]), int(sys.argv[2])
    config = run.playable_config()
    agents = {"run": run.trained_agent(config, assembly.build_game(config, "eval"))[0]}
    with TemporaryDirectory() as place:
        for megabytes in sys.argv[3:]:
            bot = spriterl.export(run.folder.path, Path(place, "bot"), megabytes=float(megabytes))
            agent, _ = StoredBot(bot["out"]).trained_agent(config, run.port(config))
            agents[f"{bot['bytes'] / 1e6:.2f} MB"] = agent

    game, sight = assembly.build_game(config, "eval"), Sight(agents["run"].encoder.fork())
    best = []
    while len(best) < 5000:
        sight.reset()
        for step in episode(game, agents["run"].player(np.random.default_rng(len(best)))):
            if step.action is not None:
                sight.note_action(step.action)
            features = sight.see(game.view(agents["run"].view))
            best.append([agent.learner.values(features).argmax() for agent in agents.values()])

    print("bot", "rows", "agreement", "score", sep="\t")
    for (name, agent), chosen in zip(agents.items(), np.transpose(best), strict=True):
        game, player = assembly.build_game(config, "eval"), agent.player(np.random.default_rng(0))
        scores = [[*episode(game, player)][-1].score for _ in range(episodes)]
        rows, agreement = len(agent.learner.state()["ids"]), fmean(chosen == np.array(best)[:, 0])
        error = stdev(scores) / episodes**0.5
        print(name, rows, f"{agreement:.1%}", f"{fmean(scores):,.1f} ± {error:,.1f}", sep="\t")
