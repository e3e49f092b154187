"""Finding the jobs that an account's jobs submit: by the stand-in's records, and by what else the queue lists.

After a poll or a hint, one round trip as the account's Unix user reads its folder `children/`. The scheduler is asked
only about jobs that are new.
"""

import logging
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.models import Account, awaits_restore_check
from core.prepared_queries import current_time
from core.tasks import enqueue
from jobs.children.adoption import ID_LIFETIME, Child, adopt, recent_jobs
from jobs.children.checking import CallChecker, CheckedCall
from jobs.children.limits import admit_children
from jobs.models import ChildSearch, Job
from jobs.tracking.external_jobs import report_external_jobs
from jobs.usage.gpu_hours import why_over_budget
from sites import connections
from sites.codes import RuleCode
from sites.directives.paths import below_workspace
from sites.job_folder import children as spool_files
from sites.job_folder.children import Question, Spool, Submitted
from sites.models import Site
from sites.schedulers.base import Call
from sites.schedulers.records import Description, UnreadableOutput
from sites.ssh.errors import SshError
from sites.ssh.framing import Answer

log = logging.getLogger(__name__)

CLOCK_TOLERANCE = timedelta(seconds=5)
RETRY = timedelta(seconds=30)
MOST_DESCRIBED = 500


def search_soon(account_ids: Collection[UUID], foreign_ids: Mapping[UUID, list[str]]) -> None:
    """Make searches due: for these accounts, and for those whose Unix user has jobs that the gateway does not know."""
    now = timezone.now()
    examined = ChildSearch.objects.filter(account__in=foreign_ids).values_list("account", "examined_ids")
    done = {account_id for account_id, ids in examined if set(foreign_ids[account_id]) <= set(ids)}
    rows = [
        ChildSearch(account_id=each, due_at=now, foreign_ids=foreign_ids.get(each, []))
        for each in sorted({*account_ids, *(foreign_ids.keys() - done)})
    ]
    ChildSearch.objects.bulk_create(
        rows, update_conflicts=True, update_fields=["due_at", "foreign_ids"], unique_fields=["account"]
    )


def search_now(accounts: Iterable[Account]) -> None:
    for account in accounts:
        ChildSearch.objects.update_or_create(account=account, defaults={"due_at": timezone.now()})
        enqueue("search_for_children", account.site_id, account.unix_user)


def due_searches() -> QuerySet[ChildSearch]:
    return ChildSearch.objects.filter(due_at__lte=current_time()).exclude(awaits_restore_check("account__"))


def search_for_children(site: Site, user: str) -> None:
    due = due_searches().filter(account__site=site, account__unix_user=user)
    for search in due.select_related("account__site"):
        row = ChildSearch.objects.filter(pk=search.pk)
        if not row.filter(due_at=search.due_at).update(due_at=(lease := timezone.now() + RETRY)):
            continue
        try:
            has_more = search.account.standing != Account.State.CLOSED and _Search(search).run()
        except (SshError, UnreadableOutput) as error:
            log.info("Cannot look for the jobs that %s has submitted: %s", user, error, extra={"site": site.name})
        else:
            row.filter(due_at=lease).update(due_at=timezone.now() if has_more else None)


class _Search:
    def __init__(self, search: ChildSearch) -> None:
        self.search = search
        self.account = search.account
        self.site = self.account.site
        self.checker = CallChecker(self.account)

    def run(self) -> bool:
        """Return True if there is more to read."""
        spool = spool_files.read_spool(self._ask(spool_files.read_command(self.account.folder)).text)
        is_whole = len(spool.questions) + len(spool.submitted) + len(spool.unreadable) < spool_files.MOST_FILES
        recorded = {record.id: record for record in spool.submitted}
        unknown = self._unknown_ids(recorded) if is_whole else []
        descriptions = self._describe([*recorded, *unknown])
        children = [self._recorded_child(record, descriptions.get(record.id)) for record in recorded.values()]
        strangers = []
        for description in filter(None, map(descriptions.get, unknown)):
            if parent := self._likely_parent(description):
                checked = self._check_description(description)
                children.append(
                    Child(description.id, parent.scheduler_job_id, description.submitted_at, checked, False)
                )
            elif self._is_since_lease(description.submitted_at):
                strangers.append(description.id)
        self._finish(spool, children, strangers)
        if unknown:
            examined = {*self.search.examined_ids, *unknown} & set(self.search.foreign_ids)
            ChildSearch.objects.filter(pk=self.search.pk).update(examined_ids=sorted(examined))
        admit_children(self.account)
        return not is_whole and bool(recorded)

    def _finish(self, spool: Spool, children: list[Child], strangers: list[str]) -> None:
        # A record names its submitter, which may be a job that a restore has made the gateway forget.
        latest = recent_jobs(self.account).last() if children else None
        adopted = latest and adopt(self.account, children, latest, has_limits=self.checker.has_limits)
        refused = {job.scheduler_job_id for job in adopted.refused} if adopted else set()
        got_past = [child.scheduler_job_id for child in children if not child.was_approved]
        report_external_jobs(self.account, strangers, cancelled=[each for each in got_past if each in refused])
        if children or spool.questions or spool.unreadable:
            answers = [self._answer(question) for question in spool.questions]
            done = [f"job-{record.id}" for record in spool.submitted]
            done += [file for file in spool.unreadable if file.removeprefix("job-") in self.search.examined_ids]
            write = spool_files.write_command(self.account.folder, answers, done, forget_approvals=bool(refused))
            links = "\n".join(adopted.link_code if adopted else []) or ":"
            self._ask(f"{write}\n(umask 077\n{links}\n) </dev/null &>/dev/null &")  # a large array has many links
        if children:
            enqueue("sweep")

    def _ask(self, command: str) -> Answer:
        return connections.run(self.site, self.account.unix_user, {"children": command})["children"]

    def _unknown_ids(self, recorded: Collection[str]) -> list[str]:
        new = set(self.search.foreign_ids) - set(self.search.examined_ids) - set(recorded)
        return sorted(new)[:MOST_DESCRIBED]

    def _describe(self, ids: list[str]) -> dict[str, Description]:
        """Ask the scheduler about those of the jobs that are no account's yet."""
        of_user = Job.objects.filter(account__unix_user=self.account.unix_user, site=self.site)
        lately = Q(ended_at=None) | Q(ended_at__gt=timezone.now() - ID_LIFETIME)
        known = of_user.filter(lately, scheduler_job_id__in=ids).values_list("scheduler_job_id", flat=True)
        if not (new := set(ids) - set(known)):
            return {}
        scheduler = self.site.scheduler
        answer = self._ask(scheduler.describe_command(self.account.unix_user, sorted(new)))
        return {each.id: each for each in scheduler.read_descriptions(answer, self.checker.grant) if each.id in new}

    def _answer(self, question: Question) -> str:
        checked = self.checker.check(Call(question.directives, question.words, self.account.workspace or ""))
        over_budget = why_over_budget(self.account, checked.verdict.gpu_seconds)
        if problems := [*checked.verdict.errors, *filter(None, [over_budget])]:
            return spool_files.refusal(question, problems)
        return spool_files.approval(question, self.checker.options_to_add(checked))

    def _recorded_child(self, record: Submitted, description: Description | None) -> Child:
        """Go by the record, unless the scheduler shows that the job has more than that says."""
        call = Call(record.directives, record.words, self.account.workspace or "", record.folder, record.script_path)
        checked = self.checker.check(call)
        if description and checked.verdict.ok:
            seen = self._check_description(description)
            if not record.was_approved or _asks_for_more(seen, checked):
                as_seen = replace(seen, submission=checked.submission)
                return Child(record.id, record.submitter_id, timezone.now(), as_seen, False)
        return Child(record.id, record.submitter_id, timezone.now(), checked, record.was_approved)

    def _check_description(self, description: Description) -> CheckedCall:
        return self.checker.check(Call("", description.words, self.account.workspace or "", description.folder))

    def _likely_parent(self, description: Description) -> Job | None:
        """Return a job that ran when this one was submitted, if possible in the same folder.

        A Unix user that is a person's, or shared, has other jobs too. There the folder must be the account's.
        """
        folder = below_workspace(description.folder, self.account.workspace)
        if folder is None and not self._is_pooled:
            return None
        moment = description.submitted_at
        overlaps = Q(ended_at=None) | Q(ended_at__gte=moment - CLOCK_TOLERANCE)
        ran = self.account.jobs.filter(overlaps, started_at__isnull=False, created_at__lte=moment + CLOCK_TOLERANCE)
        ran = ran.order_by("-started_at")
        return ran.filter(workdir=folder or "").first() or ran.first()

    @property
    def _is_pooled(self) -> bool:
        return not self.account.is_personal and self.account.unix_user in self.site.pool

    def _is_since_lease(self, moment: datetime) -> bool:
        leases = self.site.leases.filter(account=self.account, released_at=None)
        return self._is_pooled and leases.filter(created_at__lte=moment + timedelta(seconds=1)).exists()


def _asks_for_more(seen: CheckedCall, recorded: CheckedCall) -> bool:
    """Compare GPUs and time alone. The scheduler may round the rest up."""
    placement = recorded.verdict.placement
    assert placement
    if actual := seen.verdict.placement:
        return actual.gpus > placement.gpus or actual.walltime_seconds > placement.walltime_seconds
    return any(
        error.code is RuleCode.WALLTIME_TOO_LONG
        or (error.code is RuleCode.EXCEEDS_GRANT and "gpus" in str(error.field))
        for error in seen.verdict.errors
    )
