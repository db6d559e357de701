"""PyInstaller finds our hook here, through the entry point `pyinstaller40`."""

from pathlib import Path


def hook_dirs() -> list[str]:
    """Return the folders in which PyInstaller should look for hooks."""
    return [str(Path(__file__).parent)]
