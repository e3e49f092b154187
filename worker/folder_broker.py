"""Celery's filesystem transport, with messages that appear whole.

The stock one creates a message's file before it writes it, and a worker that reads in between stops on the empty file.
"""

import os
import time
import uuid
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps, loads

from core import wakeups

MESSAGES = "messages"
LOOK_SECONDS = 0.5  # in case a wakeup got lost


class Channel(filesystem.Channel):
    def _put(self, queue: str, message: Any, **kwargs: Any) -> None:  # type: ignore[override]
        draft = Path(self.data_folder_out, f"{time.time_ns()}-{uuid.uuid4().hex}.draft")
        draft.write_text(dumps(message))
        draft.rename(draft.with_suffix(f".{queue}.msg"))
        wakeups.wake_on_this_host(MESSAGES)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for name in sorted(os.listdir(self.data_folder_in)):  # noqa: PTH208 (it runs often)
            if name.endswith(f".{queue}.msg"):
                file = Path(self.data_folder_in, name)
                try:
                    text = file.read_text()
                    file.unlink()
                    return loads(text)
                except (FileNotFoundError, ValueError):
                    continue  # another worker took it, or a power cut emptied it
        raise Empty


class Transport(filesystem.Transport):
    Channel = Channel

    def drain_events(self, connection: Any, timeout: float | None = None) -> None:  # type: ignore[override]
        """Deliver the next message. The stock transport sleeps between its looks, and this one is woken."""
        deadline = time.monotonic() + (timeout or LOOK_SECONDS)
        wait = _listener()
        while True:
            with suppress(Empty):
                self.cycle.get(self._deliver, timeout=timeout)  # type: ignore[union-attr]
                return
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            wait(min(left, LOOK_SECONDS))


_kept = ExitStack()


@cache
def _listener() -> wakeups.Wait:
    return _kept.enter_context(wakeups.listening_on_this_host(MESSAGES))
