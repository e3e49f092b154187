"""Who is let into a job. The check is repeated for as long as a connection is open."""

from dataclasses import dataclass
from uuid import UUID

from django.contrib.sessions.models import Session
from django.utils import timezone

from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.models import Token, User
from core.codes import InputCode
from core.errors import Conflict, Forbidden, Problem, Refusal
from jobs.models import Job
from jobs.permissions import require_entry
from jobs.states import State
from jobs.tracking.array_tasks import tasks_of


@dataclass(frozen=True)
class Credential:
    """The token or the portal's session by which someone came. When it ends, so do their connections."""

    user_id: int
    token_id: str = ""
    session_key: str = ""
    password_digest: str = ""

    @classmethod
    def of_token(cls, token: Token) -> "Credential":
        return cls(token.user_id, token_id=str(token.pk))

    @classmethod
    def of_session(cls, user: User, session_key: str) -> "Credential":
        return cls(user.pk, session_key=session_key, password_digest=user.get_session_auth_hash())


def job_to_enter(credential: Credential, job_id: UUID) -> Job:
    """Return the job if the credential lets its holder in now."""
    user = _holder(credential)
    job = Job.objects.select_related("site", "account").filter(pk=job_id).first()
    if job is None:
        raise Forbidden(Problem(AccountCode.NOT_ALLOWED, "Only a job's owner can enter it.", "Start your own."))
    require_entry(job, user)
    if job.state != State.RUNNING:
        fix = "Start another." if job.is_final else "Wait until it runs."
        raise Conflict(Problem(AccountCode.WRONG_STATE, f"The job is {job.state}. {job.detail}", fix))
    return job


def _holder(credential: Credential) -> User:
    now = timezone.now()
    user = User.objects.filter(pk=credential.user_id, is_active=True).first()
    if user and credential.token_id:
        if token := user.tokens.filter(pk=credential.token_id, expires_at__gt=now).first():
            if token.read_only:
                raise Forbidden(Problem(AccountCode.NOT_ALLOWED, "The token is read-only.", "Use another token."))
            user.only_account = token.account_id
            return user
    elif user and _is_signed_in(user, credential):
        return user
    detail = "The token or the sign-in that opened this connection is no longer valid."
    raise Forbidden(Problem(AccountCode.NOT_ALLOWED, detail, "Sign in again."))


def _is_signed_in(user: User, credential: Credential) -> bool:
    session = Session.objects.filter(pk=credential.session_key, expire_date__gt=timezone.now())
    return credential.password_digest == user.get_session_auth_hash() and session.exists()


def task_to_enter(job: Job, task: int | None) -> int | None:
    """Return the array's task that is meant, by default its first running one."""
    if not job.tasks:
        if task is not None:
            raise Refusal(Problem(InputCode.CONFLICTING_OPTIONS, "The job is no array.", "Leave it out.", "task"))
        return None
    running = [number for number, status in tasks_of(job).items() if status.state is State.RUNNING]
    if running and task in (None, *running):
        return min(running) if task is None else task
    detail = "None of its tasks is running." if task is None else f"Task {task} is not running."
    raise Conflict(Problem(AccountCode.WRONG_STATE, detail, "`jg status --tasks` lists them.", "task"))


def record_connection(job: Job, to: str, address: str) -> None:
    record_event(EventKind.JOB_CONNECTED, subject=job, owner_id=job.owner_id, actor=job.owner, to=to, address=address)
