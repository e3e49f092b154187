"""Mail is stored with the change that causes it, and sent afterwards."""

import logging
from datetime import timedelta
from smtplib import SMTPDataError, SMTPRecipientsRefused, SMTPSenderRefused

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.mail import EmailMessage
from django.core.validators import validate_email
from django.db.models import QuerySet
from django.utils import timezone

from accounts.mail.failures import explain
from accounts.models import Mail
from core.prepared_queries import current_time
from core.retry import pause
from core.tasks import enqueue

log = logging.getLogger(__name__)

LEASE = timedelta(minutes=2)
WAIT_FOR_LOG = timedelta(minutes=2)
TOO_LARGE = 552  # a server that is told the size with the sender refuses at that point


def queue_mails(mails: list[Mail]) -> None:
    for mail in mails:
        mail.subject = " ".join(mail.subject.split())[:300]
        if mail.awaits_log_of:
            mail.due_at += WAIT_FOR_LOG
    if Mail.objects.bulk_create(mails):
        enqueue("deliver_urgent_mail" if all(mail.expires_at for mail in mails) else "deliver_mail")


def due_mail() -> QuerySet[Mail]:
    return Mail.objects.filter(due_at__lte=current_time()).order_by("due_at")


def due_urgent_mail() -> QuerySet[Mail]:
    return due_mail().exclude(expires_at=None)


def deliver_mail() -> None:
    for mail in due_mail()[:100]:
        _deliver(mail)


def deliver_urgent_mail() -> None:
    """Send sign-in codes. The worker does so in a thread of its own, which no backlog or slow message holds up."""
    for mail in due_urgent_mail()[:100]:
        _deliver(mail)


def _deliver(mail: Mail) -> None:
    row = Mail.objects.filter(pk=mail.pk)
    now = timezone.now()
    if not row.filter(due_at=mail.due_at).update(due_at=now + LEASE, awaits_log_of=None):
        return
    if (mail.expires_at and mail.expires_at <= now) or not _is_address(mail.to):
        log.warning("A mail has expired or has no valid recipient, and is dropped")
        row.delete()
        return
    try:
        send_now(mail)
    except OSError as error:  # smtplib's errors are among these
        if not _is_permanent(error):
            log.warning("Cannot send mail: %s", error)
            wait = pause(mail.failures + 1, longest=30 if mail.expires_at else 600)
            row.update(failures=mail.failures + 1, error=explain(error), due_at=timezone.now() + wait)
            return
        log.warning("The server refuses a mail for good, so it is dropped: %s", error)
    row.delete()


def send_now(mail: Mail) -> None:
    reply_to = [settings.HELP_EMAIL] if settings.HELP_EMAIL else None
    EmailMessage(mail.subject, mail.body, to=[mail.to], reply_to=reply_to).send()


def stuck_mail() -> QuerySet[Mail]:
    return Mail.objects.filter(failures__gt=0)


def _is_permanent(error: OSError) -> bool:
    """Return True if the fault lies with this message. A refused login or sender is the gateway's, and gets mended."""
    if isinstance(error, SMTPRecipientsRefused):
        return all(code >= 500 for code, _ in error.recipients.values())
    if isinstance(error, SMTPDataError):
        return error.smtp_code >= 500
    if isinstance(error, SMTPSenderRefused):
        return error.smtp_code == TOO_LARGE
    return False


def _is_address(text: str) -> bool:
    try:
        validate_email(text)
    except ValidationError:
        return False
    return True
