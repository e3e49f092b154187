"""Forms carry what was typed to the API's own shapes and services, and their problems back to the fields."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest, QueryDict
from django.utils.text import Truncator

from accounts.models import Account
from core.errors import Forbidden, Problem, Refusal
from sites.directives.text import with_unix_lines
from sites.specs.job import Resources

_PHRASES = {
    "the request's `resources`": "the fields under “Resources”",
    "The request's own": "The form's own",
    "a walltime of": "a time limit of",
}


class Field(forms.BoundField):
    @property
    def template_name(self) -> str:
        return "portal/parts/field.html"

    @property
    def is_in_row(self) -> bool:
        """Return True if the field shares a row with others. Its errors then stand below the row, and must name it."""
        return self.name.startswith("job_classes-") or self.name in Resources.model_fields

    @property
    def warnings(self) -> list[str]:
        assert isinstance(self.form, Form)
        return self.form.warnings[self.name]


class Form(forms.Form):
    """The field `step` marks a post that is not the final one: a check, or a change of the form itself."""

    bound_field_class = Field

    def __init__(self, data: QueryDict | None = None, **options: Any) -> None:
        super().__init__(data, **options)
        self.step = self.data.get("step", "")
        self.warnings: defaultdict[str | None, list[str]] = defaultdict(list)

    def clean(self) -> None:
        for name, errors in list(self.errors.items()):
            if self.step and not self.was_sent and errors.as_data()[0].code == "required":
                del self.errors[name]  # they have not got there yet

    @property
    def is_sent(self) -> bool:
        return self.is_bound and not self.step

    @property
    def was_sent(self) -> bool:
        """Return True if this is a check on a page that shows why the form did not go through."""
        return "was_sent" in self.data

    @property
    def failed(self) -> bool:
        return self.is_sent and bool(self.errors)

    @property
    def given(self) -> dict[str, Any]:
        """Return the fields that are filled in and readable."""
        self.is_valid()
        return {name: value for name, value in self.cleaned_data.items() if value not in (None, "")}

    @property
    def general_warnings(self) -> list[str]:
        return self.warnings[None]

    def show(self, errors: Iterable[Problem], warnings: Iterable[Problem] = ()) -> None:
        for error in sorted(errors, key=_line_order):
            self.add_error(self.field_of(error), ValidationError(self._words(error)))
        for warning in sorted(warnings, key=_line_order):
            self.warnings[self.field_of(warning)].append(self._words(warning))

    def _words(self, problem: Problem) -> str:
        """Word a problem with the form's labels in place of the API's field names, and quote its line."""

        def label(name: re.Match[str]) -> str:
            return f"“{self[name[1]].label}”" if name[1] in self.fields else name[0]

        text = f"{problem.detail} {problem.fix}"
        for of_api, of_form in _PHRASES.items():
            text = text.replace(of_api, of_form)
        text = re.sub(r"`(\w+)`", label, text)
        if not problem.line:
            return text
        lines = with_unix_lines(self.data.get("script", "")).split("\n")
        quoted = "".join(lines[problem.line - 1 : problem.line]).strip()
        return f"Line {problem.line}, “{Truncator(quoted).chars(100)}”: {text}"

    def update_hidden(self, name: str, value: object) -> None:
        """Give a bound form's hidden field the value with which it is to be sent next."""
        self.data = {key: self.data[key] for key in self.data} | {name: value}

    @contextmanager
    def showing_refusals(self) -> Iterator[None]:
        try:
            yield
        except Forbidden:
            raise
        except Refusal as refusal:
            self.show(refusal.problems)

    def field_of(self, problem: Problem) -> str | None:
        """Find a problem's form field: `job_classes.0.gpus` is `job_classes-0-gpus`, `students.3` is `students`."""
        path = ["script"] if problem.line else (problem.field or "").removeprefix("resources.").split(".")
        names = ("-".join(path[:length]) for length in range(len(path), 0, -1))
        return next((name for name in names if name in self.fields and not self[name].is_hidden), None)


class Paragraphs(forms.CharField):
    """Browsers send a line break as CRLF, which would make an untouched text differ from the stored one."""

    def __init__(self, *, rows: int = 3, code: bool = False, **options: Any) -> None:
        looks = {"class": "code", "spellcheck": "false"} if code else {}
        super().__init__(widget=forms.Textarea({"rows": rows, **looks}), strip=not code, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


def text(label: str, example: str = "", **options: Any) -> forms.CharField:
    return forms.CharField(label=label, widget=forms.TextInput({"placeholder": example or False}), **options)


def address(label: str, **options: Any) -> forms.CharField:
    """Make a field for a mail address. The browser's own type would refuse `Name <address>`."""
    widget = forms.TextInput({"inputmode": "email", "autocapitalize": "none", "spellcheck": "false"})
    return forms.CharField(label=label, widget=widget, **options)


def account_choice(label: str, accounts: Iterable[Account], blank: str = "") -> forms.CharField:
    """Make a field for choosing an account. The service checks that the account is the person's."""
    choices = [(str(account.pk), f"{account.project} ({account.site})") for account in accounts]
    widget = forms.Select(choices=[("", blank), *choices] if blank else choices)
    return forms.CharField(label=label, widget=widget, required=not blank)


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def _line_order(problem: Problem) -> int:
    return problem.line or 0
