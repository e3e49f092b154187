"""A socket whose other end is an sshd in a job. Two threads join it to a channel of the gateway's usual login."""

import json
import socket
import threading
from concurrent.futures import Future
from contextlib import suppress

from pydantic import BaseModel, ValidationError

from core.database import release_database
from core.errors import Conflict, Problem, Unavailable
from jobs.codes import JobCode
from jobs.models import Job
from sites import connections
from sites.job_folder.agent_code import relay_script
from sites.ssh.errors import SshError
from sites.ssh.streams import CHUNK_BYTES, Stream

SILENCE_SECONDS = 90  # the login to the job sends keepalives more often


class JobAnswer(BaseModel):
    """What the agent says. The job can forge it, so it is only ever used on that job."""

    error: str = ""
    session: str = ""
    runtime_dir: str = ""


def start_relay(job: Job, task: int | None, keys: dict[str, str]) -> Future[tuple[socket.socket, JobAnswer]]:
    opened: Future[tuple[socket.socket, JobAnswer]] = Future()
    opened.set_running_or_notify_cancel()
    threading.Thread(target=_relay, args=[job, task, keys, opened], daemon=True).start()
    return opened


def _relay(job: Job, task: int | None, keys: dict[str, str], opened: Future[tuple[socket.socket, JobAnswer]]) -> None:
    try:
        with connections.stream(job.site, job.account.unix_user, relay_script(job.folder, task)) as stream:
            release_database()
            stream.send(json.dumps(keys).encode() + b"\n")
            answer = JobAnswer.model_validate_json(stream.read_until(b"\n"))
            if answer.error:
                fix = "Try again, or tell the site's administrators."
                raise Conflict(Problem(JobCode.CANNOT_ENTER, answer.error[:500], fix))
            stream.patience = SILENCE_SECONDS
            ours, theirs = socket.socketpair()
            opened.set_result((theirs, answer))
            with ours:
                _copy_both_ways(stream, ours)
    except Exception as error:  # whoever waits for the relay must hear of any
        if isinstance(error, SshError | ValidationError):
            detail = str(error) if isinstance(error, SshError) else "The job gave no usable answer."
            error = Unavailable(Problem(JobCode.SITE_UNAVAILABLE, detail, "Try again shortly."))
        if not opened.done():
            opened.set_exception(error)
    finally:
        release_database()


def _copy_both_ways(stream: Stream, local: socket.socket) -> None:
    def to_job() -> None:
        with suppress(SshError, OSError):
            while (chunk := local.recv(CHUNK_BYTES)) and stream.send(chunk):
                pass
        stream.close()

    sender = threading.Thread(target=to_job, daemon=True)
    sender.start()
    with suppress(SshError, OSError):
        while chunk := stream.read():
            local.sendall(chunk)
    with suppress(OSError):
        local.shutdown(socket.SHUT_RDWR)
    sender.join()
