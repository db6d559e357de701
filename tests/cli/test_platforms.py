"""Other people's machines, as far as this one can play them."""

import contextlib
import io
import os
import subprocess
import sys
from unittest import mock

import pytest
import typer

from spriterl.cli.main import app, main
from spriterl.core.names import shell_command

HELPS = [[name, "--help"] for name in typer.main.get_command(app).commands]
LISTS = [["list", what] for what in ("agents", "protocols", "suites")]


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "cp932"])
def test_output_that_is_not_utf_8_loses_no_line(encoding):
    def printed(words, encoding):
        out = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
        with (
            mock.patch.object(sys, "argv", ["spriterl", *words]),
            contextlib.redirect_stdout(out),
            pytest.raises(SystemExit, match="0"),
        ):
            main()
        return out.buffer.getvalue().count(b"\n")

    for words in (["--help"], *HELPS, *LISTS):
        assert printed(words, encoding) == printed(words, "utf-8") > 2


@pytest.mark.parametrize(
    ("platform", "line"),
    [("linux", r"x 'runs\a' 'b & c'"), ("win32", r'x runs\a "b & c"')],
)
def test_a_command_to_paste_is_quoted_for_the_systems_shell(platform, line):
    with mock.patch.object(sys, "platform", platform):
        assert shell_command("x", r"runs\a", "b & c") == line


def test_with_no_folder_for_its_cache_a_kernel_warns_and_runs(tmp_path):
    (tmp_path / "add.py").write_text(
        "from spriterl.core.kernels import kernel\n"
        "@kernel\ndef add(a, b): return a + b\n"
        "print(add(1, 2))"
    )
    (blocked := tmp_path / "__pycache__").touch()  # a file: not even root can write under it
    homes = ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR")
    result = subprocess.run(
        [sys.executable, tmp_path / "add.py"],
        env=os.environ | dict.fromkeys(homes, str(blocked)),
        capture_output=True,
        text=True,
    )
    assert result.stdout == "3\n"
    assert "NUMBA_CACHE_DIR" in result.stderr or sys.platform == "win32"  # it asks the system there
