"""Making mail from the files in `templates/`.

A template's first line is the subject, and the body follows an empty line. `url` is the gateway's address. Pass
users' notes through the filter `quoted`, so that they cannot pass for the gateway's words.
"""

import re
from functools import cache
from importlib.resources import files

from django.conf import settings
from django.template import Context, Engine, Library, Template

from accounts.mail.outbox import queue_mails
from accounts.models import Account, Mail
from accounts.permissions import admins_of

register = Library()


@register.filter
def quoted(note: str) -> str:
    return "".join(f"> {line}\n" for line in note.splitlines())


@cache
def _subject_and_body(name: str) -> tuple[Template, Template]:
    """Compile the two apart, so that a line break in a user's text cannot move the border."""
    engine = Engine(builtins=[__name__])
    subject, body = files(__package__).joinpath(f"templates/{name}.txt").read_text("utf-8").split("\n\n", 1)
    return engine.from_string(subject), engine.from_string(body)


def render_mail(to: str, template: str, **values: object) -> Mail:
    context = Context({"url": settings.PUBLIC_URL, **values}, autoescape=False)
    subject, body = (part.render(context) for part in _subject_and_body(template))
    return Mail(to=to, subject=subject, body=re.sub(r"\n{3,}", "\n\n", body).rstrip("\n") + "\n")


def mail_to(to: str, template: str, **values: object) -> None:
    queue_mails([render_mail(to, template, **values)])


def mail_owner(account: Account, template: str, **values: object) -> None:
    mail_to(account.owner.email, template, account=account, **values)


def mail_users(account: Account, template: str, **values: object) -> None:
    """Mail the account's owner and its members."""
    members = account.memberships.values_list("user__email", flat=True)
    queue_mails([render_mail(to, template, account=account, **values) for to in (account.owner.email, *members)])


def mail_admins(site_id: int, template: str, **values: object) -> None:
    queue_mails([render_mail(admin.email, template, **values) for admin in admins_of(site_id)])
