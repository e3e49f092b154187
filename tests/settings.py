"""The gateway's settings, with a data folder that goes when the process does."""

import os
import tempfile

_home = tempfile.TemporaryDirectory(prefix="jobgate-home-")
for _name in [name for name in os.environ if name.startswith("JOBGATE_") and name != "JOBGATE_SANDBOX_CACHE"]:
    del os.environ[_name]
os.environ["JOBGATE_HOME"] = _home.name

if os.environ.get("TEST_DATABASE") == "postgres":
    os.environ["JOBGATE_DATABASE_URL"] = "postgresql:///postgres"  # conftest.py starts it, and fills in the rest

from gateway.settings import *  # noqa: E402, F403
from gateway.settings import DATABASES, LOGGING  # noqa: E402

if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["TEST"] = {"NAME": f"{_home.name}/test.sqlite3"}  # a file, so that threads can share it
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
LOGGING["root"]["level"] = "WARNING"
WHITENOISE_AUTOREFRESH = True  # or each test client would first list all static files
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
