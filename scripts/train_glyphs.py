"""Train the network that recognises a score's glyphs, and write its weights into the package.

python scripts/train_glyphs.py FONTS

It learns from the fonts in the folder FONTS, from the pixel fonts of pyfiglet, which it needs, and
from pixel fonts that are made up here. It sees no game. The shipped weights had the Latin .woff
faces (400 and 700, and 700 italic) of npm's @fontsource/NAME, for each NAME in FAMILIES. One family
in eight is kept from the network, and tests it.
"""

import argparse
import string
from functools import cache
from pathlib import Path

import numpy as np
import pyfiglet
from PIL import Image, ImageDraw, ImageFont
from safetensors.numpy import save_file
from sklearn.neural_network import MLPClassifier

from spriterl.games.screen_score import recognition
from spriterl.games.screen_score.glyphs import inked, trimmed
from spriterl.games.screen_score.recognition import AS_DIGITS, CHARACTERS, OTHER, features

FAMILIES = """
arimo tinos cousine carlito caladea roboto roboto-mono lato roboto-slab open-sans montserrat oswald
poppins nunito ubuntu ubuntu-mono source-code-pro inconsolata courier-prime comic-neue anton
bebas-neue bangers lilita-one luckiest-guy fredoka titan-one russo-one orbitron audiowide oxanium
exo-2 rajdhani teko quantico chakra-petch michroma share-tech-mono black-ops-one play bungee
righteous chewy patrick-hand permanent-marker alfa-slab-one arvo jost dejavu-sans dejavu-mono
press-start-2p vt323 silkscreen pixelify-sans tiny5 iceland micro-5 jersey-10 dotgothic16 dseg7
gelasio
"""
WEIGHTS = Path(recognition.__file__).with_name("glyphs.safetensors")
SAMPLES, HIDDEN = 210_000, (320, 128)
BATCHES = [256] * 7 + [1024] * 4 + [4096] * 3  # for each epoch; growing them anneals the noise
SIGNS = "#%&*+<=>?@$"

# Ways to draw each digit. A stroke is a list of points, and a point is x and y, from 0 to 8.
STROKES = {
    "0": ["00 80 88 08 00"] * 5 + ["00 80 88 08 00, 07 81", "00 80 88 08 00, 44 44"],
    "1": ["40 48", "22 40 48, 08 88", "00 40 48, 08 88", "02 40 48", "00 40 48",
          "11 41, 40 48, 08 88", "22 40 48, 18 78", "00 40 48, 08 88, 85 88"],
    "2": ["00 80 84 04 08 88", "02 00 80 84 04 08 88", "02 00 80 83 07 08 88",
          "01 00 80 84 04 08 88 87", "00 80 83 08 88", "02 00 80 83 64 25 08 88"],
    "3": ["00 80 88 08, 04 84", "00 80 88 08, 34 84", "01 00 80 84 34, 34 84 88 08 07",
          "00 80 84 24, 24 84 88 08", "00 80 43, 33 83 88 08 07", "00 80 44 86 88 08 07",
          "01 00 80 82 54 86 88 08 07, 34 54"],
    "4": ["00 04 84, 80 88", "00 05 85, 60 68", "68 60 05 06 86", "68 60 40 04 05 85",
          "00 04 84, 62 68", "20 05 85, 63 68", "88 80 60 04 05 85", "00 06 86, 54 58"],
    "5": ["80 00 04 84 88 08", "80 00 03, 03 83 88 08 07", "80 00 04, 04 84 88 08",
          "70 00 03, 03 83 88 08 06"],
    "6": ["80 00 08 88 84 04", "00 08 88 84 04", "81 80 00 08 88 84 04",
          "60 30 03 08 88 84 04", "60 00 08 88 83 03", "50 04 08 88 84 04"],
    "7": ["00 80 88", "00 80 28", "00 80 82 35 38", "02 00 80 82 45 48", "02 00 80 88",
          "00 80 48", "00 80 83 44 48", "00 80 81 26 28"],
    "8": ["00 80 88 08 00, 04 84", "00 80 84 04 00, 04 84 88 08 04",
          "10 70 74 14 10, 04 84 88 08 04", "10 70 73 13 10, 03 83 88 08 03",
          "00 80 82 06 08 88 86 02 00"],
    "9": ["08 88 80 00 04 84", "88 80 00 04 84", "07 08 88 80 00 04 84",
          "28 58 85 80 00 04 84", "28 88 80 00 05 85", "38 84 80 00 04 84"],
}  # fmt: skip


@cache
def sized(path, size):
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


@cache
def rendered(path, text, size):
    image = Image.new("L", (size * (len(text) + 2), size * 2))
    ImageDraw.Draw(image).text((size // 2, size // 4), text, 255, sized(path, size))
    return image.crop(image.getbbox())


def distorted(image, rng):
    """Scale and slant a large glyph, and smooth or harden its edges as games do."""
    height = rng.choice([7, 8, 9, 10, 11, 12, 14, 16, 20, 28]) + rng.random()
    width = max(image.width * height / image.height * np.exp(rng.normal(0, 0.15)), 1)
    slant = rng.normal(0.05, 0.12) * (rng.random() < 0.25)
    across, down = image.width / width, image.height / height
    margin = 2 + abs(slant) * height
    size = int(width + 2 * margin), int(height + 3)
    fine = 3  # times as many pixels are sampled, and then averaged
    left, top = -(margin - rng.random()) * across, -(1 + rng.random()) * down
    matrix = (across / fine, slant * across / fine, left, 0, down / fine, top)
    image = image.transform((size[0] * fine, size[1] * fine), Image.Transform.AFFINE, matrix)
    values = np.asarray(image.reduce(fine), np.int16)
    darkest = max(int(values.max()), 1)
    if rng.random() < 0.25:
        return inked((values > darkest * rng.uniform(0.3, 0.7)) * 255, 255)
    return inked(values, max(int(darkest * rng.uniform(0.7, 1.1)), 1))


def from_font(text, fonts, rng):
    font = fonts[rng.integers(len(fonts))]
    if rng.random() < 0.15:  # hinted, as small text is
        values = np.asarray(rendered(font, text, int(rng.choice([11, 13, 16, 20]))), np.int16)
        return inked(values, max(int(values.max()), 1))
    return distorted(rendered(font, text, 48), rng)


def bevelled(points, bevel, rng):
    """Cut the corners of a stroke, or most of them."""
    closed = len(points) > 3 and (points[0] == points[-1]).all()
    path = [points[-2], *points] if closed else points
    result = [] if closed else [path[0]]
    for before, corner, after in zip(path, path[1:], path[2:], strict=False):
        steps = before - corner, after - corner
        if steps[0] @ steps[1] or rng.random() < 0.15:
            result.append(corner)
        else:
            result += [corner + np.clip(step, -bevel, bevel) for step in steps]
    return [*result, result[0] if closed else path[-1]]


def from_strokes(digit, rng):
    """Draw a digit on a coarse grid with a square pen, as on an old console, or with thin lines."""
    rows = int(rng.choice([5, 5, 6, 7, 7, 7, 8, 8, 9, 10, 12, 16, 22]))
    columns = int(rng.integers(3, min(rows, 8) + 1 + rows // 6))
    pen = rng.integers(1, min(columns - 2, 3) + 1), 1 + (rows > 7 and rng.random() < 0.35)
    bevel = rng.choice([0, 0, 1, 1, 1 + (min(rows, columns) > 5)]) * (columns > 3 or rows > 5)
    image = Image.new("L", (columns, rows))
    middle = rng.uniform(0.38, 0.58)
    for stroke in rng.choice(STROKES[digit]).split(","):
        x, y = np.array([[int(point[0]), int(point[1])] for point in stroke.split()]).T
        y = np.interp(y, [0, 4, 8], [0, middle, 1])
        points = np.stack([x / 8 * (columns - 1), y * (rows - 1)], 1).round().astype(int)
        ImageDraw.Draw(image).line([tuple(p) for p in bevelled(points, bevel, rng)], 255)
    thin = np.asarray(image) > 0
    ink = np.zeros((rows + pen[1], columns + pen[0]), bool)
    for down, across in np.ndindex(pen[1], pen[0]):
        ink[down : down + rows, across : across + columns] |= thin
    return varied(trimmed(ink).ink, rng)


@cache
def pixel_fonts(characters):
    """Many of pyfiglet's have other things in these places. The present weights tell which."""
    fonts = []
    for font in map(pyfiglet.FigletFont, sorted(pyfiglet.FigletFont.getFonts())):
        rows = [font.chars.get(ord(character), []) for character in characters]
        if all(set("".join(one)) - {" ", font.hardBlank} == {"#"} for one in rows):
            padded = ([list(row.ljust(max(map(len, one)))) for row in one] for one in rows)
            inks = [trimmed(np.array(one) == "#").ink for one in padded]
            read = [recognition.recognise(ink * np.uint8(recognition.FULL))[0] for ink in inks]
            if np.mean(np.equal(read, list(characters.lower().translate(AS_DIGITS)))) >= 0.6:
                fonts.append(dict(zip(characters, inks, strict=True)))
    return fonts


def from_pixel_font(character, characters, rng):
    fonts = pixel_fonts(characters)
    return varied(fonts[rng.integers(len(fonts))][character], rng)


def varied(bitmap, rng):
    """Thicken some strokes, slant the glyph or break it, as a font's designer might."""
    for axis, chance in enumerate((0.15, 0.3)):
        if rng.random() < chance:
            bitmap = bitmap.repeat(rng.choice([1, 1, 1, 2, 3], bitmap.shape[axis]), axis)
    if rng.random() < 0.06:
        run, wide = rng.integers(2, 4), np.pad(bitmap, ((0, 0), (0, len(bitmap))))
        bitmap = np.array([np.roll(row, k // run) for k, row in enumerate(wide[::-1])])[::-1]
    bitmap = trimmed(bitmap).ink.copy()
    if len(bitmap) > 6 and rng.random() < 0.06:  # as between the segments of a display
        bitmap[len(bitmap) // 2, [0, -1]] = False
    if min(bitmap.shape) > 5 and rng.random() < 0.3:
        bitmap[rng.integers(len(bitmap)), rng.integers(bitmap.shape[1])] ^= True
    return enlarged(bitmap, rng)


def enlarged(bitmap, rng):
    """A console's pixels are not square, and a page may scale them by any factor."""
    down, aspect = rng.choice([1, 1, 2, 3, 4]), bitmap.shape[1] / len(bitmap)
    slimmest, widest = (0, 0.85) if bitmap.all() else (0.35, 2.6)  # a bar is a 1 while it is slim
    across = rng.choice([down, down, 1, 2, 4])
    across = max(min(across, int(widest * down / aspect)), int(slimmest * down / aspect) + 1)
    large = bitmap.repeat(down, 0).repeat(across, 1) * np.uint8(255)
    if rng.random() < 0.2:
        return distorted(Image.fromarray(large), rng)
    return inked(large.astype(np.int16), 255)


def clutter(fonts, rng):
    """Make something that is no character: a sign, a sprite, a blob, or glyphs that touch."""
    kind = rng.integers(6)
    if kind == 0:
        return from_font(rng.choice(list(SIGNS)), fonts, rng)
    if kind == 1:
        font = fonts[rng.integers(len(fonts))]
        parts = [rendered(font, digit, 48) for digit in rng.choice(list("023456789"), 2)]
        image = Image.new("L", (parts[0].width + parts[1].width, parts[0].height))
        image.paste(parts[0]), image.paste(parts[1], (parts[0].width, 0))
        return distorted(image, rng)
    if kind == 2:
        half = rng.random((rng.integers(6, 12), rng.integers(3, 6))) < rng.uniform(0.4, 0.8)
        other = half[:, ::-1] if rng.random() < 0.6 else rng.random(half.shape) < 0.6
        return enlarged(np.hstack([half, other]), rng)
    image = Image.new("L", (48, 48))
    draw = ImageDraw.Draw(image)
    if kind == 3:
        shape = draw.ellipse if rng.random() < 0.6 else draw.rectangle
        shape((0, 0, 47, rng.integers(20, 46)), 255)
    else:
        for _ in range(rng.integers(2, 5)):
            (left, right), (top, bottom) = np.sort(rng.integers(0, 48, (2, 2)))
            if kind == 4:
                draw.ellipse((left, top, right + 4, bottom + 4), 255)
            else:
                draw.polygon([tuple(point) for point in rng.integers(0, 48, (3, 2))], 255)
    return distorted(image.crop(image.getbbox()), rng)


def sample(fonts, rng):
    kind, digit = rng.random(), str(rng.integers(10))
    if kind < 0.26:
        return from_font(digit, fonts, rng), digit
    if kind < 0.44:
        return from_strokes(digit, rng), digit
    if kind < 0.6:
        return from_pixel_font(digit, string.digits, rng), digit
    if kind < 0.66:
        letter = rng.choice(list(string.ascii_uppercase))
        ink = from_pixel_font(letter, string.ascii_uppercase, rng)
        return ink, letter.lower().translate(AS_DIGITS)
    if kind < 0.86:
        letter = rng.choice(list(string.ascii_letters))
        return from_font(letter, fonts, rng), letter.lower().translate(AS_DIGITS)
    return clutter(fonts, rng), OTHER


def dataset(fonts, rng):
    inputs, classes = [], []
    while len(inputs) < SAMPLES:
        ink, character = sample(fonts, rng)
        if ink.any():
            inputs.append(features(trimmed(ink).ink).astype(np.float32))
            classes.append(CHARACTERS.index(character))
    return np.array(inputs), np.array(classes)


def train(inputs, classes):
    network = MLPClassifier(HIDDEN, alpha=0.01, random_state=np.random.RandomState(0))
    for size in BATCHES:
        network.set_params(batch_size=size)
        network.partial_fit(inputs, classes, classes=np.arange(len(CHARACTERS)))
    layers = map(np.vstack, zip(network.coefs_, network.intercepts_, strict=True))
    steps = [(layer / recognition.WEIGHT_STEP).round().clip(-127, 127) for layer in layers]
    save_file({str(k): layer.astype(np.int8) for k, layer in enumerate(steps)}, WEIGHTS)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("fonts", type=Path)
    folder, rng = parser.parse_args().fonts, np.random.default_rng(0)
    faces = [sorted(folder.glob(f"{name}-latin-*")) for name in FAMILIES.split()]
    faces[FAMILIES.split().index("dseg7")] = sorted(folder.glob("dseg7-classic-*"))
    held_out = [face for family in faces[7::8] for face in family]
    train(*dataset([face for family in faces for face in family if face not in held_out], rng))
    recognition._layers.cache_clear()
    digits = string.digits * 300
    right = [trimmed(from_font(d, held_out, rng)).character == d for d in digits]
    print(f"{np.mean(right):.1%} of the digits of unseen fonts are recognised")


if __name__ == "__main__":
    main()
