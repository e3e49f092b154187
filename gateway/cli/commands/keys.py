"""`jobgate rotate-key`."""

import sys

from django.conf import settings

from accounts.auth.passwords import reencrypt_credentials
from gateway import home
from gateway.cli.apps import new_app

app = new_app()


@app.command()
def rotate_key() -> None:
    """Replace the secret key, with no restart. Sessions and mailed links end, and stored secrets stay readable."""
    if not settings.KEY_IS_IN_FILE:
        sys.exit(
            "The key comes from JOBGATE_SECRET_KEY. On every host, move it to JOBGATE_OLD_SECRET_KEYS and set a new "
            "one, such as from `openssl rand -hex 32`. Then restart."
        )
    home.put_keys_first(settings.HOME, [home.new_key()])
    reencrypt_credentials()
    print("The key is replaced. Everyone has to sign in again, and tutors' links that were sent no longer work.")
