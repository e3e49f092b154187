"""Account requests: the queue, and all that a decision needs on one screen."""

from typing import Any

from django.contrib import admin
from django.db.models import Case, QuerySet, When
from django.http import HttpRequest
from django.utils.html import format_html, format_html_join
from django.utils.timesince import timesince

from accounts.grants.differences import present_against_asked
from accounts.models import Account, AccountRequest
from accounts.permissions import filter_administered
from accounts.requests import review
from accounts.schemas import Remark
from accounts.users.users import is_employee, is_member
from core.local_time import local_time
from gateway.admin.actions import Action, NoteForm, ReasonForm, note_field
from gateway.admin.base import BaseAdmin, actor
from gateway.admin.capacity import capacity
from gateway.admin.grant_forms import ApprovalForm
from gateway.admin.markup import classes_table, highlighted, link, table
from jobs.usage.account_totals import with_usage

State = AccountRequest.State


class QuestionForm(NoteForm):
    note = note_field("Question", required=True)


@admin.register(AccountRequest)
class AccountRequestAdmin(BaseAdmin):
    list_display = ["project", "kind", "applicant", "site", "state", "tutor_email", "has_waited"]
    list_filter = ["state", "kind", "site"]
    search_fields = ["project", "applicant__email", "tutor_email"]
    row_actions = [
        Action(
            "approve",
            "Approve",
            "Approved",
            lambda row, admin, form: review.approve_as_admin(request=row, admin=admin, approval=form.approval(row)),
            offered=lambda row: row.state == State.PENDING_ADMIN,
            form=ApprovalForm,
            help="What you leave as it is, is granted as asked.",
            is_main=True,
        ),
        Action(
            "ask_back",
            "Request more information",
            "Information requested",
            lambda row, admin, form: review.request_information(
                request=row, actor=admin, remark=Remark(note=form.text)
            ),
            offered=lambda row: row.state in (State.PENDING_TUTOR, State.PENDING_ADMIN),
            form=QuestionForm,
        ),
        Action(
            "reject",
            "Reject",
            "Rejected",
            lambda row, admin, form: review.reject(request=row, actor=admin, remark=Remark(note=form.text)),
            offered=lambda row: row.is_open,
            form=ReasonForm,
        ),
        Action(
            "record_consent",
            "Record the tutor's consent",
            "Recorded",
            lambda row, admin, form: review.record_tutors_consent(request=row, admin=admin),
            offered=lambda row: row.state == State.PENDING_TUTOR,
            help="For a tutor who has agreed in some other way. The log names you as the one who vouches for it.",
        ),
    ]

    def get_ordering(self, request: HttpRequest) -> list[Any]:
        """List first what waits for an administrator, oldest first, then what waits for others, then the rest."""
        turn = Case(When(state=State.PENDING_ADMIN, then=0), When(state__in=AccountRequest.OPEN, then=1), default=2)
        return [turn.asc(), Case(When(state__in=AccountRequest.OPEN, then="waiting_since")).asc(), "-waiting_since"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[AccountRequest]:
        return super().get_queryset(request).select_related("site", "applicant")

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        if row := super().get_object(request, object_id, from_field):
            row.viewer = actor(request)  # the applicant's history is of the viewer's sites only
        return row

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        asked = ["duration_months", "personal_data", "max_gpus_in_use", "gpu_hours", "terms_version"]
        parts = ["kind", "state", "site", *(name for name in ["account", "description", *asked] if getattr(obj, name))]
        is_compared = obj.is_open and obj.kind == AccountRequest.Kind.EXTENSION
        shown_if = {
            "changes": is_compared,
            "asks_for": obj.job_classes and not is_compared,
            "worth_noting": obj.warnings,
            "for_whom": obj.students or (is_compared and obj.account.is_teachers),
        }
        parts += [name for name, value in shown_if.items() if value]
        return [
            ("The request", {"fields": parts}),
            ("The people and the site", {"fields": ["who_asks", "tutor", "tutors_decision", "capacity"]}),
            ("The applicant so far", {"fields": ["their_accounts", "their_other_requests"], "classes": ["broad"]}),
            ("The log", {"fields": ["history"], "classes": ["broad"]}),
        ]

    def describe(self, row: AccountRequest) -> str:
        notes = [warning["detail"] for warning in row.warnings]
        if review.tutor_is_unconfirmed(row):
            notes.insert(0, f"Is the tutor, {row.tutor_email}, an employee?")
        if row.kind == AccountRequest.Kind.EXTENSION and row.account and row.account.is_teachers:
            notes.append(f"It reaches the course's {row.account.enrolled.count()} students too.")
        changes = self.changes(row) if row.is_open and present_against_asked(row) else ""
        return format_html("{} {} {}", row.summary, highlighted(" ".join(notes)) if notes else "", changes)

    def has_waited(self, row: AccountRequest) -> str:
        return timesince(row.waiting_since, depth=1) if row.is_open else ""

    def asks_for(self, row: AccountRequest) -> str:
        return classes_table(row.job_classes)

    @admin.display(description="present against asked")
    def changes(self, row: AccountRequest) -> str:
        lines = [[each.what, each.before, each.after] for each in present_against_asked(row)]
        return table(["What", "Present", "Asked"], lines)

    def worth_noting(self, row: AccountRequest) -> str:
        return format_html_join("", "<p>{}</p>", ([highlighted(warning["detail"])] for warning in row.warnings))

    def for_whom(self, row: AccountRequest) -> str:
        if row.account and row.kind == AccountRequest.Kind.EXTENSION:
            return f"The teacher and the course's {row.account.enrolled.count()} students"
        return f"{len(row.students)}: {', '.join(row.students)}"

    @admin.display(description="applicant")
    def who_asks(self, row: AccountRequest) -> str:
        person = row.applicant
        profile = row.site.profile
        member = "member of the university" if is_member(person, profile) else "not known as a member"
        return f"{person} ({'employee' if is_employee(person, profile) else member})"

    def tutor(self, row: AccountRequest) -> str:
        if review.tutor_is_unconfirmed(row):
            return format_html("{} {}", row.tutor_email, highlighted("Not known to be an employee. Please check."))
        return f"{row.tutor_email} (employee)" if row.tutor_email else "None is needed."

    @admin.display(description="tutor's decision")
    def tutors_decision(self, row: AccountRequest) -> str:
        if row.tutor_agreed_at:
            return f"Agreed on {local_time(row.tutor_agreed_at):%F}.\n{row.tutor_note}".strip()
        return "Has not agreed." if row.tutor_email else "-"

    @admin.display(description="applicant's accounts")
    def their_accounts(self, row: Any) -> str:
        accounts = filter_administered(Account.objects.filter(owner=row.applicant), row.viewer).select_related("site")
        lines = [
            [
                link(each),
                each.site,
                each.state,
                f"{local_time(each.expires_at):%F}",
                each.job_count,
                f"{each.used / 3600:.1f}",
            ]
            for each in with_usage(accounts).order_by("-created_at")[:20]
        ]
        return table(["Project", "Site", "State", "Ends", "Jobs", "GPU hours"], lines)

    @admin.display(description="other requests")
    def their_other_requests(self, row: Any) -> str:
        others = filter_administered(row.applicant.account_requests.exclude(pk=row.pk), row.viewer).order_by(
            "-created_at"
        )
        lines = [
            [link(each), f"{local_time(each.created_at):%F}", each.get_state_display(), each.note]
            for each in others[:20]
        ]
        return table(["Project", "Sent", "State", "Latest note"], lines)

    def capacity(self, row: AccountRequest) -> str:
        return capacity(row.site)
