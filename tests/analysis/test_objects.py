import json
import sys

import av
import numpy as np
import pytest
from command_line import document, refusal
from PIL import Image

import spriterl
from spriterl.analysis import objects as survey
from spriterl.games.battle_city.game import BattleCity
from spriterl.perception import footage as images
from spriterl.perception.footage import Footage

COUNT = 12
BOXES = [[6 * number, 20, 5, 10] for number in range(COUNT)]


def frame(number, size=(90, 60)):
    picture = np.full((*size[::-1], 3), 200, np.uint8)
    picture[20:30, 6 * number : 6 * number + 5] = (200, 0, 0)
    return Image.fromarray(picture)


def found(source, out):
    document("objects", source, "--out", out)
    coco = json.loads((out / "objects.json").read_text())
    return coco, [annotation["bbox"] for annotation in coco["annotations"]]


def saved(folder, pictures, suffix="png", **options):
    folder.mkdir(exist_ok=True)
    for number, picture in enumerate(pictures):
        picture.save(folder / f"{number}.{suffix}", **options)
    return folder


def drawn(canvas, sprite, dtype=np.uint8):
    for number in range(COUNT):
        picture = np.full((60, 90, *np.shape(canvas)), canvas, dtype)
        picture[20:30, 6 * number : 6 * number + 5] = sprite
        yield Image.fromarray(picture)


def recorded(path, codec="libx264"):
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, 60, {"crf": "18"}, width=90, height=60, pix_fmt="yuv420p")
        for number in range(COUNT):
            file.mux(stream.encode(av.VideoFrame.from_image(frame(number))))
        file.mux(stream.encode())
    return path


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
    coco, boxes = found(shots, tmp_path / "out")
    assert boxes == BOXES and coco["images"][10]["file_name"] == "shot 10.PNG"
    assert Image.open(tmp_path / "out" / "objects.gif").n_frames == COUNT
    assert spriterl.ObjectFinder.load(tmp_path / "out" / "finder.safetensors").kinds > 1

    frame(0).save(tmp_path / "play.GIF", save_all=True, append_images=map(frame, range(1, COUNT)))
    coco, boxes = found(tmp_path / "play.GIF", tmp_path / "out")
    assert boxes == BOXES and (tmp_path / "out" / coco["images"][-1]["file_name"]).exists()


def test_jpegs_give_the_drawn_boxes_nearly(tmp_path):
    (tmp_path / "shots").mkdir()
    for number in range(COUNT):
        frame(number).save(tmp_path / "shots" / f"{number}.JPG", quality=90)
    np.testing.assert_allclose(found(tmp_path / "shots", tmp_path / "out")[1], BOXES, atol=3)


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


@pytest.mark.parametrize(
    ("canvas", "sprite", "dtype", "suffix"),
    [
        (200 * 257, 50 * 257, np.uint16, "png"),
        (3212, 803, np.uint16, "png"),
        (200, 50, np.int32, "tif"),
        (200 / 255, 50 / 255, np.float32, "tif"),
        ((200, 0), (50, 0), np.uint8, "png"),
        (200, 50, np.uint8, "bmp"),
    ],
)
def test_grey_of_any_depth_is_read_as_the_same_bytes(canvas, sprite, dtype, suffix, tmp_path):
    footage = Footage(saved(tmp_path, drawn(canvas, sprite, dtype), suffix))
    np.testing.assert_array_equal(list(footage), list(drawn((200,) * 3, 50)))


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (128, 128, 128)])
def test_a_sprite_of_any_colour_shows_on_a_transparent_canvas(colour, tmp_path):
    first, *others = pictures = list(drawn((*colour, 0), (*colour, 255)))
    assert found(saved(tmp_path / "shots", pictures), tmp_path / "out")[1] == BOXES
    for name, disposal in (("play.gif", 2), ("play.png", 0)):
        first.save(tmp_path / name, save_all=True, append_images=others, disposal=disposal)
        np.testing.assert_equal(list(Footage(tmp_path / name)), list(Footage(tmp_path / "shots")))


def test_a_picture_is_turned_as_its_exif_says(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    lying = (frame(number).transpose(Image.Transpose.ROTATE_90) for number in range(2))
    np.testing.assert_array_equal(
        list(Footage(saved(tmp_path, lying, exif=exif))), [frame(0), frame(1)]
    )


@pytest.mark.parametrize(
    ("name", "codec"), [("at 1.00 PM.MOV", "libx264"), ("a.webm", "libvpx-vp9")]
)
def test_a_video_gives_the_drawn_boxes_nearly(name, codec, tmp_path):
    coco, boxes = found(recorded(tmp_path / name, codec), tmp_path / "out")
    np.testing.assert_allclose(boxes, BOXES, atol=4)  # colour is kept at half the resolution
    assert Image.open(tmp_path / "out" / coco["images"][-1]["file_name"]).size == (90, 60)


def test_without_its_library_a_video_names_the_extra(tmp_path, monkeypatch):
    video = recorded(tmp_path / "play.mp4")
    monkeypatch.setitem(sys.modules, "av", None)
    assert "'video' extra" in refusal("objects", video, "--out", tmp_path / "out")


def test_a_long_film_is_cut_with_a_warning(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "MAX_FRAMES", 5)
    with pytest.warns(UserWarning, match="first 5 frames"):
        assert len(list(Footage(recorded(tmp_path / "play.mp4")))) == 5


@pytest.mark.parametrize(
    ("pictures", "fault"),
    [
        (list(drawn(0, 0)), "is blank"),
        ([frame(0)] * 3, "never changes"),
        (list(drawn(100, 101)), "no object was found"),
    ],
)
def test_footage_with_nothing_to_find_says_so(pictures, fault, tmp_path):
    with pytest.warns(UserWarning) as said:
        assert found(saved(tmp_path / "shots", pictures), tmp_path / "out")[1] == []
    assert any(fault in str(warning.message) for warning in said)


@pytest.mark.parametrize(
    ("typed", "ending"),
    [
        ("shotz", "no file or folder 'shotz', and no such game; did you mean 'shots'?"),
        ("screenshots2", "no file or folder 'screenshots2', and no such game"),
        ("clips/pong", "no file or folder 'clips/pong'"),
        ("pong.mp4", "no file or folder 'pong.mp4'"),
        ("astrix", "did you mean 'asterix'?"),
        ("CartPole-v1", "write 'gym:CartPole-v1'"),
    ],
)
def test_a_mistyped_source_is_offered_only_what_is_near(typed, ending, shots, monkeypatch):
    monkeypatch.chdir(shots.parent)
    assert refusal("objects", typed, "--out", "out").endswith(ending)


def test_categories_count_from_1_and_keep_the_numbers_of_the_kinds():
    coco = {"annotations": [{"category_id": kind} for kind in (0, 2)]}
    survey._categorise(coco, {0, 2})
    names = {category["id"]: category["name"] for category in coco["categories"]}
    assert names == {1: "kind 1", 2: "kind 2", 3: "unknown"}
    assert [annotation["category_id"] for annotation in coco["annotations"]] == [3, 2]


def test_every_game_that_a_survey_builds_is_closed(tmp_path, monkeypatch):
    built, closed, build = [], [], BattleCity.__init__
    monkeypatch.setattr(BattleCity, "__init__", lambda *a: built.append(a[0]) or build(*a))
    monkeypatch.setattr(BattleCity, "close", lambda game: closed.append(game))
    monkeypatch.setattr(survey, "_FIT_DECISIONS", 20)
    monkeypatch.setattr(survey, "_GAME_FRAMES", 5)
    survey.survey("battle-city", tmp_path, {}, show=False)
    assert len(built) == 3 and closed == built
