"""Normalised aggregates outside Atari, on scores with known answers."""

from command_line import document

from spriterl.analysis.reports import published


def aggregates(tmp_path, name, rows):
    lines = ["game,agent,protocol,seed,frames,score", *(",".join(map(str, row)) for row in rows)]
    (tmp_path / "scores.csv").write_text("\n".join(lines))
    document("report", tmp_path / "scores.csv", "--out", tmp_path / "out")
    text = (tmp_path / "out" / "tables" / f"{name}-aggregates.md").read_text("utf-8")
    return [line.strip("| ").split(" | ") for line in text.splitlines() if line.startswith("| ")]


def test_ppos_normalised_mean_on_procgen_is_the_published_one(tmp_path):
    tops = published.procgen_ranges().items()
    rows = [(game, "mine", "procgen", 0, "25M", high) for game, (_, high) in tops]
    _, mine, ppo = aggregates(tmp_path, "procgen", rows)
    assert mine[1:] == ["all (16)", "100.0%", "100.0%", "100.0%", "16 of 16"]
    assert round(float(ppo[2].rstrip("%"))) == 64


def test_gameworld_counts_the_games_ahead_of_axiom(tmp_path):
    """Explode's published means span 35 to 234, with AXIOM at 180. Hunt's span 4 to 231."""
    scores = {"Explode": (234, 134.5), "Hunt": (4, 4)}
    rows = [
        (f"gym:Gameworld-{game}-v0", "mine", "gameworld", seed, "10k", score)
        for game, seeds in scores.items()
        for seed, score in enumerate(seeds)
    ]
    header, mine, *_ = aggregates(tmp_path, "gameworld", rows)
    assert (header[-1], mine[-1]) == ("ahead of AXIOM", "1 of 2")
    assert mine[2] == r"37.5% \[25.0, 50.0\]"


def test_other_games_are_scaled_between_their_worst_and_best_runs(tmp_path):
    scores = {("A", "x"): 10, ("A", "y"): 30, ("A", "z"): 15, ("B", "x"): 1, ("B", "y"): 0}
    scores["B", "z"] = 1
    rows = [(f"gym:{game}-v0", agent, "", 0, "1k", s) for (game, agent), s in scores.items()]
    assert [row[2] for row in aggregates(tmp_path, "gym", rows)[1:]] == ["50.0%", "50.0%", "62.5%"]


def test_sprites_untouched_games_are_reported_apart(tmp_path):
    scores = {"maze": 10, "heist": 3.5}  # the top of maze's range, and the bottom of heist's
    rows = [
        (f"gym:procgen-{game}-v0", "sprite", "procgen", 0, "1M", s) for game, s in scores.items()
    ]
    ours = [row[1:3] for row in aggregates(tmp_path, "procgen", rows) if "sprite" in row[0]]
    assert ours == [["all (2)", "50.0%"], ["tuned (1)", "100.0%"], ["untouched (1)", "0.0%"]]
