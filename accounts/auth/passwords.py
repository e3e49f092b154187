"""Setting, resetting and re-encrypting credentials. It is for whoever runs commands on the gateway's host."""

from collections.abc import Sequence

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.models import Identity, SecondFactor, User, Webhook
from core.codes import InputCode
from core.encryption import reencrypted
from core.errors import Malformed, Problem


def set_password(*, user: User, password: str) -> None:
    """Set a password, which also ends the person's sessions."""
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Malformed(Problem(InputCode.INVALID_VALUE, " ".join(error.messages), "Choose another.")) from None
    user.set_password(password)
    with transaction.atomic():
        user.save(update_fields=["password"])
        record_event(EventKind.USER_PASSWORD_SET, subject=user, owner_id=user.pk)


def reset_credentials(*, user: User) -> None:
    """Remove the password and the second factor. If the password stayed, it alone could set up a new factor."""
    user.set_unusable_password()
    with transaction.atomic():
        user.save(update_fields=["password"])
        SecondFactor.objects.filter(user=user).delete()
        Identity.objects.filter(user=user).delete()
        record_event(EventKind.USER_CREDENTIALS_RESET, subject=user, owner_id=user.pk)


def reencrypt_credentials(more_keys: Sequence[str] = ()) -> None:
    """Bring authenticator keys and webhooks' secrets under the present secret key, as they outlive earlier ones."""
    for rows in (SecondFactor.objects.all(), Webhook.objects.all()):
        for stored in list(rows.values_list("secret", flat=True)):
            if (renewed := reencrypted(stored, more_keys)) != stored:
                rows.filter(secret=stored).update(secret=renewed)
