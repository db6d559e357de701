"""Seeing a suite through: what `spriterl suite` does."""

import signal
import uuid
from collections import deque
from collections.abc import Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import Any, Literal

from joblib import cpu_count
from pydantic import Field

from spriterl.core.errors import SpriterlError
from spriterl.core.settings import Settings
from spriterl.core.validation import validated
from spriterl.run.config import catalogue
from spriterl.run.config.config import settings_of
from spriterl.run.storage.folder import CONFIG
from spriterl.suites.definition import Suite, read_suite
from spriterl.suites.folder import SuiteFolder
from spriterl.suites.launch import Executor, Job, local_pool
from spriterl.suites.plan import Planned, estimate, installed, plan, shard
from spriterl.system.files import write_text
from spriterl.system.progress import progress, say
from spriterl.system.stopping import Stopped, StopRequest, stop_requests


class _Options(Settings):
    workers: int | None = Field(None, ge=1, le=4096)
    ray: str | None = None
    gpus: float = Field(0.0, ge=0, le=1)
    shard: str | None = None
    drop: Literal["replay", "checkpoint"] | None = None
    dry_run: bool = False
    trust: bool = False


def run_suite(
    source: str, changes: Mapping[str, Any], out: Path, given: Mapping[str, Any], show: bool
) -> dict[str, Any]:
    """Check the whole suite, then train what is not finished. `given` holds the other flags."""
    options = validated(_Options, given)
    if options.ray and options.workers:
        raise SpriterlError(
            "give --workers or --ray, not both: Ray uses all of its cluster's cores"
        )
    if options.gpus and not options.ray:
        raise SpriterlError("--gpus is for --ray; on one machine, set learner.device instead")
    (suite, left_out), folder = installed(read_suite(source, changes)), SuiteFolder(out)
    for line in left_out:
        say(f"left out: {line}", show)
    everything = plan(suite, folder, options.trust)
    runs = shard(everything, options.shard) if options.shard else everything
    fixed = _fixed(suite, everything)
    folder.check(fixed)
    for run in runs:
        if (stored := folder.run(run.name)).path.joinpath(CONFIG).exists():
            old, new = settings_of(stored.read_config()), run.config.settings()
            folder.refuse_changes(stored.path, old, new)
    left = [run for run in runs if not folder.run(run.name).finished]
    summary = {"out": str(folder.path), "total": len(runs), "skipped": len(runs) - len(left)}
    summary["left_out"] = left_out
    if options.dry_run:
        todo = {run.name for run in left}
        listed = [_listed(run) | {"finished": run.name not in todo} for run in runs]
        return summary | {"runs": listed} | estimate(left, options.drop)

    folder.register(fixed, {run.name: run.config.budget for run in everything})
    if options.drop:
        for run in runs:
            folder.run(run.name).drop(options.drop)
    say(f"{len(runs):,} runs in {folder.path}; {summary['skipped']:,} are finished already", show)
    failed = _Dispatcher(folder, left, options, show).complete() if left else []
    return summary | {"finished": len(runs) - len(failed), "failed": failed}


def _fixed(suite: Suite, runs: list[Planned]) -> dict[str, Any]:
    """What may not change under one folder, in the values that the configs ended up with."""
    fixed: dict[str, Any] = {}
    for run in runs[: len(runs) // len(suite.seeds)]:
        values = run.config.settings()
        fixed |= {key: values[key] for key in suite.fixed if values.get(key) is not None}
    if fixed.get("protocol") == catalogue.DEFAULT_PROTOCOL:
        del fixed["protocol"]
    swept = sorted({key for sweep in suite.sweeps for choice in sweep for key in choice})
    return fixed | ({"sweep": swept} if swept else {})


def _listed(run: Planned) -> dict[str, Any]:
    config = run.config
    names = {"name": run.name, "game": config.game, "agent": config.agent}
    return names | config.run.model_dump(include={"protocol", "seed", "frames", "episodes"})


class _Dispatcher:
    def __init__(
        self, folder: SuiteFolder, runs: list[Planned], options: _Options, show: bool
    ) -> None:
        self._folder, self._options, self._show = folder, options, show
        self._waiting, self._total = deque(runs), len(runs)
        self._going: dict[Future[str | None], tuple[Planned, int]] = {}  # with its first frame
        self._failed: list[dict[str, str]] = []
        self._finished = self._frames = 0
        self._waiting_done = sum(map(self._share, runs))  # what stopped runs bring with them
        self._permit = folder.path.absolute() / f".running-{uuid.uuid4().hex}"

    def complete(self) -> list[dict[str, str]]:
        """Returns the runs that failed."""
        options = self._options
        if options.ray:
            from spriterl.suites.cluster import ray_cluster

            executing = ray_cluster(options.ray, options.gpus, self._permit)
        else:
            executing = local_pool(options.workers or cpu_count())
        write_text(self._permit, "")
        try:
            with executing as executor, stop_requests() as stop:
                stop.patient = True
                try:
                    self._dispatch(executor, stop)
                finally:
                    self._permit.unlink(missing_ok=True)
        finally:
            self._permit.unlink(missing_ok=True)
        if self._finished + len(self._failed) < self._total:
            raise Stopped(
                f"Stopped, with every run saved and {self._finished:,} more finished. "
                "To go on, give the same command again.",
                stop.signal_number or signal.SIGTERM,
            )
        return self._failed

    def _dispatch(self, executor: Executor, stop: StopRequest) -> None:
        with progress("suite", self._total, "runs", self._show, self._done()) as bar:
            while self._going or self._waiting:
                if stop.signal_number or not self._permit.exists():
                    self._permit.unlink(missing_ok=True)
                    self._waiting.clear()
                for _ in range(min(executor.slots - len(self._going), len(self._waiting))):
                    self._submit(executor, self._waiting.popleft())
                for future in wait(self._going, 0.5, FIRST_COMPLETED).done:
                    self._settle(future)
                failed = f", {len(self._failed):,} failed" if self._failed else ""
                bar.label = f"{self._finished:,}/{self._total:,} runs{failed}"
                frames = sum(self._reached(run) - first for run, first in self._going.values())
                bar.update(self._done(), self._frames + frames)

    def _reached(self, run: Planned, unit: str = "frames") -> int:
        return self._folder.run(run.name).reached()[unit]

    def _share(self, run: Planned) -> float:
        unit, budget = run.config.budget
        return min(self._reached(run, unit) / budget, 1)

    def _done(self) -> float:
        """The progress in runs, with the shares of those that have begun."""
        going = sum(self._share(run) for run, _ in self._going.values())
        return self._finished + len(self._failed) + going + self._waiting_done

    def _submit(self, executor: Executor, run: Planned) -> None:
        folder = self._folder
        folder.failure(run.name).unlink(missing_ok=True)
        paths = (folder.run(run.name).path, folder.log(run.name), self._permit)
        where, log, permit = (str(path.absolute()) for path in paths)
        job = Job(run.config.document(), where, log, permit, {})
        first = self._reached(run)
        self._waiting_done -= self._share(run)
        self._going[executor.submit(job, catalogue.is_deep(run.config.agent))] = (run, first)

    def _settle(self, future: Future[str | None]) -> None:
        run, first = self._going.pop(future)
        self._frames += self._reached(run) - first
        try:
            cause = future.result()
        except Exception as error:  # Ray has given up on the task
            cause = str(error).strip().rpartition("\n")[2] or repr(error)
        if (stored := self._folder.run(run.name)).finished:
            self._finished += 1
            if self._options.drop:
                stored.drop(self._options.drop)
        elif cause or self._permit.exists():
            cause = cause or "its process was stopped from outside"
            self._failed.append(
                {"name": run.name, "cause": cause, "log": str(self._folder.log(run.name))}
            )
            write_text(self._folder.failure(run.name), cause)
