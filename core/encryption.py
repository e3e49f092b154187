"""Encrypting stored secrets under the gateway's secret key."""

import base64
from collections.abc import Sequence
from contextlib import suppress

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.utils.crypto import salted_hmac

_SALT = "jobs.secrets"  # not a module's path: changing it makes everything that is stored unreadable


def known_keys() -> list[str]:
    """Return the present key, then the earlier ones."""
    return [str(settings.SECRET_KEY), *settings.OLD_SECRET_KEYS.splitlines()]


def encrypt(text: str, keys: Sequence[str] = ()) -> str:
    return _cipher(keys or known_keys()).encrypt(text.encode()).decode()


def decrypt(token: str, keys: Sequence[str] = ()) -> str | None:
    """Return the text, or None if none of the keys opens it. By default, all known keys are tried."""
    with suppress(InvalidToken):
        return _cipher(keys or known_keys()).decrypt(token).decode()
    return None


def reencrypted(token: str, more_keys: Sequence[str] = ()) -> str:
    """Return the token under the present key. One that no key opens is returned as it is."""
    present, *earlier = known_keys()
    text = decrypt(token, [present, *earlier, *more_keys])
    return token if text is None or decrypt(token, [present]) is not None else encrypt(text)


def _cipher(keys: Sequence[str]) -> MultiFernet:
    digests = (salted_hmac(_SALT, "", key, algorithm="sha256").digest() for key in keys)
    return MultiFernet([Fernet(base64.urlsafe_b64encode(digest)) for digest in digests])
