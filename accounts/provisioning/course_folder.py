"""Opening a course's `common` folder, and the way to it, to the Unix users of the course's students alone."""

import re
import shlex
from importlib.resources import files

from django.db import transaction

from accounts.mail.messages import mail_admins, mail_owner
from accounts.models import Account, SyncTask
from sites import connections
from sites.models import Site
from sites.schedulers.records import output_of
from sites.ssh.errors import LoginRefused, details_of
from sites.ssh.framing import Answer

State = Account.State

_FUNCTIONS = files(__package__).joinpath("course_folder.sh").read_text()


def readers_of(course: Account) -> set[str]:
    """Return the Unix users that should be able to read the course's folder now."""
    if course.state == State.CLOSED:
        return set()
    students = course.students.exclude(state=State.CLOSED).exclude(sync_tasks__occasion=SyncTask.Occasion.APPROVED)
    return set(students.values_list("unix_user", flat=True)) - {"", course.unix_user}


def share_common_folder(site: Site, teacher: Account) -> str | None:
    """Bring the ACLs up to date. Return an obstacle if it must be tried again."""
    # The folders above `common` serve all courses of one Unix user.
    rows = site.account_set.filter(is_teachers=True, unix_user=teacher.unix_user).exclude(folder="")
    wanted = {course: readers_of(course) for course in rows.select_related("owner")}
    wanted = {course: users for course, users in wanted.items() if users or _may_be_open(course)}
    if not wanted:
        return None
    for course, users in wanted.items():  # first, since the change may arrive although its answer does not
        rows.filter(pk=course.pk).update(common_readers=sorted({*users, *course.common_readers}))
    try:
        answers = connections.run(site, teacher.unix_user, _commands(wanted), _FUNCTIONS)
    except LoginRefused as error:
        if any(course.state != State.CLOSED for course in wanted):
            raise
        _give_up(list(wanted), error)
        return None
    if failed := next((answer for answer in answers.values() if answer.status != 0), None):
        return f"The permissions of the course's folder cannot be set: {output_of(failed)}"
    existing = set(answers["users"].text.lower().split())
    for course, users in wanted.items():
        readers = sorted(user for user in users if user.lower() in existing)
        problem = _problem_in(answers[str(course.pk)]) or _problem_in(answers["way"])
        _store(course, readers, problem if users else "")
    return None


def _may_be_open(course: Account) -> bool:
    return course.common_is_public or bool(course.common_readers)


def _commands(wanted: dict[Account, set[str]]) -> dict[str, str]:
    everyone = set().union(*wanted.values())
    former = {user for course in wanted for user in course.common_readers} - everyone
    commands = {
        str(course.pk): shlex.join(["jg_share_course", course.folder, " ".join(users)])
        for course, users in wanted.items()
    }
    if public := [course.folder for course in wanted if course.common_is_public]:
        commands["public"] = shlex.join(["jg_close_way", *public])
    folders = [course.folder for course in wanted]
    commands["way"] = shlex.join(["jg_open_way", " ".join(everyone), " ".join(former), *folders])
    commands["users"] = f"getent passwd {shlex.join(everyone)} | cut -d : -f 1" if everyone else ":"
    return commands


def _problem_in(answer: Answer) -> str:
    found = re.search(rb"^problem: (.*)", answer.data, re.MULTILINE)
    if not found:
        return ""
    return (
        "The course's folder `common` is closed to the students. Opening it to them alone needs `setfacl` and a file "
        f"system with POSIX ACLs, and the cluster says: {output_of(Answer(1, found[1]))}"
    )


def _store(course: Account, readers: list[str], problem: str) -> None:
    with transaction.atomic():
        row = Account.objects.filter(pk=course.pk)
        row.update(common_readers=readers, common_is_public=False, common_problem=problem)
        if problem and not course.common_problem:
            mail_owner(course, "course_folder_closed", problem=problem)
            mail_admins(course.site_id, "course_folder_closed_for_admins", account=course, problem=problem)


def _give_up(courses: list[Account], error: LoginRefused) -> None:
    """Stop trying to close these courses' folders, and tell the administrators.

    The Unix user of a closed course may be gone for good, and its students' service accounts must not wait.
    """
    for course in courses:
        with transaction.atomic():
            _store(course, [], "")
            mail_admins(course.site_id, "course_folder_to_remove", account=course, error=details_of(error))
