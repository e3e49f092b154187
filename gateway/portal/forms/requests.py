"""The form of an account request: for a new account, for more, and for changing either."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from django import forms
from django.http import QueryDict
from pydantic import BaseModel

from accounts.models import AccountRequest, User
from accounts.requests.rules import check_request_rules
from accounts.schemas import NewStudents
from accounts.users.users import is_employee
from core.errors import Malformed
from core.validation import validate
from gateway.portal.forms.base import Form, Paragraphs, address, text
from sites.models import Site
from sites.specs.grant import JobClass

Shape = TypeVar("Shape", bound=BaseModel)

MAX_CLASSES = 20
PARTS = tuple(JobClass.model_fields)
# In place of what is missing or unreadable, so that the site's rules can already judge the rest.
STAND_INS: dict[str, Any] = {"project": "?", "duration_months": 1}
CLASS_STAND_INS = {"gpus": 1, "memory": "1M", "disk": "1M"}


class StudentsForm(Form):
    """The part of a form that takes a pasted list. Nothing is sent before the person has seen what was read from it."""

    @property
    def students_read(self) -> list[str]:
        with suppress(Malformed):
            return validate(NewStudents, {"students": self["students"].value() or ""}).students
        return []

    def require_students_shown(self) -> None:
        read = self.students_read if "students" in self.fields else []
        if read and read != self.data.get("students_shown", "").split():
            self.add_error("students", "Check the addresses that were read, below, and then send the form again.")


def students_field(*, required: bool) -> Paragraphs:
    help_text = "Paste them from a spreadsheet or a mail. Names and other columns may stay."
    return Paragraphs(label="Students' mail addresses", required=required, rows=5, help_text=help_text)


class RequestForm(StudentsForm):
    def __init__(self, data: QueryDict | None, *, site: Site, classes: Sequence[dict[str, Any]], **options: Any):
        super().__init__(data, **options)
        self.site = site
        rows = self._rows_after_step() if self.is_bound else list(classes)
        values = {_name(index, part): row.get(part) for index, row in enumerate(rows) for part in PARTS}
        if self.is_bound:
            self.data = {name: self.data[name] for name in self.data if not name.startswith("job_classes-")} | values
        self.initial = {**self.initial, **values}
        self.row_count = len(rows)
        models = [name for name, gpu in site.profile.gpus.items() if not gpu.retired]
        named = [row["gpu_model"] for row in rows if row.get("gpu_model")]
        for index in range(len(rows)):
            parts = _class_fields(list(dict.fromkeys(models + named)) if len(models) > 1 or named else [])
            self.fields |= {_name(index, part): field for part, field in parts.items()}
        if self.step == "add":
            self.fields[_name(len(rows) - 1, "name")].widget.attrs["autofocus"] = True

    def _rows_after_step(self) -> list[dict[str, Any]]:
        indexes = [index for index in range(MAX_CLASSES) if _name(index, "gpus") in self.data]
        kept = [index for index in indexes if self.step != f"remove-{index}"]
        rows: list[dict[str, Any]] = [{part: self.data.get(_name(index, part)) for part in PARTS} for index in kept]
        if not rows or (self.step == "add" and len(rows) < MAX_CLASSES):
            rows.append({"gpus": 1})
        return rows

    @property
    def rows(self) -> list[list[forms.BoundField]]:
        names = [[_name(index, part) for part in PARTS] for index in range(self.row_count)]
        return [[self[name] for name in row if name in self.fields] for row in names]

    @property
    def has_room(self) -> bool:
        return self.row_count < MAX_CLASSES

    def review(self, shape: type[Shape], draft: Callable[[Shape], AccountRequest]) -> Shape | None:
        """Show every problem at once. Return the request, if it was sent and has none."""
        if not self.is_bound:
            return None
        with self.showing_refusals():
            try:
                contents = validate(shape, self.contents())
            except Malformed as malformed:
                self.show(malformed.problems)  # which takes these fields out of `given`
                contents = validate(shape, self.contents())
            errors, warnings = check_request_rules(draft(contents))
            unread = set(self.errors) | (self.fields.keys() - self.given.keys() if self.step else set())
            self.show([error for error in errors if self.field_of(error) not in unread], warnings)
            if self.is_sent and not self.errors:
                self.require_students_shown()
            return contents if self.is_sent and not self.errors else None
        return None

    def contents(self) -> dict[str, Any]:
        given = self.given
        contents = {
            name: value for name, value in STAND_INS.items() if name in self.fields and self.fields[name].required
        }
        contents |= {name: value for name, value in given.items() if not name.startswith("job_classes-")}
        contents["job_classes"] = [
            CLASS_STAND_INS | {part: given[_name(index, part)] for part in PARTS if _name(index, part) in given}
            for index in range(self.row_count)
        ]
        return contents


class AccountForm(RequestForm):
    project = text("Project", help_text="A short title, such as that of your thesis.")
    description = Paragraphs(label="What will you compute?", required=False, rows=4)
    duration_months = forms.IntegerField(label="Months", initial=6)
    personal_data = forms.BooleanField(label="The project handles personal data", required=False)
    tutor_email = address(
        "Your tutor's mail address",
        help_text="An employee who supervises the project. They get one mail, and need no account.",
    )
    students = students_field(required=False)
    max_gpus_in_use = forms.IntegerField(
        label="GPUs at once, for each account", required=False, help_text="In a course, by default the largest class."
    )

    def __init__(self, data: QueryDict | None, *, applicant: User, **options: Any) -> None:
        super().__init__(data, **options)
        rules = self.site.profile.accounts
        self.fields["tutor_email"].required = rules.students_need_tutor
        if rules.max_months:
            self.fields["duration_months"].help_text = f"At most {rules.max_months}. You can ask for more later."
            self.fields["duration_months"].initial = min(6, rules.max_months)
        for name in ["tutor_email"] if is_employee(applicant, self.site.profile) else ["students", "max_gpus_in_use"]:
            del self.fields[name]


class Acceptance(forms.CheckboxInput):
    """Its value is the version of the terms beside it. A tick for another version does not count."""

    def __init__(self, version: str) -> None:
        super().__init__({"value": version}, check_test=lambda value: value == version)

    def format_value(self, value: Any) -> None:
        return None

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        return data.get(name)


class NewAccountForm(AccountForm):
    def __init__(self, data: QueryDict | None, *, sites: Sequence[Site], **options: Any) -> None:
        super().__init__(data, **{"classes": [{"gpus": 1}], **options})
        if not options["applicant"].name:
            self.fields["applicant_name"] = text("Your name", required=False)
        if not options["applicant"].institute:
            help_text = "For reports. Write it as your university does."
            self.fields["institute"] = text("Your institute", required=False, help_text=help_text)
        choices = [(site.name, site.profile.title or site.name) for site in sites]
        self.fields["site"] = forms.ChoiceField(label="Cluster", choices=choices, initial=self.site.name)
        if len(sites) == 1:
            self.fields["site"].widget = forms.HiddenInput()
        self.fields["terms_version"] = forms.CharField(
            label="I accept these terms of use",
            widget=Acceptance(self.site.profile.accounts.version_of_terms),
            error_messages={"required": "An account needs your acceptance of the terms."},
        )

    def contents(self) -> dict[str, Any]:
        return {"site": self.site.name} | super().contents()


class ExtensionForm(RequestForm):
    description = Paragraphs(label="Why do you need more?", required=False)
    duration_months = forms.IntegerField(label="Further months", required=False)
    max_gpus_in_use = forms.IntegerField(label="New cap on GPUs at once", required=False)
    gpu_hours = forms.IntegerField(label="New budget of GPU hours", required=False)


def _name(index: int, part: str) -> str:
    return f"job_classes-{index}-{part}"


def _class_fields(models: list[str]) -> dict[str, forms.Field]:
    fields: dict[str, forms.Field] = {
        "name": text("Name", "e.g. training", required=False),
        "gpus": forms.IntegerField(label="GPUs"),
        "gpu_memory": text("GPU memory", "e.g. 16G", required=False),
        "memory": text("Main memory", "e.g. 32G"),
        "disk": text("Disk", "e.g. 100G"),
    }
    if models:
        widget = forms.Select(choices=[("", "Any"), *((model, model) for model in models)])
        fields["gpu_model"] = forms.CharField(label="GPU model", required=False, widget=widget)
    return fields
