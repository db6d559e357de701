"""AOD-RL's Table I, from rows with known scores."""

from spriterl.analysis.reports.grouping import group
from spriterl.analysis.reports.opt_table import opt_table
from spriterl.analysis.reports.run_rows import read_rows
from spriterl.analysis.reports.spreadsheets import Sheet

ROWS = """game,agent,revision,budget,settings,score
battle-city,opt,1,1k frames,,5
battle-city,opt,2,1k frames,,10
battle-city,aod,1,1k frames,,8
battle-city,aod,1,1k frames,game.blur=3,6
battle-city,sprite,1,1k frames,game.copies=8,12
"""


def test_all_divide_by_the_newest_opt_and_a_gap_shows_in_its_cell_and_in_the_mean(tmp_path):
    (path := tmp_path / "rows.csv").write_text(ROWS)
    table = opt_table(group(read_rows(Sheet(path))))
    assert [[f"{c.text} {c.detail}".strip() for c in row[:3]] for row in table.rows] == [
        ["map 1, Origin", "0.80", "1.20"],
        ["map 1, Blur-3", "0.60", "not run"],
        ["mean", "0.70", "1.20 (1 of 2 rows)"],
    ]


def test_a_cell_of_several_seeds_counts_them_and_gives_their_spread(tmp_path):
    runs = [("random", 0, -10), ("opt", 0, 8), ("opt", 1, 12), ("image", 0, 5)]
    runs += [("aod", seed, score) for seed, score in enumerate((6, 8, 10))]
    lines = [f"battle-city,{agent},1,1k frames,,{seed},{score}" for agent, seed, score in runs]
    header = "game,agent,revision,budget,settings,seed,score"
    (path := tmp_path / "rows.csv").write_text("\n".join([header, *lines]))
    row = opt_table(group(read_rows(Sheet(path)))).rows[0]
    assert [f"{c.text} {c.detail}" for c in row[1:3]] == [
        "0.80 ± 0.20, 3 seeds (0.90)",
        "0.50 (0.75)",
    ]
