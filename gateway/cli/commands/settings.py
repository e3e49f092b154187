"""`jobgate settings`, which is also how the table in `docs/operating.md` is made."""

from gateway.cli.apps import new_app
from gateway.variables import table

app = new_app()


@app.command()
def settings() -> None:
    """Print every setting and its default, as Markdown."""
    print(table(), end="")
