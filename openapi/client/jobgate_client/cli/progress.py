"""The progress bar of a transfer."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as rich
from rich.console import Console

from jobgate_client.cli.screen import printable
from jobgate_client.transfers.listing import Progress


@contextmanager
def bar(label: str) -> Iterator[Progress]:
    """Show a progress bar on standard error, if that is a terminal."""
    columns = [rich.BarColumn(), rich.DownloadColumn(True), rich.TransferSpeedColumn(), rich.TimeRemainingColumn()]
    shown = rich.Progress(
        rich.TextColumn("{task.description}", markup=False),
        *columns,
        console=Console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
    )
    task = shown.add_task(printable(label)[-30:], total=None)

    class Bar(Progress):
        def show(self) -> None:
            shown.update(task, completed=self.done, total=self.total)

    with shown:
        yield Bar()
