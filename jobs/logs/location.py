"""Which file a job's log is, and where it may lead for each reader."""

from contextlib import suppress
from dataclasses import dataclass
from string import Formatter

from accounts.models import User
from accounts.permissions import uses_account
from core.codes import InputCode
from core.errors import Malformed, Problem
from jobs.files.folders import Folder
from jobs.models import Job, Payload
from sites.job_folder.launch import fill_pattern


@dataclass(frozen=True)
class LogFile:
    stream: str
    task: int | None
    reader: User

    @property
    def name(self) -> str:
        return f"{self.stream}{self._suffix}"

    @property
    def _suffix(self) -> str:
        return "" if self.task is None else f".{self.task}"

    def folder(self, job: Job) -> Folder:
        """Return the job's folder. On a personal Unix account, the log may lie wherever the script put it."""
        account = job.account
        return Folder(account, self.reader, job.pk, account.is_personal and uses_account(self.reader, account))

    def allowed_paths(self, job: Job) -> list[str]:
        """Return the only files, below the account's folder, that the log may be. An empty list allows any.

        A job can point its log at any file. Members may read those anyway. An administrator or a former member gets
        only a file that is named for this job, by what the gateway itself has on record.
        """
        if uses_account(self.reader, job.account):
            return []
        return [f"jobs/{job.pk}/{self.name}", *(f"workspace/{path}" for path in self._paths_in_workspace(job))]

    def _paths_in_workspace(self, job: Job) -> list[str]:
        """Return where the wrapper puts the stream, as far as those paths hold the job's id."""
        payload = Payload.objects.filter(job=job).first()
        pattern = payload and getattr(payload.launch, self.stream)
        if not (payload and pattern and job.scheduler_job_id):
            return []
        job_id = job.scheduler_job_id
        ids = {"array_id": job_id} if job.tasks else {"array_id": job_id, "job_id": job_id}
        with suppress(KeyError):  # a part that only the job knows, such as its node
            path = fill_pattern(pattern, ids | {"task_id": str(self.task or 0)})
            in_folder = f"{path}/{payload.launch.name.replace('/', '_')}.{self.stream[3]}{job_id}{self._suffix}"
            has_id = any(field in ids for _, field, _, _ in Formatter().parse(pattern))
            return [path, in_folder] if has_id else [in_folder]
        return []


def log_file(job: Job, stream: str, task: int | None, reader: User) -> LogFile:
    """Choose a job's log. Without a task, an array's first one is meant."""
    if task is not None and task not in job.tasks:
        fix = f"Give one of its tasks, such as {job.tasks[0]}." if job.tasks else "Leave `task` out."
        raise Malformed(Problem(InputCode.INVALID_VALUE, f"The job has no task {task}.", fix, "task"))
    if task is None and job.tasks:
        task = job.tasks[0]
    return LogFile("stdout" if job.joined_output else stream, task, reader)
