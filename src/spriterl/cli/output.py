"""Each command's result, as a JSON document and in words."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from statistics import fmean, stdev
from typing import TYPE_CHECKING, Any

from spriterl.analysis.summary import (
    advice_lines,
    comparison,
    conditions,
    setup_lines,
    table,
    wrapped,
)
from spriterl.core.names import choose, shell_command
from spriterl.games import fingerprints
from spriterl.games import kinds as games
from spriterl.run import hints
from spriterl.run.storage.folder import CURVE, SEES, RunFolder
from spriterl.system.progress import counted, short_score

if TYPE_CHECKING:
    from spriterl.run.train import Run

_FEW = 10  # test episodes
_VERDICTS = {
    "learned": "The bot has learned.",
    "not learned": "The bot has not learned.",
    "undecided": "The test could not tell whether the bot has learned.",
}


def check(result: dict[str, Any], arguments: Sequence[object]) -> str:
    """`arguments` name the game and its settings, as `train` takes them too."""
    play, ends = result["random_play"], "no episode ended"
    if play["episodes"]:
        ends = f"{counted(play['episodes'], 'episode')} ended"
    score = f"{'a mean score' if play['episodes'] else 'a score'} of {short_score(play['score'])}"
    objects = f"{counted(result['kinds'], 'kind')} of object" if result["kinds"] else "no objects"
    notes = [
        *result["notes"],
        f"in {play['frames']:,} frames of random play {ends}, with {score}",
        f"the film has {objects}, and {'an arrow at the' if result['player'] else 'no'} player",
    ]
    lines = ["", f"{games.short_name(result['game'])}:", *setup_lines(notes, result["advice"])]
    if not result["advice"]:
        lines += ["", "Nothing looks wrong. See that the film shows the game in play."]
    lines += [f"The film: {result['film']}"]
    return "\n".join([*lines, f"To train: {shell_command('spriterl', 'train', *arguments)}"])


def playtest(result: dict[str, Any], compared: bool) -> str:
    findings, goal, lines = result["findings"], result["goal"], [""]
    for finding in findings:
        kind = finding["kind"].replace("_", " ") + (f", {finding['status']}" if compared else "")
        lines += [f"{kind}: {finding['summary']}"]
        lines += [f"  {shell_command('spriterl', 'replay', finding['episode'])}"]
    lines += [
        f"{old['kind'].replace('_', ' ')}, mended: {old['summary']}" for old in result["mended"]
    ]
    if not findings:
        lines.append("No crash, hang, dead end or slow frame was found.")
    if goal and goal["reached"]:
        lines.append(f"The goal was reached, in {counted(goal['decisions'], 'decision')}.")
    elif goal:
        lines.append(f"The goal was not reached. {goal['nearest']}")
    if total := result["statements"]:
        unrun = sum(map(len, result["unrun_lines"].values()))
        lines.append(f"{unrun:,} of {counted(total, 'statement')} never ran.")
    lines = [re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", line) for line in lines]  # the game's own text
    return "\n".join([*lines, *advice_lines(result["advice"]), f"The report: {result['report']}"])


def run(result: "Run") -> tuple[dict[str, Any], str]:
    from spriterl.analysis.reports import published
    from spriterl.run.config import catalogue
    from spriterl.run.stored_run import StoredRun
    from spriterl.run.training import teaching

    config = StoredRun(result.out, trusted=True).config()  # it has just been trained
    others = published.scores(result.game, result.protocol, result.frames)
    scored = RunFolder(result.out).result()["scored_episodes"]
    test = RunFolder(result.out).test(result.frames, scored) if result.test_scores else {}
    document = {k: v for k, v in asdict(result).items() if not isinstance(v, list)} | {
        "out": str(result.out),
        "test_episodes": len(result.test_scores),
        "scored_episodes": scored,
        "settings": {k: v for k, v in config.document().items() if k in config.sections},
        "crashes": result.crashes,
        "advice": result.advice,
        **{key: test.get(key) for key in ("blind_policy", "probability_of_improvement")},
        "published": [score._asdict() for score in others],
    }
    basis = f"the mean of the last {scored:,} training episodes" if scored else "so far"
    if catalogue.is_summed(result.protocol):
        basis = f"the sum of the rewards in the first {config.budget[1]:,} frames, fitting included"
    elif result.test_scores:
        one = (
            "so far, in one unfinished episode" if test.get("unfinished") else "in one test episode"
        )
        basis = f"the mean of {scored:,} test episodes" if scored > 1 else one
    fitted = f"; {result.fit_frames:,} more frames went to fitting" if result.fit_frames else ""
    lines = [
        f"\n{result.agent} on {games.short_name(result.game)}"
        f"{conditions(result.protocol, result.changed)}: "
        f"score {short_score(result.score)}, {basis}",
        f"  {result.frames:,} frames and {result.episodes:,} episodes of training, "
        f"in {result.seconds:,.0f} s{fitted}",
    ]
    if result.search:
        lines += [wrapped(teaching.in_words(RunFolder(result.out)), "  ", "  ")]
    if result.origin:
        lines += [f"  it started from an agent that had {result.origin}"]
    if result.test_scores:
        conditions_kept = ("truncated_at_cap", "distinct_episodes", "unfinished", "cut_at")
        document |= {key: test.get(key) for key in conditions_kept}
        lines += _cautions(test)
    if not result.protocol and (len(result.test_scores) < _FEW or test.get("unfinished")):
        lines += [f"  for a surer score: {shell_command('spriterl', 'eval', str(result.out))}"]
    if result.verdict:
        lines += _verdict(result, test)
    for crash in result.crashes:
        replay = shell_command("spriterl", "replay", crash["file"])
        lines += [f"\nA crash is kept: {crash['cause']}\n  To see it again: {replay}"]
    if others:
        changed = ", ".join(config.off_published())
        caution = f" (not comparable: this run changed {changed})" if changed else ""
        if result.origin:
            caution = " (not comparable: this run started from a trained agent)"
        lines += [f"\nPublished for {result.game}{conditions(result.protocol, {})}{caution}:"]
        lines += [comparison(others)]
    elif result.protocol:
        lines += [f"\nWe know of no published scores for {result.game} under {result.protocol}."]
    pictures = {"Learning curve": result.out / CURVE, "What it sees": result.out / SEES}
    lines += ["", *(f"{name}: {path}" for name, path in pictures.items() if path.exists())]
    lines += [f"To see it play: {shell_command('spriterl', 'watch', str(result.out))}"]
    if any(hints.TRAIN_ON in sentence for sentence in result.advice):
        lines += [f"To train on: {RunFolder(result.out).resume_command} --minutes 5"]
    return document, "\n".join(lines)


def _verdict(result: "Run", test: dict[str, Any]) -> list[str]:
    lines = ["", _VERDICTS[str(result.verdict)]]
    if result.blind_score is not None:
        words = (
            f"It scores {short_score(result.score)}, and the best blind policy, "
            f"{test['blind_policy']}, scores {short_score(result.blind_score)}. "
            f"An episode of the bot beats a blind one {test['probability_of_improvement']:.0%} of "
            "the time, and 90% counts as learned."
        )
        lines.append(wrapped(words, "  ", "  "))
    return lines + advice_lines(result.advice)


def evaluation(result: dict[str, Any]) -> str:
    scores = result["scores"]
    spread = f" ± {short_score(stdev(scores))} (standard deviation)" if len(scores) > 1 else ""
    game = games.short_name(result["game"])
    if changed := result["differs_from_training"]:
        game = f"another game, {game} (changed in {fingerprints.listing(changed)})"
    line = (
        f"{result['agent']} on {game}{conditions(result['protocol'], result['changed'])}, "
        f"after {result['frames']:,} training frames: "
        f"score {short_score(result['score'])}{spread} over {counted(len(scores), 'episode')}"
    )
    kept = [f"Kept in {result['out']}"] if result["out"] else []
    held = []
    if result["at_least"] is not None:
        held = [f"It {'reaches' if result['passed'] else 'falls short of'} {result['at_least']:g}."]
    return "\n".join([line, *_cautions(result), *kept, *held])


def replay(result: dict[str, Any]) -> str:
    lines = [f"{result['decisions']:,} decisions, score {result['score']:g}."]
    if result["out"]:
        lines.append(f"Wrote {result['out']}")
    was, now = ((result[key] or "").rstrip().rpartition("\n")[2] for key in ("kept_crash", "crash"))
    if now:
        lines.append("The game crashed again." if now == was else "The game crashed.")
    if was and now != was:
        lines.append(f"The kept crash {'was' if now else 'no longer happens'}: {was}")
    return "\n".join(lines)


def _cautions(evaluation: dict[str, Any]) -> list[str]:
    count, lines = evaluation["episodes"], []
    if cut := evaluation.get("truncated_at_cap"):
        lines += [f"  cut at the cap, game.max_frames: {cut:,} of {counted(count, 'episode')}"]
    if going := evaluation.get("unfinished"):
        when = f"after {frames:,} frames" if (frames := evaluation.get("cut_at")) else "at the end"
        lines += [
            f"  still going {when}, and scored so far: {going:,} of {counted(count, 'episode')}"
        ]
    if crashed := evaluation.get("crashed"):
        lines += [f"  {crashed:,} of the {count:,} episodes ended in a crash of the game"]
    if (distinct := evaluation.get("distinct_episodes", count)) < count:
        same = "were one and the same" if distinct == 1 else f"were only {distinct:,} distinct ones"
        lines += [f"  the {count:,} episodes {same}, so they are no sample of {count:,}"]
    return lines


def distance(result: dict[str, Any]) -> str:
    return (
        f"{result['agent']} against opt, in {result['states']:,} states of opt's play:\n"
        f"  mean |Q − Q_opt| {result['distance']:.3f}, "
        f"where the best constant has {result['constant_distance']:.3f}\n"
        f"  the same best action in {result['same_action']:.0%} of them"
    )


def bench(result: dict[str, Any]) -> str:
    parts = ("emulator", "encoder", "learner", "other")
    rows = [["game", "ratio", "frames/s", *parts, "peak MB"]] + [
        [
            game["game"],
            f"{game['ratio']:.3f}",
            f"{game['frames_per_second']:,.0f}",
            *(f"{round(game[f'{part}_us']):,}" for part in parts),
            f"{game['peak_memory_mb']:,.0f}" if game["peak_memory_mb"] else "?",
        ]
        for game in result["games"]
    ]
    protocol = f" under {result['protocol']}" if result["protocol"] else ""
    return (
        f"\n{result['agent']}{protocol}. The ratio is training's speed over the bare emulator's.\n"
        f"The parts are in µs a decision. The memory is this process's peak so far.\n\n"
        f"{table(rows, '<' + '>' * 7)}\n\nMedian ratio: {result['median_ratio']:.3f}"
    ) + (_bench_workers(result) if "median_speed_up" in result else "")


def _bench_workers(result: dict[str, Any]) -> str:
    columns = {
        "speed_up": "over one",
        "workers_ratio": "ratio",
        "serial_share": "serial share",
        "vector_ratio": "ale-py's vector ratio",
    }
    medians: dict[str, Any] = {"game": "median"} | {
        key: result.get(f"median_{key}") for key in columns
    }
    rows = [["game", *columns.values()]] + [
        [row["game"], *(f"{row[key]:.2f}" if row.get(key) else "" for key in columns)]
        for row in [*result["games"], medians]
    ]
    return (
        f"\n\nOn {result['workers']} workers. The serial share is the work that the learner's "
        f"process keeps.\n\n{table(rows, '<>>>>')}"
    )


def dry_run(result: dict[str, Any]) -> str:
    lines = [run["name"] + ("  (finished)" if run["finished"] else "") for run in result["runs"]]
    disk = result["disk_mb"]
    return "\n".join(lines) + (
        f"\n\n{result['total']:,} runs, of which {result['skipped']:,} are finished. "
        f"The others need roughly:\n  {result['core_hours']:,.2f} core-hours\n"
        f"  {result['memory_mb_per_worker']:,.0f} MB of memory for each worker\n"
        f"  {f'{disk / 1000:,.1f} GB' if disk >= 1000 else f'{disk:,.0f} MB'} of disk"
    )


def suite(result: dict[str, Any]) -> str:
    command = shell_command("spriterl", "report", result["out"], "--out", f"{result['out']}/report")
    lines = [f"{result['finished']:,} of {result['total']:,} runs are finished."]
    lines += map(_failure, result["failed"])
    return "\n".join([*lines, f"For tables and figures: {command}"])


def status(runs: list[dict[str, Any]]) -> str:
    counts = Counter(run["state"] for run in runs)
    states = [s for s in ("finished", "running", "waiting", "failed") if counts[s]]
    lines = [
        f"{fmean(run['done'] for run in runs):.0%} of {len(runs):,} runs: "
        + ", ".join(f"{counts[state]:,} {state}" for state in states)
    ]
    lines += [f"running: {r['name']}, {r['done']:.0%}" for r in runs if r["state"] == "running"]
    return "\n".join(lines + [_failure(run) for run in runs if run["state"] == "failed"])


def _failure(run: dict[str, Any]) -> str:
    return f"failed: {run['name']}: {run['cause']}\n  its log: {run['log']}"


def listing(what: str) -> tuple[list[dict[str, Any]], str]:
    from spriterl.run.config import catalogue
    from spriterl.run.config.own_agents import plugins

    what = choose("list", what, ("games", "agents", "protocols", "suites"))
    if what == "games":
        names = games.names()
        return [{"name": name} for name in names], "\n".join(names)
    if what == "agents":
        rows = [{"name": n, "summary": row["summary"]} for n, row in catalogue.agents().items()]
        rows += [{"name": n, "summary": f"From {source}"} for n, source in plugins().items()]
    elif what == "suites":
        from spriterl.suites.definition import built_in

        rows = [{"name": name, "summary": summary} for name, summary in built_in().items()]
    else:
        rows = [{"name": name, **row} for name, row in catalogue.protocols().items()]
    return rows, table([[row["name"], row["summary"]] for row in rows], "<<")
