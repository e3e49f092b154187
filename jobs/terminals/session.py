"""An interactive job's terminal. Opening it submits the job, and closing it cancels the job.

It takes the dispatcher's place for the one attempt. A dispatcher then finds the job by its name, as after any unclear
attempt, and never submits it: see `jobs/dispatch/dispatcher.py`.
"""

import logging
import threading
import time
from collections.abc import Generator
from contextlib import closing
from datetime import timedelta

from django.utils import timezone
from pydantic import Field

from accounts.codes import AccountCode
from accounts.models import User
from core.database import release_database
from core.errors import Conflict, Problem, Unavailable
from core.validation import StrictModel
from jobs.codes import JobCode
from jobs.control.actions import request_cancel
from jobs.dispatch.admission import hold_for_maintenance
from jobs.dispatch.dispatcher import claim
from jobs.dispatch.payload import job_files
from jobs.files.limits import TERMINALS
from jobs.models import Job, Payload
from jobs.permissions import require_terminal_access
from jobs.retention.after_restore import run_restore_check
from jobs.secrets import decrypt_secrets, record_secrets_sent
from jobs.states import UNDER_WAY, State
from jobs.terminals.keystrokes import Keys, receive_keys, send_keys
from sites import connections
from sites.job_folder.attempts import batch_prelude
from sites.job_folder.interactive import prepare_command, terminal_file
from sites.job_folder.launch import secrets_file
from sites.schedulers.records import JobAction, output_of
from sites.ssh.errors import SshError
from sites.ssh.terminal import Terminal

log = logging.getLogger(__name__)

SILENCE_SECONDS = 60  # a client that has not even sent empty input for this long is gone


class TerminalSpec(StrictModel):
    """The terminal on your side."""

    term: str = Field("xterm", pattern=r"^[A-Za-z0-9][A-Za-z0-9._+-]{0,63}$", description="For the variable TERM.")
    rows: int = Field(24, ge=1, le=10_000)
    columns: int = Field(80, ge=1, le=10_000)


def open_terminal(*, job: Job, user: User, screen: TerminalSpec) -> Generator[bytes | int, None, None]:
    """Yield an empty chunk once it is open and after each pause, then output, and last the exit status."""
    _require_own_terminal(job, user)
    site = job.site
    account = job.account
    if not account.folder:  # it may have no Unix user to log in as
        detail = "The account's workspace is not made yet."
        fix = "Start another when the account is `active`."
        raise Conflict(Problem(JobCode.TERMINAL_MUST_WAIT, detail, fix))
    with TERMINALS.take(account, user):
        run_restore_check(site, account.unix_user)  # after a restore, the worker would get to an idle account too late
        try:
            with connections.channel(site, account.unix_user) as channel, closing(Terminal(channel)) as terminal:
                _admit(job)
                has_ended = False
                try:
                    _start(job, terminal, screen)
                    status = yield from _relay(job, terminal)
                    has_ended = status >= 0
                finally:
                    if not has_ended:
                        request_cancel(job, user)
                    release_database()
        except SshError as error:
            raise Unavailable(Problem(JobCode.SITE_UNAVAILABLE, str(error), "Try again shortly.")) from error
    if has_ended:
        yield status


def type_in(*, job: Job, user: User, keys: Keys) -> None:
    _require_own_terminal(job, user)
    if job.state not in UNDER_WAY:
        raise Conflict(Problem(AccountCode.WRONG_STATE, "The job has no open terminal.", "Open one first."))
    send_keys(job.pk, keys)


def _require_own_terminal(job: Job, user: User) -> None:
    require_terminal_access(job, user)
    if not job.interactive:
        raise Conflict(Problem(AccountCode.WRONG_STATE, "The job is not interactive.", "Send one with `interactive`."))


def _admit(job: Job) -> None:
    accepted = Job.objects.filter(pk=job.pk, state=State.ACCEPTED)
    is_claimed = not hold_for_maintenance(job.site, accepted) and claim(job.site, accepted, [job.account_id]).jobs
    job.refresh_from_db()
    if is_claimed:
        return
    if job.state == State.ACCEPTED:
        raise Conflict(Problem(JobCode.TERMINAL_MUST_WAIT, job.detail, "Cancel it, and start another later."))
    detail = f"The job is {job.state}. A terminal is opened once, while its job is accepted."
    raise Conflict(Problem(AccountCode.WRONG_STATE, detail, "Start another."))


def _start(job: Job, terminal: Terminal, screen: TerminalSpec) -> None:
    site = job.site
    user = job.account.unix_user
    payload = Payload.objects.get(job=job)
    files = job_files(site, job, payload, job.owner.email)
    if payload.secrets:
        record_secrets_sent([job])
    command = prepare_command(
        job.folder,
        job.attempt,
        script=files.script,
        launch=files.launch,
        secrets=secrets_file(decrypt_secrets(payload.secrets)),
        command=files.command,
        cancel=site.scheduler.action_command(JobAction.CANCEL, name=job.scheduler_name, user=user),
    )
    answer = connections.run(site, user, {"prepare": command}, batch_prelude(site.scheduler, [job.folder]))["prepare"]
    if answer.text != "ready\n":
        detail = f"The job's folder cannot be made ready: {output_of(answer)}"
        raise Conflict(Problem(JobCode.SITE_UNAVAILABLE, detail, "Free some disk space, and start another."))
    terminal.run(terminal_file(job.folder, job.attempt), kind=screen.term, rows=screen.rows, columns=screen.columns)
    Job.objects.filter(pk=job.pk, due_at=job.due_at).update(due_at=timezone.now() + timedelta(seconds=1))
    release_database()


def _relay(job: Job, terminal: Terminal) -> Generator[bytes, None, int]:
    """Return the exit status, or -1 if the client or the cluster has gone."""
    closed = threading.Event()
    typist = threading.Thread(target=_pass_keys, args=[job, terminal, closed], daemon=True)
    typist.start()
    try:
        yield b""
        while typist.is_alive():
            if (output := terminal.output()) is None:
                return terminal.exit_status()
            yield output
    except SshError as error:
        log.warning("A terminal broke: %s", error, extra={"job_id": job.pk})
    finally:
        closed.set()
    return -1


def _pass_keys(job: Job, terminal: Terminal, closed: threading.Event) -> None:
    heard_at = time.monotonic()

    def is_wanted() -> bool:
        return not closed.is_set() and time.monotonic() - heard_at < SILENCE_SECONDS

    while is_wanted():
        try:
            for keys in receive_keys(job.pk):
                if not is_wanted():
                    break
                if keys:
                    heard_at = time.monotonic()
                    terminal.send(keys.typed)
                    if keys.size:
                        terminal.resize(*keys.size)
        except Exception as error:  # each broker has errors of its own, and the terminal outlasts its restart
            log.warning("Cannot pass on what was typed: %s", error, extra={"job_id": job.pk})
            closed.wait(1)
