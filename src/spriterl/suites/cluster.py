"""Runs on a Ray cluster."""

import logging
import os
import site
import socket
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any
from urllib.parse import urlsplit

from joblib import cpu_count

from spriterl.core.errors import SpriterlError
from spriterl.run.config import catalogue
from spriterl.suites.launch import Executor, Job, launch

_CONNECT_SECONDS = 15
_CHECK_SECONDS = 120
_QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
_NO_GPU = dict.fromkeys(("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"), "")
_HOMES = ("HOME", "USERPROFILE")  # Windows goes by the second


class _Cluster:
    def __init__(self, ray: Any, gpus: float, environment: dict[str, str]) -> None:
        self._ray, self._gpus, self._environment = ray, gpus, environment
        # Ray runs a task again when its worker or its machine dies, and never after an exception.
        self._task = ray.remote(num_cpus=1, max_retries=10)(launch)

    @property
    def slots(self) -> int:
        """More than the cluster holds, so that an autoscaler sees the demand."""
        return 2 * int(self._ray.cluster_resources().get("CPU", 0)) + 8

    def submit(self, job: Job, deep: bool) -> Future[str | None]:
        gpus = self._gpus if deep else 0
        environment = self._environment | ({} if gpus else _NO_GPU)  # Ray would show it them all
        job = job._replace(environment=environment, directory=str(Path.cwd()))
        return self._task.options(num_gpus=gpus).remote(job).future()


@contextmanager
def ray_cluster(address: str, gpus: float, permit: Path) -> Iterator[Executor]:
    """Join the cluster at `address`, or start one here, and check that it can do the work."""
    local = address.strip().lower() == "local"
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as home,
        _environment(_private_cluster(Path(home)) if local else {}),
    ):
        if not local and address != "auto":
            _knock(address)
        with catalogue.needing_extras("--ray"):
            import ray  # it reads the environment as it loads
        try:
            if local:
                real_home = dict.fromkeys(_HOMES, str(Path.home()))
                with _environment(dict.fromkeys(_HOMES, home)):
                    ray.init("local", num_cpus=cpu_count(), include_dashboard=False, **_QUIET)
            else:
                real_home = {}
                _join(ray, address)
            if gpus and not ray.cluster_resources().get("GPU"):
                raise SpriterlError("--gpus asks for a GPU, but the Ray cluster has none")
            _check_machines(ray, permit)
            yield _Cluster(ray, gpus, real_home)
        finally:
            if ray.is_initialized():
                ray.shutdown()


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _private_cluster(home: Path) -> dict[str, str]:
    """The environment of a Ray that stays on loopback and contacts nobody.

    Even with its usage statistics off, Ray asks the clouds' metadata addresses where it is running,
    unless a file in its home folder says so. It gets a home folder of its own, with that file.
    """
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    return {
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name: use 127.0.0.1, on any system
    }


def _knock(address: str) -> None:
    """Ray itself retries for minutes."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not (parts.hostname and parts.port):
            raise ValueError("an address is HOST:PORT, auto or local")
        socket.create_connection((parts.hostname, parts.port), timeout=3).close()
    except (OSError, ValueError) as error:
        raise SpriterlError(f"cannot reach Ray at {address!r}: {error}") from None


def _join(ray: Any, address: str) -> None:
    outcome: Future[Any] = Future()

    def connect() -> None:
        try:
            outcome.set_result(ray.init(address, **_QUIET))
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=connect, daemon=True).start()
    try:
        outcome.result(_CONNECT_SECONDS)
    except Exception as error:
        cause = str(error).partition("\n")[0] or "it does not answer as Ray does"
        raise SpriterlError(f"cannot join Ray at {address!r}: {cause}") from None


def _inspect(permit: str) -> tuple[bool, str]:
    path = Path(permit)
    return path.exists() and os.access(path.parent, os.W_OK), version("spriterl")


def _check_machines(ray: Any, permit: Path) -> None:
    """Every machine that can take a run must see our folder, and have our version."""
    strategy = ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy
    inspect = ray.remote(num_cpus=0)(_inspect)
    answers = {
        node["NodeManagerHostname"] + f" ({node['NodeManagerAddress']})": inspect.options(
            scheduling_strategy=strategy(node["NodeID"], soft=False)
        ).remote(str(permit))
        for node in ray.nodes()
        if node["Alive"] and node["Resources"].get("CPU")
    }
    for machine, answer in answers.items():
        try:
            shared, theirs = ray.get(answer, timeout=_CHECK_SECONDS)
        except ray.exceptions.RayError as error:
            cause = str(error).strip().splitlines()[-1]
            raise SpriterlError(f"the Ray machine {machine} cannot run spriterl: {cause}") from None
        if not shared:
            raise SpriterlError(
                f"the Ray machine {machine} cannot see or write {permit.parent}; put --out on "
                "storage that all machines share, under the same path"
            )
        if theirs != version("spriterl"):
            raise SpriterlError(
                f"the Ray machine {machine} has spriterl {theirs}, not {version('spriterl')}"
            )
