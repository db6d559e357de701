"""The finder turns frames into tracked objects. This package is private."""
