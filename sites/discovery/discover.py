"""Asking a cluster what it has, and writing a first profile of it."""

import re
import shlex

from sites.discovery.draft import Draft
from sites.discovery.survey import Survey, is_plain
from sites.profiles.loading import parse_profile
from sites.profiles.model import Profile
from sites.schedulers.base import Scheduler
from sites.schedulers.records import UnreadableOutput
from sites.schedulers.registry import SCHEDULERS
from sites.ssh.framing import Answer, timeout
from sites.ssh.programs import Run, missing_programs

MAX_MODULES = 5000

# `module` is a function of login shells, and writes to stderr.
_ASK_MODULES = "type module && { echo modules:; module -t avail; } >&9 2>&9 </dev/null"


def find_scheduler(run: Run, named: str | None = None) -> Scheduler:
    """Return the first scheduler whose submit command a login shell finds."""
    programs = {name: each.programs[0] for name, each in SCHEDULERS.items() if named in (None, name)}
    missing = missing_programs(run, programs.values())
    for name, program in programs.items():
        if program not in missing:
            return SCHEDULERS[name]
    fix = "Put it on the PATH in the account's ~/.profile."
    raise UnreadableOutput(f"A login shell does not find {' or '.join(missing)}. {fix}")


def take_survey(scheduler: Scheduler, run: Run, profile: Profile | None = None) -> Survey:
    """Ask in several round trips, since each may take most of a command's deadline on a large cluster."""
    survey = scheduler.survey(run, profile)
    ask = f"{timeout(0.75)} bash -lc {shlex.quote(_ASK_MODULES)} 9>&1 >/dev/null 2>&1"
    survey.modules = read_modules(run({"modules": ask})["modules"])
    for queue in survey.queues.values():
        if not queue.nodes:
            queue.closed = "It has no nodes."
        elif not is_plain(queue.name):
            queue.closed = "A profile cannot hold its name."
    return survey


def read_modules(answer: Answer) -> list[str] | None:
    """Return each module's name, with and without its version. Lines that end in a colon are folders."""
    if not answer.text.startswith("modules:"):
        return None
    found = re.findall(r"^(\w[\w.+@/-]{0,199})(?:\(.*\))?(?: +<.*>)? *$", answer.text, re.MULTILINE | re.ASCII)
    return sorted({each for name in found for each in (name.rstrip("/"), name.rpartition("/")[0]) if each})


def draft_profile(survey: Survey, name: str) -> str:
    draft = Draft()
    top = draft.table()
    top.set("format", 1)
    top.set("name", name)
    top.set("scheduler", survey.scheduler)
    top.guess("workspace_root", "~/jobgate", "All login hosts and nodes must share it, and it needs room for data.")
    top.set("poll_interval", "30s", "A job that starts or ends has its own Unix user polled at once.")

    accounts = draft.table("accounts")
    accounts.unknown("employee_domains", ["example.edu"], "People with these mail domains can be tutors.")
    accounts.unknown("student_domains", ["students.example.edu"], "Students' mail domains.")

    queues = [queue for queue in survey.queues.values() if not queue.closed]
    if not queues:
        reasons = "".join(f" {queue.name}: {queue.closed}" for queue in survey.queues.values())
        raise UnreadableOutput(f"The cluster has no queue that this account can use.{reasons}")
    draft.table("defaults").set("walltime", "1h", "For jobs that name none.")
    if not all(queue.max_seconds for queue in queues):
        draft.table("limits").unknown("max_walltime", "7d", "A queue has no time limit, so jobs there may run a year.")
    if survey.max_array_id:
        draft.table("limits").set("max_array_id", survey.max_array_id)
    if survey.modules is None:
        draft.table("environment").guess("has_modules", False, "A login shell has no `module`. The nodes might.")

    SCHEDULERS[survey.scheduler].describe(survey, queues, draft)
    for queue in survey.queues.values():
        if queue.closed:
            top.check(f"The queue {queue.name} is left out. {queue.closed}")
    if survey.modules is not None:
        _list_modules(survey.modules, draft)
    parse_profile(text := str(draft))
    return text


def _list_modules(names: list[str], draft: Draft) -> None:
    modules = draft.table("modules")
    if not names:
        modules.check("`module avail` listed nothing in time. A job that loads an unlisted module gets a warning.")
    else:
        modules.check('Prerequisites are not learned. Write them as { requires = ["cuda/12.3"] }.')
    for name in names[:MAX_MODULES]:
        modules.set(name, {})
    if len(names) > MAX_MODULES:
        modules.check(f"{len(names) - MAX_MODULES} more are left out.")
