"""`jobgate mail`."""

import sys
from pathlib import Path

from django.conf import settings

from accounts.auth.setup import missing_mail_server
from accounts.mail.failures import explain
from accounts.mail.messages import BAD_TEMPLATE, compile_mail, render_mail, template_files
from accounts.mail.outbox import send_now
from accounts.users.users import Person
from core.validation import validate
from gateway.cli.apps import new_app

app = new_app()


@app.callback()
def mail() -> None:
    """Try the mail server."""


@app.command()
def test(email: str) -> None:
    """Send one mail now, and explain a failure. It also checks your own mail templates."""
    address = validate(Person, {"email": email}).email
    if problems := [*(f"{each.detail} {each.fix}" for each in missing_mail_server()), *_template_problems()]:
        sys.exit("\n".join(problems))
    message = render_mail(address, "test")
    message.subject = " ".join(message.subject.split())
    try:
        send_now(message)
    except OSError as error:
        sys.exit(explain(error))
    print(f"{settings.EMAIL_HOST}:{settings.EMAIL_PORT} has taken a mail for {address}. Check that it arrives.")


def _template_problems() -> list[str]:
    problems = []
    for file in sorted(Path(settings.TEMPLATE_FOLDER).glob("mail/*.txt")) if settings.TEMPLATE_FOLDER else ():
        if file.stem not in template_files():
            problems.append(f"{file} replaces no mail. `jobgate template` lists the names.")
        try:
            compile_mail(file)
        except BAD_TEMPLATE as error:
            problems.append(f"{file} is not used: {error}")
    return problems
