"""`jobgate manage`: manage.py for an installed jobgate."""

import typer
from django.core.management import execute_from_command_line

from gateway.cli.apps import new_app
from gateway.startup import start_django

app = new_app()


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True}, add_help_option=False)
def manage(context: typer.Context) -> None:
    start_django()
    execute_from_command_line(["jobgate manage", *context.args])
