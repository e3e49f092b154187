"""`jobgate demo`."""

from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.apps import new_app
from gateway.cli.stopping import until_stopped
from gateway.demo.services import run_demo

app = new_app()


@app.command()
def demo(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default 8000, or any free one.")] = None,
    home: Annotated[Path, typer.Option(help="The folder for everything that the demo makes.")] = Path("jobgate-demo"),
    once: Annotated[bool, typer.Option("--once", help="Exit after the first job instead of serving on.")] = False,
) -> None:
    """Run a gateway and a real Slurm on this machine, and walk a student's request and job through them."""
    with until_stopped():
        run_demo(home, port, once=once)
