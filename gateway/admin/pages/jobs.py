import shlex
from typing import Any
from uuid import UUID

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from accounts.models import Account, User
from core.units import format_duration, format_size
from gateway.admin.actions import Action, NoteForm, ReasonForm
from gateway.admin.base import BaseAdmin, address_filter
from gateway.admin.markup import code
from jobs.control import actions
from jobs.control.approvals import approve_job, reject_job
from jobs.control.lost_jobs import settle_lost
from jobs.dispatch.payload import JobFiles, job_files
from jobs.models import ExternalJob, Job
from jobs.states import Reason, State
from sites.job_folder.attempts import wrapper_file


def _files(job: Job) -> JobFiles:
    return job_files(job.site, job, job.payload, job.owner.email)


def _settle_as(outcome: State) -> Action:
    return Action(
        f"settle_as_{outcome}",
        f"Settle as {outcome}",
        "Settled",
        lambda row, admin, form: settle_lost(job=row, admin=admin, outcome=outcome),
        offered=lambda row: row.state == State.LOST,
        help="For a lost job, whose outcome you have found out.",
    )


@admin.register(Job)
class JobAdmin(BaseAdmin):
    list_display = ["name", "owner", "site", "state", "why", "size_asked", "scheduler_job_id", "created_at"]
    list_filter = ["state", "site"]
    search_fields = ["name"]
    search_help_text = "A job's or an account's id, the scheduler's id or name, a mail address, or part of a name."
    ordering = ["-created_at"]
    row_actions = [
        Action(
            "approve",
            "Approve",
            "Approved",
            lambda row, admin, form: approve_job(job=row, admin=admin, note=form.text),
            offered=lambda row: row.state == State.AWAITING_APPROVAL,
            form=NoteForm,
            is_main=True,
        ),
        Action(
            "reject",
            "Reject",
            "Rejected",
            lambda row, admin, form: reject_job(job=row, admin=admin, note=form.text),
            offered=lambda row: row.state == State.AWAITING_APPROVAL,
            form=ReasonForm,
        ),
        Action(
            "hold",
            "Hold",
            "Hold requested",
            lambda row, admin, form: actions.set_hold(job=row, actor=admin, on_hold=True, note=form.text),
            form=NoteForm,
            offered=lambda row: (
                not row.is_final and (row.tasks or row.state != State.RUNNING) and not row.held_by_admin
            ),
            help="Only an administrator can then release it.",
        ),
        Action(
            "release",
            "Release",
            "Release requested",
            lambda row, admin, form: actions.set_hold(job=row, actor=admin, on_hold=False),
            offered=lambda row: not row.is_final and (row.on_hold or row.state == State.HELD),
        ),
        Action(
            "cancel",
            "Cancel",
            "Cancellation requested",
            lambda row, admin, form: actions.cancel(job=row, actor=admin, note=form.text),
            form=ReasonForm,
            help="The owner gets the reason by mail.",
            offered=lambda row: not row.is_final,
        ),
        _settle_as(State.COMPLETED),
        _settle_as(State.FAILED),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Job]:
        return super().get_queryset(request).select_related("owner", "site", "account")

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        """Search jobs. Each kind of term is looked for in one place only, where an index can help."""
        term = search_term.strip()
        try:
            key = UUID(term.removeprefix("jg-"))
            wanted = Q(account=key) if Account.objects.filter(pk=key).exists() else Q(pk=key)
        except ValueError:
            wanted = Q(name__icontains=term)
            if Job.objects.filter(scheduler_job_id=term).exists():
                wanted |= Q(scheduler_job_id=term)
            elif "@" in term:
                wanted = Q(owner__in=list(User.objects.filter(address_filter("email", term))))
        return queryset.filter(wanted) if term else queryset, False

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        state = ["state", "detail", "exit_code", "created_at", "started_at", "ended_at"]
        if not obj.is_final:
            state.insert(2, "login_error")
        sent = ["script", "command", "wrapper", "settings"] if hasattr(obj, "payload") else []  # unless it is erased
        return [
            ("The job", {"fields": ["id", "sender", "account", "size_asked", "site", "scheduler_job_id", "where"]}),
            ("Its state", {"fields": state}),
            ("The log", {"fields": ["history"], "classes": ["broad"]}),
            ("What the cluster gets", {"fields": sent, "classes": ["broad"]}),
        ]

    def describe(self, job: Job) -> str:
        return f"{job.name}, of {job.owner}: {self.size_asked(job)} ({job.get_state_display().lower()})"

    def why(self, job: Job) -> str:
        return Reason(job.reason).meaning if job.reason else ""

    def sender(self, job: Job) -> str:
        return job.owner.email

    @admin.display(description="asks for")
    def size_asked(self, job: Job) -> str:
        memory = job.placement["memory_mib"]
        walltime = format_duration(job.placement["walltime_seconds"])
        parts = [
            f"{job.placement['gpus']} GPU",
            f"{job.placement['cpus']} CPU",
            memory and format_size(memory),
            walltime,
        ]
        return ", ".join(filter(None, [*parts, job.tasks and f"{len(job.tasks)} tasks"]))

    def login_error(self, job: Job) -> str:
        """Return the hosts and files that `detail` leaves out, if the job's login is failing."""
        link = job.site.login_statuses.filter(user=job.account.unix_user, failures__gt=0).first()
        return link.error if link else "-"

    def where(self, job: Job) -> str:
        return format_html('{}:{} <a href="/jobs/{}">Its output</a>', job.account.unix_user, job.folder, job.pk)

    def script(self, job: Job) -> str:
        return code(_files(job).script)

    def command(self, job: Job) -> str:
        return code(shlex.join([*_files(job).command, f"{job.folder}/attempt-{job.attempt}/wrapper"]))

    def wrapper(self, job: Job) -> str:
        return code(wrapper_file(job.site.scheduler, job.folder, job.payload.launch.own_ids))

    @admin.display(description="its settings")
    def settings(self, job: Job) -> str:
        return code(_files(job).launch)


@admin.register(ExternalJob)
class ExternalJobAdmin(BaseAdmin):
    site_field = "account__site"
    list_display = fields = ("scheduler_job_id", "account", "seen_at")
    ordering = ["-seen_at"]
