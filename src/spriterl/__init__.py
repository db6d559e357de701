"""Learn a video game from its picture, through objects and their relative positions."""
