"""A typed client for a jobgate gateway. `docs/client.md` is its manual."""

from importlib import import_module
from typing import TYPE_CHECKING

from jobgate_client.errors import FilesDiffer, JobgateError, NotLoggedIn, Refused, StillRunning, Unreachable

if TYPE_CHECKING:
    from jobgate_client.client import Client
else:

    def __getattr__(name):
        """Import the client on first use, so that `jg --help` and completion do without httpx."""
        if name != "Client":
            raise AttributeError(name)
        return import_module("jobgate_client.client").Client


__all__ = ["Client", "FilesDiffer", "JobgateError", "NotLoggedIn", "Refused", "StillRunning", "Unreachable"]
