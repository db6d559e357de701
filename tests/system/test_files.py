from pathlib import Path, PureWindowsPath

import pytest

from spriterl import SpriterlError
from spriterl.system import files


def test_a_file_that_a_reader_holds_on_windows_is_replaced_once_it_is_let_go(tmp_path, monkeypatch):
    replace, refusals = Path.replace, iter([True] * 14)

    def held(source, target):
        if next(refusals, False):
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    (path := tmp_path / "result").write_text("old")
    monkeypatch.setattr(Path, "replace", held)
    monkeypatch.setattr(files, "_PAUSES", [0] * 10)
    with pytest.raises(SpriterlError, match="Access is denied"):
        files.write_text(path, "new")
    assert path.read_text() == "old"
    files.write_text(path, "new")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("new", [path])


def test_a_folders_name_is_one_that_windows_takes_and_no_other_names():
    texts = ["con", "AUX", "nul.py", "COM1", "..", "a.", "a", "a:b", "a/b", "a_b", "a "]
    names = [files.folder_name(text) for text in texts]
    assert len(set(names)) == len(texts)
    for name in names:
        assert name.partition(".")[0].upper() not in ("CON", "AUX", "NUL", "COM1")
        assert PureWindowsPath(name).name == name == name.rstrip(". ")
    assert [files.folder_name(text) for text in ("control", "a+b=0.1")] == ["control", "a+b=0.1"]
