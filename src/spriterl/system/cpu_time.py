"""A budget in CPU time buys the same work on a busy machine as on an idle one."""

from contextlib import suppress

import psutil


def family_seconds() -> float:
    """Give the CPU seconds of this process and all its descendants, with those that have ended."""
    own, total = psutil.Process(), 0.0
    for process in (own, *own.children(recursive=True)):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total
