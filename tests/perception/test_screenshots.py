import pytest

from spriterl.perception.screenshots import screenshots

ORDERS = {
    "windows": "Screenshot | Screenshot (2) | Screenshot (10)",
    "snipping tool": "Screenshot 2024-01-31 125959 | Screenshot 2024-01-31 130000",
    "game bar": "G 12_31_2023 9_59_59 AM | G 12_31_2023 11_59_59 PM | G 1_1_2024 12_00_00 AM",
    "game bar, day first": "G 31.01.2024 23_59_59 | G 01.02.2024 00_00_00",
    "macos": "S 2024-01-31 at 12.59.59\u202fAM | S 2024-01-31 at 9.00.00\u202fAM"
    " | S 2024-01-31 at 12.59.59\u202fPM | S 2024-01-31 at 12.59.59\u202fPM (2)"
    " | S 2024-01-31 at 1.00.00\u202fPM | S 2024-02-01 at 12.00.00\u202fAM",
    "macos, spanish": "C 2024-01-31 a las 12.59.59 p. m. | C 2024-01-31 a la 1.00.00 p. m.",
    "macos, korean": "스크린샷 2024-01-31 오후 12.59.59 | 스크린샷 2024-01-31 오후 1.00.00",
    "gnome": "S from 2024-01-31 12-59-59 | S from 2024-01-31 12-59-59-1"
    " | S from 2024-01-31 12-59-59-10 | S From 2024-01-31 13-00-00",
    "kde": "S_20240131_125959 | S_20240131_125959-1 | S_20240131_130000",
    "seconds": "t0.25 | t0.5 | t2 | t10",
    "nanoseconds": "999999999999999999 | 1000000000000000000 | 1000000000000000001",
}


@pytest.mark.parametrize("namer", ORDERS)
def test_screenshots_come_in_the_order_in_which_they_were_taken(namer, tmp_path):
    names = [f"{stem}.png" for stem in ORDERS[namer].split(" | ")]
    for name in reversed(names):
        (tmp_path / name).touch()
    assert screenshots(tmp_path) == names
