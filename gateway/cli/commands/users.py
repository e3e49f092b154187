"""`jobgate user`."""

import sys
from typing import Annotated

import typer
from django.db import transaction

from accounts.auth.passwords import reset_credentials, set_password
from accounts.models import User
from accounts.users.users import add_user
from gateway.cli.apps import new_app

app = new_app()


@app.command()
def add(
    email: str,
    employee: Annotated[bool, typer.Option("--employee", help="Needs no tutor, and may be one.")] = False,
    admin: Annotated[bool, typer.Option("--admin", help="Decides on requests, and sees everything.")] = False,
    site: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Limits an administrator to this site. May be repeated.")
    ] = None,
    with_password: Annotated[bool, typer.Option("--password", help="Also ask for a password.")] = False,
) -> None:
    """Add a member of the university."""
    secret = _read_password() if with_password else None
    with transaction.atomic():
        user = add_user(email=email, employee=employee, admin=admin, sites=site or [])
        if secret is not None:
            set_password(user=user, password=secret)
    print(f"Added {user.email}. `jobgate token add {user.email}` makes a token for the API.")
    if admin and not with_password:
        print(f"`jobgate user password {user.email}` sets a password for /admin/.")


@app.command()
def password(email: str) -> None:
    """Set a password, and end the person's sessions. It is asked for, or read from standard input."""
    user = named_user(email)
    set_password(user=user, password=_read_password())
    print(f"{user.email} can sign in with this password.")


@app.command()
def reset(email: str) -> None:
    """Forget a person's second factor, password and tie to the identity provider, and end their sessions."""
    user = named_user(email)
    reset_credentials(user=user)
    print(f"Reset {user.email}. Their tokens still work.")
    if user.is_staff:
        print(f"After `jobgate user password {user.email}` they can set up a new second factor.")


def _read_password() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True))
    return sys.stdin.readline().rstrip("\r\n")


def named_user(email: str) -> User:
    try:
        return User.objects.get_by_natural_key(email)
    except User.DoesNotExist:
        sys.exit(f"There is no user {email}. Add one with `jobgate user add {email}`.")
