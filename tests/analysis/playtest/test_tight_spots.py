"""Which of the tight inputs a page names."""

from types import SimpleNamespace

from spriterl.analysis.playtest.tight_spots import TightSpot, Timing


def test_an_input_just_before_a_tight_jump_is_not_blamed_for_it():
    timing = Timing(None, None, SimpleNamespace(frame_rate=60), None)
    inputs = {300: "press space", 732: "press right", 771: "press space"}
    spots = [TightSpot(frame, change, 0, 0, None, 4) for frame, change in inputs.items()]
    assert [spot.frame for spot in timing._apart(spots)] == [771, 300]
