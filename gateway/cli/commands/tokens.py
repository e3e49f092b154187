"""`jobgate token`."""

from typing import Annotated

import typer

from accounts.users.tokens import TokenSpec, add_token
from core.validation import validate
from gateway.cli.apps import new_app
from gateway.cli.commands.users import named_user

app = new_app()


@app.callback()
def tokens() -> None:
    """Make API tokens. They are listed and revoked at /api/v1/tokens, and in the admin."""


@app.command()
def add(
    email: str,
    name: Annotated[str, typer.Option(help="What it is for.")] = "command line",
    days: Annotated[int, typer.Option(help="How long it works.")] = 365,
    read_only: Annotated[bool, typer.Option("--read-only")] = False,
    no_admin: Annotated[bool, typer.Option("--no-admin", help="Leave out an administrator's rights.")] = False,
) -> None:
    """Print a new token. It cannot be shown again. An administrator's has their rights."""
    user = named_user(email)
    admin = user.is_staff and not no_admin
    spec = validate(TokenSpec, {"name": name, "days": days, "read_only": read_only, "admin": admin})
    _token, secret = add_token(user=user, spec=spec)
    print(secret)
