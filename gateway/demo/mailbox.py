"""The demo keeps its mail, and shows it to anyone. Codes for signing in are the exception: they lead to a shell."""

import json
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends.base import BaseEmailBackend
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.crypto import constant_time_compare, salted_hmac
from django.views.decorators.cache import never_cache

from accounts.mail.messages import render_mail

SHOWN = 100


def key() -> str:
    return salted_hmac("mailbox", "key").hexdigest()[:16]


def _folder() -> Path:
    return settings.HOME / "mailbox"


class Backend(BaseEmailBackend):
    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        _folder().mkdir(exist_ok=True)
        for message in email_messages:
            draft = _folder() / f"{time.time_ns()}.new"
            draft.write_text(
                json.dumps({"to": ", ".join(message.to), "subject": message.subject, "body": message.body})
            )
            draft.rename(draft.with_suffix(".json"))
        return len(email_messages)


@never_cache
def mailbox(request: HttpRequest) -> HttpResponse:
    mails = [
        json.loads(file.read_text()) | {"sent_at": datetime.fromtimestamp(int(file.stem) / 1e9, UTC)}
        for file in sorted(_folder().glob("*.json"), reverse=True)[:SHOWN]
    ]
    has_key = constant_time_compare(request.GET.get("key") or request.COOKIES.get("mailbox_key", ""), key())
    code_subject = render_mail("", "sign_in_code").subject
    shown = [mail if has_key or mail["subject"] != code_subject else mail | {"body": None} for mail in mails]
    response = render(request, "demo/mailbox.html", {"mails": shown})
    if has_key:
        response.set_cookie("mailbox_key", key(), path=request.path, httponly=True, samesite="Lax")
    return response
