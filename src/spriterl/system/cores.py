"""How many cores this process may use."""

import math
import os
from contextlib import suppress
from pathlib import Path


def cores(root: Path = Path("/")) -> int:
    """Under a scheduler or in a container, they are fewer than the machine's."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([allowed or 1, *(math.ceil(quota) for quota in _quotas(root))])


def _quotas(root: Path) -> list[float]:
    """Linux's limits on CPU time, in cores: of our control group and of those above it."""
    mount, quotas = root / "sys/fs/cgroup", []
    groups = [mount, mount / "cpu"]
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            own = Path(path.lstrip("/"))
            groups += [mount / controllers / group for group in (own, *own.parents)]
    for group in groups:
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):  # versions 2 and 1
            with suppress(OSError, ValueError):  # no limit is "max", or -1
                quota, period = " ".join((group / name).read_text() for name in names).split()
                quotas += [int(quota) / int(period)] * (int(quota) > 0)
    return quotas
