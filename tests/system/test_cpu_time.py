import subprocess
import sys

from spriterl.system.cpu_time import family_seconds

WORK = "import time\nwhile time.process_time() < 0.1: pass\nprint(flush=True)\ninput()"


def test_a_childs_work_counts_while_it_lives_and_after_it_has_ended():
    before, pipe = family_seconds(), subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", WORK], stdin=pipe, stdout=pipe) as child:
        child.stdout.readline()
        assert family_seconds() - before >= 0.08
        child.communicate(b"\n")
    assert family_seconds() - before >= 0.08
