"""Gymnasium wrappers that give objects or features, for a learner of your own.

Unless it is given a finder, a wrapper fits itself to random play at its first `reset`. That play
has a fixed seed, so all the copies of an environment agree on the kinds.
"""

from spriterl.wrappers._features import SparseFeatures
from spriterl.wrappers._objects import ObjectGrid, ObjectList
from spriterl.wrappers._pictures import Picture

__all__ = ["ObjectGrid", "ObjectList", "Picture", "SparseFeatures"]
