"""A run's episodes and metrics as TensorBoard events."""

import time
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.event_file_writer import EventFileWriter


class TensorBoardLog:
    def __init__(self, folder: Path, first_frame: int) -> None:
        self._writer = EventFileWriter(str(folder), flush_secs=10)
        self.close = self._writer.close
        # This has TensorBoard forget what a killed run logged after its last checkpoint.
        restart = SessionLog(status=SessionLog.START)
        event = Event(wall_time=time.time(), step=first_frame + 1, session_log=restart)
        self._writer.add_event(event)

    def add(self, frame: int, scalars: dict[str, float]) -> None:
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
        event = Event(wall_time=time.time(), step=frame, summary=Summary(value=values))
        self._writer.add_event(event)
