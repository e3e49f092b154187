"""`jobgate template`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from django.apps import apps

from accounts.mail.messages import template_files
from gateway.cli.apps import new_app

app = new_app()


@app.command()
def template(name: Annotated[str | None, typer.Argument(help="Without it, all names are listed.")] = None) -> None:
    """Print one of jobgate's own templates. A file of that name in JOBGATE_TEMPLATES replaces it."""
    files = {f"mail/{name}.txt": file for name, file in template_files().items()}
    for config in apps.get_app_configs():
        folder = Path(config.path, "templates")
        if config.name.startswith("gateway."):
            files |= {str(file.relative_to(folder)): file for file in folder.rglob("*.html")}
    if name is None:
        print(*sorted(files), sep="\n")
    elif name in files:
        print(files[name].read_text("utf-8"), end="")
    else:
        sys.exit(f"There is no template {name}. `jobgate template` lists them.")
