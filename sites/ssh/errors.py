"""The ways in which a command fails to give an answer. What matters most is whether it may have run."""


class SshError(Exception):
    """`str()` of it is fit for any user. `details` is for administrators, and may name hosts and files.

    A kind of error whose text names those has a `summary`, which users get in its place.
    """

    summary = ""

    def __init__(self, details: str = "") -> None:
        super().__init__(details)
        self.details = details
        if self.summary:
            self.add_note(details)  # for a traceback in the log

    def __str__(self) -> str:
        return self.summary or self.details


class NotSent(SshError):
    """The command did not run."""


class NoAnswer(SshError):
    """The command may have run, wholly or in part, and may still be running."""


class Unreachable(NotSent):
    """No login came about."""

    summary = "The gateway cannot reach the cluster. Its administrators can see why."


class Misconfigured(Unreachable):
    """Only an administrator can mend this."""


class HostKeyRefused(Misconfigured):
    """The host's key is neither pinned nor certified by a trusted authority."""


class LoginRefused(Misconfigured):
    """The host does not take our key."""

    summary = "The cluster refused the key of the gateway. An administrator has to mend that."


class StillRefused(Unreachable):
    """No login was tried, since the latest one was refused."""

    summary = LoginRefused.summary


def details_of(error: Exception) -> str:
    """Return the full text of any error, for administrators and the log."""
    return error.details if isinstance(error, SshError) else str(error)


class CommandOverran(NoAnswer):
    """One command took too long, or printed too much. That says nothing about the login."""
