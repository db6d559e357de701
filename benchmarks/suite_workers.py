"""The throughput of a suite on two workers, over that on one. It needs two idle cores."""

import subprocess
import sys
from tempfile import TemporaryDirectory
from time import perf_counter


def seconds(workers: int, frames: str) -> float:
    words = "suite smoke --games asterix --agents bpro --seeds 0,1".split()  # noqa: SIM905
    with TemporaryDirectory() as out:
        began = perf_counter()
        flags = ["--frames", frames, "--workers", str(workers), "--out", out]
        subprocess.run(
            [sys.executable, "-m", "spriterl", *words, *flags], check=True, capture_output=True
        )
        return perf_counter() - began


if __name__ == "__main__":
    seconds(2, "1")  # fills Numba's cache
    one, two = (seconds(workers, "300k") for workers in (1, 2))
    print(f"one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f} times the throughput")
