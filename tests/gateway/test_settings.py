import os
import subprocess
import sys

import pytest
from django.core import signing
from django.core.exceptions import ImproperlyConfigured
from pydantic import SecretStr

from gateway import variables
from gateway.cli.commands.keys import rotate_key
from jobs.secrets import decrypt_secrets, encrypt_secrets


def test_djangos_deployment_check_is_clean(pytestconfig):
    command = [sys.executable, pytestconfig.rootpath / "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    env = os.environ | {"JOBGATE_URL": "https://jobgate.example.edu", "DJANGO_SETTINGS_MODULE": "gateway.settings"}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("System check identified no issues (0 silenced).\n", "")


@pytest.mark.parametrize("value", ["-1", "30d", "1.5", "36501"])
def test_a_wrong_number_names_its_variable(monkeypatch, value):
    monkeypatch.setenv("JOBGATE_EVENT_DAYS", value)
    with pytest.raises(ImproperlyConfigured, match="JOBGATE_EVENT_DAYS must be a whole number"):
        variables.number("EVENT_DAYS", most=36500)


def test_a_rotated_key_signs_nothing_more_and_still_decrypts(db, settings):
    signed, sealed = signing.dumps("a session"), encrypt_secrets({"TOKEN": SecretStr("hunter2")})
    rotate_key()
    rotate_key()
    with pytest.raises(signing.BadSignature):
        signing.loads(signed)
    assert decrypt_secrets(sealed) == {"TOKEN": "hunter2"}
    assert (settings.HOME / "secret_key").stat().st_mode & 0o777 == 0o600
    settings.OLD_SECRET_KEYS = ""
    assert decrypt_secrets(sealed) == {}


def test_a_key_from_the_environment_is_not_rotated_in_the_file(settings):
    settings.KEY_IS_IN_FILE = False
    with pytest.raises(SystemExit, match="JOBGATE_OLD_SECRET_KEYS"):
        rotate_key()
