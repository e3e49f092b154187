"""Checks of what every job stands on: the clock, the workspace, the scheduler's commands and its accounting."""

import re
import shlex
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from time import time
from uuid import uuid4

from sites.doctor.findings import Finding, Outcome, failed, passed, warning
from sites.doctor.session import Session
from sites.schedulers.records import UnreadableOutput, output_of, scheduler_name
from sites.ssh.connection import Connection
from sites.ssh.framing import Answer
from sites.ssh.programs import missing_programs

MAX_SKEW_SECONDS = 30
TOOLS = ("timeout", "date", "ln", "readlink", "awk", "grep", "sed", "tar")


def clock(session: Session) -> Iterator[Finding]:
    before = time()
    answer = session.ask(session.site.user, "date +%s")
    after = time()
    if not answer.text.strip().isdecimal():
        raise UnreadableOutput(f"date failed: {output_of(answer)}")
    theirs = int(answer.text)
    skew = max(before - theirs - 1, theirs - after, 0)  # the least that the round trip and the rounding allow
    if skew > MAX_SKEW_SECONDS:
        detail = f"The login host is {skew:.0f} s {'ahead of' if theirs > after else 'behind'} the gateway."
        yield failed("clock", f"{detail} Jobs' times would be wrong.", "Keep both clocks set by NTP.")
    else:
        yield passed("clock", f"The login host agrees with the gateway to within {skew + after - before + 1:.0f} s.")


@contextmanager
def scratch_folder(session: Session, user: str) -> Iterator[Answer]:
    """Make a folder as provisioning does, and remove it afterwards. The answer is its path, or why it failed."""
    # The root is left unquoted for its `~` and `$USER`. A profile can hold no other special character there.
    folder = f"{session.profile.workspace_root}/doctor-{uuid4().hex}"
    try:
        yield session.ask(
            user, f'umask 077 && mkdir -p {folder} && cd {folder} && echo >file && ln -s file link && printf %s "$PWD"'
        )
    finally:
        session.ask(user, f"rm -rf {folder}")


def workspace(session: Session) -> Iterator[Finding]:
    root = session.profile.workspace_root
    runner = session.runner
    problems = []
    for user in session.runners:
        with scratch_folder(session, user) as made:
            if made.status != 0:
                fix = "Put $USER into workspace_root, or let each service account make files and links there."
                problems.append(failed("workspace", f"{user} cannot write to {root}: {output_of(made)}", fix))
            elif user == runner:
                problems += _unshared(session, user, made.text)
    shared = f", and {', '.join(session.hosts)} share it" if len(session.hosts) > 1 else ""
    yield from problems or [passed("workspace", f"Each account that runs jobs can write to {root}{shared}.")]


def _unshared(session: Session, user: str, folder: str) -> Iterator[Finding]:
    # By the root's own spelling too, since provisioning may meet any of the hosts. Listing it refreshes NFS's cache.
    root = session.profile.workspace_root
    name = shlex.quote(folder.rpartition("/")[2])
    look = f"ls {root} >/dev/null; [ {root}/{name}/file -ef {shlex.quote(folder)}/file ]"
    for host in session.hosts[1:]:
        with closing(Connection(replace(session.site.login(user), hosts=(host,)))) as other:
            if other.run({"look": look})["look"].status != 0:
                fix = f"Set workspace_root to a folder that all hosts share, or drop {host} from --host."
                yield failed("workspace", f"{host} does not see what {session.hosts[0]} wrote to {root}.", fix)


def scheduler(session: Session) -> Iterator[Finding]:
    programs = [*session.scheduler.programs, *TOOLS]
    lacking = {}
    for user, connection in session.connections.items():
        if missing := ", ".join(missing_programs(connection.run, programs)):
            lacking[user] = missing
    for user, missing in lacking.items():
        fix = "Put them on the PATH in that account's ~/.profile, and check `scheduler` in the profile."
        yield failed("scheduler", f"A login shell of {user} does not find {missing}.", fix)
    if not lacking:
        control = session.site.user
        session.scheduler.read_queue(session.ask(control, session.scheduler.queue_command(list(session.connections))))
        yield passed("scheduler", f"Each account finds {', '.join(session.scheduler.programs)}, and the queue answers.")


def pool_visibility(session: Session) -> Iterator[Finding]:
    """Check by the scheduler's settings that the control account sees the pool's jobs.

    The real job shows it in fact.
    """
    control = session.site.user
    if not session.site.pool:
        return
    check = "pool's jobs"
    visibility = session.scheduler.job_visibility(session.connections[control].run, control)
    if visibility is None:
        yield Finding(Outcome.SKIPPED, check, f"No setting tells whether {control} sees them. --job shows it.")
    elif visibility.sees_all:
        yield passed(check, visibility.detail)
    else:
        detail = f"{visibility.detail} Each poll has to log in as each account, and external jobs go unseen."
        yield failed(check, detail, session.scheduler.visibility_fix.format(user=control))


def accounting(session: Session) -> Iterator[Finding]:
    user = session.runner
    answer = session.ask(user, session.scheduler.history_command(user, [scheduler_name(uuid4())], days=1))
    try:
        session.scheduler.read_history(answer)
    except UnreadableOutput as error:
        if answer.status == 127 or re.search("storage is disabled|No such file", answer.text):
            detail = f"There is none to read ({output_of(answer)}). A job whose node fails may be reported as lost."
            yield warning("accounting", detail, f"{session.scheduler.accounting_fix} Jobs run without it.")
        else:
            yield failed("accounting", str(error), f"Mend the accounting until {user} can read its own jobs there.")
    else:
        yield passed("accounting", f"It answers {user}.")
