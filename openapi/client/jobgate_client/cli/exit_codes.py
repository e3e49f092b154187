"""Exit codes. `docs/client.md` lists them."""

from typing import TYPE_CHECKING

from jobgate_client.errors import JobgateError, NotLoggedIn, StillRunning, Unreachable

if TYPE_CHECKING:
    from jobgate_client.models import Job

FAILED = 1
USAGE = 2
# as in sysexits.h
UNREACHABLE = 69
STILL_RUNNING = 75
NOT_LOGGED_IN = 77
# as for timeout(1)
TIME_LIMIT = 124
NO_STATUS = 125


class Misuse(JobgateError):
    """The command line makes no sense."""


def of_error(error: Exception) -> int:
    codes = {Misuse: USAGE, Unreachable: UNREACHABLE, StillRunning: STILL_RUNNING, NotLoggedIn: NOT_LOGGED_IN}
    return next((code for kind, code in codes.items() if isinstance(error, kind)), FAILED)


def of_job(job: "Job") -> int:
    """Return a job's exit code.

    It is 0 only if the job completed, even if its script trapped the signal that ended it.
    """
    if job.state == "completed":
        return 0
    if job.reason == "timeout":
        return TIME_LIMIT
    return job.exit_code if job.reason == "exit_code" and job.exit_code and 0 < job.exit_code < 256 else NO_STATUS
