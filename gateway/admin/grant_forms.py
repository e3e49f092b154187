"""The forms for what is granted."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django import forms
from django.forms import BoundField

from accounts.models import Account, AccountRequest
from accounts.requests.review import tutor_is_unconfirmed
from accounts.schemas import MAX_MONTHS, Approval, Terms
from core.errors import Problem
from core.validation import validate
from gateway.admin.actions import ActionForm, WithStudents, note_field
from gateway.admin.markup import CLASS_PARTS

Kind = AccountRequest.Kind

RARE = ["max_running_jobs", "scheduler_account", "qos", "reservation", "restricted", "contributor", "unix_user"]


class TermsForm(ActionForm):
    template_name_div = "admin/jobgate/terms.html"
    class_titles = list(CLASS_PARTS.values())

    duration_months = forms.IntegerField(label="Months", required=False, min_value=0, max_value=MAX_MONTHS)
    max_gpus_in_use = forms.IntegerField(label="GPUs at once", required=False)
    gpu_hours = forms.IntegerField(label="GPU hours in all", required=False)
    max_running_jobs = forms.IntegerField(label="Jobs at once", required=False)
    scheduler_account = forms.CharField(required=False)
    qos = forms.CharField(label="QoS", required=False)
    reservation = forms.CharField(required=False)
    contributor = forms.BooleanField(label="Its group has bought nodes", required=False)

    class_count = 0

    def offer_classes(self, classes: list[dict[str, Any]]) -> None:
        self.class_count = len(classes)
        for number, job_class in enumerate(classes):
            for part, title in CLASS_PARTS.items():
                widget = forms.TextInput({"aria-label": f"{title} of class {number + 1}"})
                field = forms.CharField(required=False, initial=job_class.get(part), widget=widget)
                self.fields[f"job_classes.{number}.{part}"] = field

    def class_rows(self) -> list[list[BoundField]]:
        return [[self[f"job_classes.{number}.{part}"] for part in CLASS_PARTS] for number in range(self.class_count)]

    def usual(self) -> list[BoundField]:
        return [field for field in self if field.name not in RARE and "." not in field.name]

    def rare(self) -> list[BoundField]:
        return [field for field in self if field.name in RARE]

    def classes(self) -> dict[int, dict[str, Any]]:
        """Return the job classes by the number of their row. One without a name is dropped."""
        rows = [
            {field.name.rpartition(".")[2]: (field.data or "").strip() for field in row} for row in self.class_rows()
        ]
        return {n: {part: text for part, text in row.items() if text} for n, row in enumerate(rows) if row["name"]}

    def terms(self) -> dict[str, Any]:
        terms = {name: value for name, value in self.given().items() if "." not in name and name != "with_students"}
        return terms | ({"job_classes": list(self.classes().values())} if self.class_count else {})

    def show(self, problems: Sequence[Problem]) -> None:
        def in_its_row(problem: Problem) -> Problem:
            match (problem.field or "").split("."):
                case ["job_classes", place, part] if self.class_count:
                    return replace(problem, field=f"job_classes.{list(self.classes())[int(place)]}.{part}")
            return problem

        super().show([in_its_row(problem) for problem in problems])


class ApprovalForm(TermsForm):
    unix_user = forms.CharField(label="The applicant's own Unix account", required=False)
    confirm_tutor = forms.BooleanField(label="I know each marked tutor to be an employee", required=False)
    note = note_field("Note to the applicant")

    def fit_to(self, row: AccountRequest | None) -> None:
        self.is_bulk = row is None
        if row is None:
            self.fields["duration_months"].label = "Months at most"
            del self.fields["unix_user"]
            return
        self.initial = {name: getattr(row, name) for name in ("duration_months", "max_gpus_in_use", "gpu_hours")}
        self.offer_classes(row.job_classes)
        self.fields["confirm_tutor"].label = f"I know {row.tutor_email} to be an employee"
        if row.kind in (Kind.MEMBER, Kind.STUDENTS):
            self.fields = {name: self.fields[name] for name in ("confirm_tutor", "note")}
        elif row.kind != Kind.ACCOUNT:
            del self.fields["unix_user"]
        if not tutor_is_unconfirmed(row):
            del self.fields["confirm_tutor"]

    def approval(self, request: AccountRequest) -> Approval:
        terms = {name: value for name, value in self.terms().items() if value is not False}
        if self.is_bulk and "duration_months" in terms:
            terms["duration_months"] = min(terms["duration_months"], request.duration_months)
        return validate(Approval, terms)


class GrantForm(TermsForm, WithStudents):
    restricted = forms.CharField(label="Restricted GPU models, with commas", required=False)
    note = note_field("Note to the owner")

    def fit_to(self, row: Account | None) -> None:
        self.fields["duration_months"].label = "Further months"
        self.offer_students(row)
        if row:
            self.initial = row.grant_json | {"restricted": ", ".join(row.grant.restricted)}
            self.offer_classes([*row.grant_json["job_classes"], {}])

    def new_terms(self) -> Terms:
        """Return the terms as edited. A field that was emptied lifts its term."""
        terms = dict.fromkeys(Terms.model_fields) | self.terms()
        terms.pop("duration_months", None)
        terms.pop("note", None)
        return validate(Terms, terms | {"restricted": self.cleaned_data["restricted"].replace(",", " ").split()})
