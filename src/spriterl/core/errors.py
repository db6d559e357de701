"""The errors that are meant for users. Anything else that is raised is a fault of ours."""


class SpriterlError(ValueError):
    """Something that the user can mend. The message is one line that names the cause."""


class DivergedError(SpriterlError):
    """A learner's weights have left the range of useful numbers."""


class GameCrash(Exception):
    """A user's game raised or hung in another process. The message is its whole traceback."""


class WorkerLost(Exception):
    """A worker or a script's process was killed, or stopped answering. The message is one line."""
