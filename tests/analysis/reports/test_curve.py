import matplotlib
from PIL import Image

from spriterl.analysis.reports.curve import save_curve


def test_a_title_stays_text_whatever_the_users_matplotlibrc(tmp_path):
    def drawn(title):
        save_curve(tmp_path / "curve.png", [1, 2], [0, 1], 100, title)
        return Image.open(tmp_path / "curve.png").tobytes()

    with matplotlib.rc_context({"text.usetex": True}):
        assert drawn(r"$_$ \nonsense{ $x$") != drawn(r"$_$ \nonsense{ ${x}$")
