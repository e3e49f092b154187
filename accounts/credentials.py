"""Setting, resetting and re-encrypting credentials. It is for whoever runs commands on the gateway's host."""

from collections.abc import Sequence

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.encryption import reencrypted
from accounts.events import record_event
from accounts.models import Identity, SecondFactor, User, Webhook
from sites.codes import InputCode
from sites.problems import Malformed, Problem


def set_password(*, user: User, password: str) -> None:
    """A session is tied to the password, so this ends the person's sessions."""
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Malformed(Problem(InputCode.INVALID_VALUE, " ".join(error.messages), "Choose another.")) from None
    user.set_password(password)
    with transaction.atomic():
        user.save(update_fields=["password"])
        record_event("user.password_set", subject=user, owner_id=user.pk)


def reset_credentials(*, user: User) -> None:
    """The password goes with the second factor: otherwise it alone would do to set up the next one."""
    user.set_unusable_password()
    with transaction.atomic():
        user.save(update_fields=["password"])
        SecondFactor.objects.filter(user=user).delete()
        Identity.objects.filter(user=user).delete()
        record_event("user.credentials_reset", subject=user, owner_id=user.pk)


def reencrypt_credentials(more_keys: Sequence[str] = ()) -> None:
    """Bring authenticator keys and webhooks' secrets under the present secret key, as they outlive earlier ones."""
    for rows in (SecondFactor.objects.all(), Webhook.objects.all()):
        for stored in list(rows.values_list("secret", flat=True)):
            if (renewed := reencrypted(stored, more_keys)) != stored:
                rows.filter(secret=stored).update(secret=renewed)
