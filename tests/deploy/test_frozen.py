"""What a frozen game needs of us. `benchmarks/frozen_game.py` freezes a real one, in minutes."""

import json
import os
import py_compile
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from spriterl._pyinstaller import hook_dirs
from spriterl.run.config import catalogue

ADDING = """
import sys
sys.frozen = True
from spriterl.core.kernels import kernel
@kernel
def add(a, b): return a + b
print([add(1, 2), len(add.stats.cache_hits)])
"""


def test_a_frozen_kernel_has_no_source_and_compiles_once_from_any_folder(tmp_path):
    (source := tmp_path / "adding.py").write_text(ADDING)
    program = py_compile.compile(source, tmp_path / "adding.pyc", dfile="game/adding.py")
    source.unlink()
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    results = []
    for folder in (tmp_path / "here", tmp_path / "there"):
        folder.mkdir()
        output = subprocess.check_output([sys.executable, program], cwd=folder, env=env)
        results.append(json.loads(output))
    assert results == [[3, 0], [3, 1]]


@pytest.fixture(scope="module")
def hook():
    pytest.importorskip("PyInstaller")
    return runpy.run_path(str(Path(hook_dirs()[0], "hook-spriterl.py")))


def test_the_hook_brings_the_catalogue_and_every_agent_but_the_deep_ones(hook):
    rows = [row for name, row in catalogue.built_in().items() if not catalogue.is_deep(name)]
    modules = {f"spriterl.{path.partition(':')[0]}" for r in rows for path in r["parts"].values()}
    assert modules <= set(hook["hiddenimports"])
    assert {"agents.toml", "palette.toml"} <= {Path(file).name for file, _ in hook["datas"]}
