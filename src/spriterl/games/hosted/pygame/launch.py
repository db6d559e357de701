"""Run as a file, this becomes a script's process."""

import faulthandler
import json
import sys
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from types import ModuleType

if __name__ == "__main__":
    __package__ = "spriterl.games.hosted.pygame"
    faulthandler.enable()
    # Empty packages stand in for the two whose `__init__` would import Gymnasium.
    for name, folder in zip(
        ("spriterl.games.hosted", "spriterl.games", "spriterl"),
        Path(__file__).parents[1:],
        strict=False,
    ):
        sys.modules[name] = ModuleType(name)
        sys.modules[name].__path__ = [str(folder)]
    scratch, launch = sys.argv[1:]
    messages = import_module(f"{__package__}.messages")
    confinement = import_module(f"{__package__}.confinement").Confinement(
        scratch, str(Path(scratch, messages.FILES))
    )
    with redirect_stdout(None):
        child = import_module(f"{__package__}.child")
    for name in [name for name in sys.modules if name.partition(".")[0] == "spriterl"]:
        del sys.modules[name]  # the script may import the real ones
    child.Child(scratch, messages.Launch(*json.loads(launch)), confinement).serve()
