from datetime import datetime
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html_join

from accounts.grants import lifecycle
from accounts.grants.differences import figures_of
from accounts.grants.grants import change_grant, check_grant_change
from accounts.grants.handovers import ask_successor
from accounts.grants.members import add_member, remove_member
from accounts.models import Account, Handover, User
from accounts.provisioning.disk_usage import why_too_full
from accounts.provisioning.unix_users import OwnUnixUser, use_personal_unix_user
from accounts.schemas import NewMember, Note
from core.local_time import local_time
from core.units import format_size
from core.validation import validate
from gateway.admin.account_import import AccountImport
from gateway.admin.actions import Action, ActionForm, NoteForm, WithStudents, note_field
from gateway.admin.grant_forms import GrantForm
from gateway.admin.markup import classes_table, highlighted, link, table
from jobs.usage.account_totals import with_usage

State = Account.State


class UnixUserForm(ActionForm):
    unix_user = forms.CharField(label="Unix account")


class MemberForm(ActionForm):
    email = forms.CharField(label="Mail address")


class SuccessorForm(NoteForm):
    field_order = ["email"]
    email = forms.CharField(label="The successor's mail address")


class AccountNoteForm(NoteForm, WithStudents):
    def fit_to(self, row: Account | None) -> None:
        self.offer_students(row)

    @property
    def decision(self) -> dict[str, Any]:
        return {"note": self.text, "with_students": self.reaches_students}


class AccountReasonForm(AccountNoteForm):
    note = note_field("Reason", required=True)


def _change_grant(account: Account, admin: User, form: GrantForm) -> None:
    months = form.cleaned_data["duration_months"] or 0
    note = validate(Note, {"note": form.cleaned_data["note"]}).note
    terms = form.new_terms()
    change_grant(
        account=account,
        admin=admin,
        terms=terms,
        months=months,
        note=note,
        with_students=form.reaches_students,
        is_checked=True,
    )


def _use_personal_unix_user(account: Account, admin: User, form: ActionForm) -> None:
    use_personal_unix_user(account=account, admin=admin, unix_user=validate(OwnUnixUser, form.given()).unix_user)


def _add_member(account: Account, admin: User, form: ActionForm) -> None:
    add_member(account=account, actor=admin, email=validate(NewMember, form.given()).email)


def _remove_member(account: Account, admin: User, form: ActionForm) -> None:
    remove_member(account=account, actor=admin, email=validate(NewMember, form.given()).email)


def _handover(role: str, consequence: str) -> Action:
    def ask(accounts: list[Account], admin: User, form: SuccessorForm) -> None:
        email = validate(NewMember, {"email": form.cleaned_data["email"]}).email
        ask_successor(accounts=accounts, role=role, email=email, admin=admin, note=form.text)

    return Action(
        f"change_{role}",
        f"Change the {role}",
        "Asked by mail",
        ask,
        offered=lambda row: row.standing != State.CLOSED and not row.course_id,
        form=SuccessorForm,
        help=f"The new {role} gets one mail, and nothing changes until they agree. {consequence}",
        all_at_once=True,
    )


@admin.register(Account)
class AccountAdmin(AccountImport):
    list_display = ["project", "owner", "site", "state", "unix_user", "expires_at", "detail"]
    list_filter = ["state", "site"]
    search_fields = ["project", "owner__email", "unix_user", "tutor_email"]
    ordering = ["-created_at"]
    fieldsets = [
        ("The account", {"fields": ["id", "state", "detail", "site", "request", "created_at", "expires_at"]}),
        ("The people", {"fields": ["person", "tutor_email", "members", "successors"]}),
        ("The grant", {"fields": ["job_classes", "further_terms", "use", "disk"]}),
        (
            "On the cluster",
            {"fields": ["unix_user", "is_personal", "folder", "scheduler_limits", "course_folder", "still_to_do"]},
        ),
        ("The log", {"fields": ["service_accounts", "history"], "classes": ["broad"]}),
    ]
    row_actions = [
        Action(
            "change_grant",
            "Change the grant",
            "Changed",
            _change_grant,
            offered=lambda row: row.standing != State.CLOSED,
            form=GrantForm,
            help="It holds for new jobs. An emptied field lifts its limit. The owner gets the figures by mail.",
            in_bulk=False,
            overwrites=True,
            check=lambda row, form: check_grant_change(row, form.new_terms()),
        ),
        Action(
            "suspend",
            "Suspend",
            "Suspended",
            lambda row, admin, form: lifecycle.suspend(account=row, admin=admin, **form.decision),
            offered=lambda row: row.state in (State.PROVISIONING, State.ACTIVE),
            form=AccountReasonForm,
            help="New jobs are refused, and those in the gateway wait. Jobs on the cluster go on.",
        ),
        Action(
            "resume",
            "Resume",
            "Resumed",
            lambda row, admin, form: lifecycle.resume(account=row, admin=admin, **form.decision),
            offered=lambda row: row.state == State.SUSPENDED,
            form=AccountNoteForm,
            is_main=True,
        ),
        Action(
            "add_member",
            "Add a member",
            "Member added",
            _add_member,
            offered=lambda row: not lifecycle.why_unusable(row),
            form=MemberForm,
            in_bulk=False,
        ),
        Action(
            "remove_member",
            "Remove a member",
            "Member removed",
            _remove_member,
            offered=lambda row: row.memberships.exists(),
            form=MemberForm,
            in_bulk=False,
        ),
        Action(
            "personal_user",
            "Use the owner's Unix account",
            "Unix account set",
            _use_personal_unix_user,
            offered=lambda row: row.state in (State.PROVISIONING, State.ACTIVE) and not row.jobs.exists(),
            form=UnixUserForm,
            help="Jobs then run as that account, which must take the gateway's key. A new workspace is made there.",
            in_bulk=False,
        ),
        _handover(Handover.Role.TUTOR, "By asking, you vouch that this person is an employee."),
        _handover(Handover.Role.OWNER, "The present owner then loses access to the account and its files."),
        Action(
            "close",
            "Close for good",
            "Closed",
            lambda row, admin, form: lifecycle.close(account=row, admin=admin, **form.decision),
            offered=lambda row: row.state != State.CLOSED,
            form=AccountReasonForm,
            help="Its files stay on the cluster, but can no longer be read through the gateway.",
        ),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Account]:
        return super().get_queryset(request).select_related("site", "owner")

    def describe(self, row: Account) -> str:
        course = f", a course of {row.enrolled.count()} students" if row.is_teachers else ""
        return f"{row.project}, of {row.owner} on {row.site} ({row.state}{course})"

    @admin.display(description="owner")
    def person(self, row: Account) -> str:
        return ", ".join(filter(None, [row.owner.email, row.owner.name, row.owner.institute]))

    def members(self, row: Account) -> str:
        return "\n".join(row.memberships.order_by("user").values_list("user__email", flat=True)) or "None"

    @admin.display(description="asked to take over")
    def successors(self, row: Account) -> str:
        pending = row.handovers.filter(state=Handover.State.PENDING)
        return format_html_join(", ", "{}", ([link(each)] for each in pending)) or "Nobody"

    def job_classes(self, row: Account) -> str:
        return classes_table(row.grant_json["job_classes"])

    def further_terms(self, row: Account) -> str:
        terms = figures_of(row.grant_json | {"job_classes": []})
        return "\n".join(f"{what}: {figure}" for what, figure in terms.items()) or "-"

    def use(self, row: Account) -> str:
        totals = with_usage(Account.objects.filter(pk=row.pk)).get()
        used = totals.used / 3600
        reserved = totals.reserved / 3600
        return f"Jobs: {totals.job_count}. {used:.1f} GPU hours are used, and unfinished jobs may use {reserved:.1f}."

    def disk(self, row: Account) -> str:
        if problem := why_too_full(row):
            return highlighted(problem.detail)
        if row.disk_used_mib is None or not row.disk_measured_at:
            return "Not measured yet."
        day = local_time(row.disk_measured_at).date()
        return f"{format_size(row.disk_used_mib)} of {format_size(row.disk_limit_mib)}, on {day}"

    @admin.display(description="course's folder")
    def course_folder(self, row: Account) -> str:
        if problem := (row.course or row).common_problem:
            return highlighted(problem)
        return row.common_folder or "-"

    def still_to_do(self, row: Account) -> str:
        lines = [[task.get_occasion_display(), task.failures, task.error] for task in row.sync_tasks.order_by("pk")]
        return table(["Tell the cluster", "Failures", "Error"], lines) if lines else "Nothing"

    def service_accounts(self, row: Account) -> str:
        def when(moment: datetime | None) -> str:
            return f"{local_time(moment):%F %R}" if moment else "now"

        lines = [[link(lease), when(lease.created_at), when(lease.released_at)] for lease in row.leases.order_by("pk")]
        return table(["Leased", "From", "Until"], lines)
