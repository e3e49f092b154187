"""Making mail from the files in `templates/`.

A template's first line is the subject, and the body follows an empty line. `url` and `name` are the gateway's. Pass
users' notes through the filter `quoted`, so that they cannot pass for the gateway's words.
"""

import logging
import re
from functools import cache
from pathlib import Path

from django.conf import settings
from django.template import Context, Engine, Library, Template, TemplateSyntaxError
from django.utils import timezone

from accounts.mail.outbox import queue_mails
from accounts.models import Account, Mail
from accounts.permissions import admins_of

log = logging.getLogger(__name__)
register = Library()

_OWN_FOLDER = Path(__file__).with_name("templates")
BAD_TEMPLATE = (TemplateSyntaxError, UnicodeError, OSError)


@register.filter
def quoted(note: str) -> str:
    return "".join(f"> {line}\n" for line in note.splitlines())


def template_files() -> dict[str, Path]:
    return {file.name.removesuffix(".txt"): file for file in _OWN_FOLDER.iterdir()}


def override_of(name: str) -> Path | None:
    file = Path(settings.TEMPLATE_FOLDER, "mail", f"{name}.txt")
    return file if settings.TEMPLATE_FOLDER and file.is_file() else None


@cache
def compile_mail(file: Path) -> tuple[Template, Template]:
    """Compile the subject and the body apart, so that a line break in a user's text cannot move the border."""
    engine = Engine(builtins=[__name__])
    subject, _, body = file.read_text("utf-8-sig").lstrip().partition("\n")
    return engine.from_string(subject), engine.from_string(body.lstrip())


def _subject_and_body(name: str) -> tuple[Template, Template]:
    """Prefer the university's own template. A mistake in it must not undo the change that the mail is about."""
    if file := override_of(name):
        try:
            return compile_mail(file)
        except BAD_TEMPLATE as error:
            log.warning("%s is left aside: %s", file, error)
    return compile_mail(_OWN_FOLDER / f"{name}.txt")


def render_mail(to: str, template: str, **values: object) -> Mail:
    context = Context({"url": settings.PUBLIC_URL, "name": settings.GATEWAY_NAME, **values}, autoescape=False)
    with timezone.override(timezone.get_default_timezone()):  # the API works in UTC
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
