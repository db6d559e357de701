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
    # An empty package stands in for `spriterl`, whose `__init__` would import Gymnasium.
    sys.modules["spriterl"] = ModuleType("spriterl")
    sys.modules["spriterl"].__path__ = [str(Path(__file__).parents[3])]
    scratch, launch = sys.argv[1:]
    launches = import_module(f"{__package__}.launch")
    confinement = import_module(f"{__package__}.confinement").Confinement(
        scratch, str(Path(scratch, launches.FILES))
    )
    with redirect_stdout(None):
        host = import_module(f"{__package__}.script_host")
    for name in [name for name in sys.modules if name.partition(".")[0] == "spriterl"]:
        del sys.modules[name]  # the script may import the real ones
    host.ScriptHost(scratch, launches.Launch(*json.loads(launch)), confinement).serve()
