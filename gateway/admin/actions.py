"""What an administrator can do to a row, and the forms that go with it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django import forms

from accounts.models import Account, User
from accounts.schemas import Note
from core.errors import Problem
from core.validation import validate


class ActionForm(forms.Form):
    """`row` is None for several rows at once."""

    template_name_div = "admin/jobgate/fields.html"

    def __init__(self, data: Any, row: Any, **options: Any) -> None:
        super().__init__(data, label_suffix="", **options)
        self.fit_to(row)

    def fit_to(self, row: Any) -> None:
        """Add, drop or fill in fields."""

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if value not in ("", None)}

    def show(self, problems: Sequence[Problem]) -> None:
        for problem in problems:
            if problem.field in self.fields:
                self.add_error(problem.field, f"{problem.detail} {problem.fix}")
            else:
                self.add_error(None, str(problem))


def note_field(label: str = "Note", *, required: bool = False) -> forms.CharField:
    return forms.CharField(label=label, required=required, widget=forms.Textarea({"rows": 2}))


class NoteForm(ActionForm):
    note = note_field()

    @property
    def text(self) -> str:
        return validate(Note, {"note": self.cleaned_data["note"]}).note


class WithStudents(ActionForm):
    """The part of an account's form that says whether the action reaches a course's students."""

    def offer_students(self, row: Account | None) -> None:
        if row is None or row.is_teachers:
            label = f"Also for its {row.enrolled.count()} students" if row else "For a course, also for its students"
            self.fields["with_students"] = forms.BooleanField(label=label, required=False)

    @property
    def reaches_students(self) -> bool:
        return bool(self.cleaned_data.get("with_students"))


class ReasonForm(NoteForm):
    note = note_field("Reason", required=True)


def confirmation(words: str) -> type[ActionForm]:
    return type("Confirmation", (ActionForm,), {"confirmed": forms.BooleanField(label=words)})


@dataclass(frozen=True)
class Action:
    name: str
    label: str
    done: str
    run: Callable[[Any, User, Any], object]  # with the row, the administrator and the valid form
    offered: Callable[[Any], object] = lambda row: True  # it only keeps the page short: the service decides
    form: type[ActionForm] = ActionForm
    help: str = ""
    is_main: bool = False
    check: Callable[[Any, Any], object] = lambda row, form: None  # asks the cluster, before the row is locked
    all_at_once: bool = False  # `run` gets the list of rows
    in_bulk: bool = True
    overwrites: bool = False  # its form shows the row's values, and is refused if someone has changed the row since
