"""A run's episodes as TensorBoard events."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.event_file_writer import EventFileWriter


@contextmanager
def events(folder: Path, first_frame: int) -> Iterator[Callable[[int, dict[str, float]], None]]:
    """Gives a function that logs some scalars at a frame."""
    writer = EventFileWriter(str(folder), flush_secs=10)

    def add(frame: int, scalars: dict[str, float]) -> None:
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
        writer.add_event(Event(wall_time=time.time(), step=frame, summary=Summary(value=values)))

    # This has TensorBoard forget what a killed run logged after its last checkpoint.
    restart = SessionLog(status=SessionLog.START)
    writer.add_event(Event(wall_time=time.time(), step=first_frame + 1, session_log=restart))
    try:
        yield add
    finally:
        writer.close()
