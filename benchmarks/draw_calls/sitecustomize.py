"""In a script's process, this notes the box of all that is drawn. finder_public.py sets it up.

At each flip, the file that DRAW_CALLS names gets a line of JSON: a list of the frame's
[drawer, x, y, width, height]. The drawer is a sprite's class, or else the class, function and line
of the call.
"""

import json
import os
import sys
import weakref
from functools import wraps
from pathlib import Path

os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
import pygame

OUT = os.open(os.environ["DRAW_CALLS"], os.O_WRONLY)
SHAPES = ("rect", "circle", "ellipse", "polygon", "line", "lines", "aaline", "aalines", "arc")
LIBRARIES = (__file__, str(Path(pygame.__file__).parents[1]))
Plain, open_window = pygame.Surface, pygame.display.set_mode
drawn = {}  # each Surface's boxes since the last flip
outlines = weakref.WeakKeyDictionary()  # of each image's opaque pixels
window = None


def drawer():
    """Name the first caller that is the game's own code."""
    frame = sys._getframe(2)
    while True:
        own = frame.f_locals
        if isinstance(sprite := own.get("sprite", own.get("spr")), pygame.sprite.Sprite):
            return type(sprite).__name__
        if not frame.f_code.co_filename.startswith(LIBRARIES):
            break
        frame = frame.f_back
    owner = type(own["self"]).__name__ + "." if "self" in own else ""
    return f"{owner}{frame.f_code.co_name}:{frame.f_lineno}"


def is_canvas(surface):
    """A game may draw its frame on another large Surface first."""
    return window and 2 * surface.width * surface.height >= window.width * window.height


def note(surface, box, name=None):
    if is_canvas(surface):
        drawn.setdefault(surface, []).append((name or drawer(), pygame.Rect(box)))


class Surface(Plain):
    def blit(self, source, dest=(0, 0), area=None, special_flags=0, name=None):
        changed = super().blit(source, dest, area, special_flags)
        x, y = (dest[0], dest[1]) if len(dest) != 2 or not hasattr(dest[0], "__len__") else dest[0]
        left, top = pygame.Rect(area).topleft if area else (0, 0)
        if source in drawn and source is not self:
            for inner, box in drawn[source]:
                note(self, box.move(x - left, y - top).clip(changed), inner)
        elif changed and is_canvas(self):
            if source not in outlines:
                outlines[source] = source.get_bounding_rect(128)
            note(self, outlines[source].move(x - left, y - top).clip(changed), name)
        return changed

    def blits(self, blit_sequence, doreturn=True):
        group = sys._getframe(1).f_locals.get("self")
        sprites = group.sprites() if isinstance(group, pygame.sprite.AbstractGroup) else ()
        names = {id(sprite.rect): type(sprite).__name__ for sprite in sprites}
        return [self.blit(*one, name=names.get(id(one[1]))) for one in blit_sequence]

    def fill(self, *given, **named):
        note(self, changed := super().fill(*given, **named))
        return changed


def noting(draw):
    @wraps(draw)
    def noted(surface, *given, **named):
        note(surface, changed := draw(surface, *given, **named))
        return changed

    return noted


def reporting(flip):
    @wraps(flip)
    def reported(*given, **named):
        boxes = [[name, *box] for name, box in drawn.get(window, ()) if box]
        if boxes:  # a flip with nothing new shows the same things
            os.pwrite(OUT, json.dumps(boxes).encode() + b"\n", 0)
        drawn.clear()
        return flip(*given, **named)

    return reported


def set_mode(*given, **named):
    """The host has put in its own flips by now."""
    global window
    real = open_window(*given, **named)
    if not window or window.size != real.size:
        window = Surface(real.size, 0, real)
    Plain.fill(window, "black")
    pygame.display.get_surface = lambda: window
    for name in ("flip", "update"):
        if not hasattr(flip := getattr(pygame.display, name), "__wrapped__"):
            setattr(pygame.display, name, reporting(flip))
    return window


pygame.Surface, pygame.display.set_mode = Surface, set_mode
for shape in SHAPES:
    setattr(pygame.draw, shape, noting(getattr(pygame.draw, shape)))
