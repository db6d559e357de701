import json

import numpy as np
import pytest
from command_line import document, refusal
from PIL import Image

import spriterl

COUNT = 12


def frame(number, size=(90, 60)):
    picture = np.full((*size[::-1], 3), 200, np.uint8)
    picture[20:30, 6 * number : 6 * number + 5] = (200, 0, 0)
    return Image.fromarray(picture)


def found(source, out):
    document("objects", source, "--out", out)
    coco = json.loads((out / "objects.json").read_text())
    return coco, [annotation["bbox"] for annotation in coco["annotations"]]


@pytest.fixture
def shots(tmp_path):
    (tmp_path / "shots").mkdir()
    for number in range(COUNT):
        image = frame(number).convert("RGBA") if number % 2 else frame(number).quantize()
        image.save(
            tmp_path
            / "shots"
            / f"{('shot', 'Shot')[number % 2]} {number}.{('png', 'PNG')[number % 3 > 0]}"
        )
    for stray in ("notes.txt", "._shot 1.png", ".DS_Store"):
        (tmp_path / "shots" / stray).write_text("not a picture")
    return tmp_path / "shots"


def test_screenshots_and_a_gif_of_them_give_the_drawn_boxes_in_order(shots, tmp_path):
    expected = [[6 * number, 20, 5, 10] for number in range(COUNT)]
    coco, boxes = found(shots, tmp_path / "out")
    assert boxes == expected and coco["images"][10]["file_name"] == "shot 10.PNG"
    assert Image.open(tmp_path / "out" / "objects.gif").n_frames == COUNT
    assert spriterl.ObjectFinder.load(tmp_path / "out" / "finder.safetensors").kinds > 1

    frame(0).save(tmp_path / "play.GIF", save_all=True, append_images=map(frame, range(1, COUNT)))
    coco, boxes = found(tmp_path / "play.GIF", tmp_path / "out")
    assert boxes == expected and (tmp_path / "out" / coco["images"][-1]["file_name"]).exists()


def test_jpegs_give_the_drawn_boxes_nearly(tmp_path):
    (tmp_path / "shots").mkdir()
    for number in range(COUNT):
        frame(number).save(tmp_path / "shots" / f"{number}.JPG", quality=90)
    expected = [[6 * number, 20, 5, 10] for number in range(COUNT)]
    np.testing.assert_allclose(found(tmp_path / "shots", tmp_path / "out")[1], expected, atol=3)


def test_a_game_gives_its_two_objects(tmp_path):
    result = document("objects", "gym:toy_games:Catch-v0", "--out", tmp_path)
    assert result["frames"] == 300 and 600 <= result["objects"] < 700


def test_what_is_wrong_with_the_source_or_the_folder_is_named(shots, tmp_path):
    assert "no file or folder" in refusal("objects", tmp_path / "gone.gif", "--out", tmp_path)
    assert "has 0 frames" in refusal("objects", tmp_path, "--out", tmp_path / "out")
    assert "would mix" in refusal("objects", shots, "--out", shots)
    (tmp_path / "kinds.png").write_text("mine")
    assert "would be replaced" in refusal("objects", shots, "--out", tmp_path)
    frame(0, (91, 60)).save(shots / "shot 99.png")
    assert "shot 99.png is 91 × 60" in refusal("objects", shots, "--out", tmp_path / "out")
    (shots / "shot 99.png").write_text("cut short")
    assert "shot 99.png as a picture" in refusal("objects", shots, "--out", tmp_path / "out")
