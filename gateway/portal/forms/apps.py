"""The form that starts an app."""

from django import forms

from core.validation import validate
from gateway.portal.forms.base import Form, text
from gateway.portal.forms.jobs import USUAL_RESOURCES, JobForm, Words
from jobs.interactive.apps import AppSpec
from sites.specs.job import Resources


class AppForm(Form):
    app = forms.CharField(widget=forms.RadioSelect)
    modules = Words(required=False, widget=forms.TextInput({"placeholder": "e.g. cuda"}))
    workdir = text("Folder in the workspace", required=False)
    setup = forms.BooleanField(
        label="Setup job", required=False, help_text="Small and without a GPU, even where a job needs one."
    )

    def __init__(self, *args: object, **options: object) -> None:
        super().__init__(*args, **options)  # type: ignore[arg-type]
        self.fields |= {name: field for name, field in JobForm().fields.items() if name in Resources.model_fields}

    @property
    def resources(self) -> list[forms.BoundField]:
        return [self[name] for name in USUAL_RESOURCES]

    @property
    def more_resources(self) -> list[forms.BoundField]:
        return [self[name] for name in Resources.model_fields if name not in USUAL_RESOURCES]

    @property
    def shows_more(self) -> bool:
        return any(field.value() or field.errors for field in self.more_resources)

    def spec(self) -> AppSpec:
        request = {name: value for name, value in self.given.items() if name in AppSpec.model_fields}
        resources = {name: value for name, value in self.given.items() if name in Resources.model_fields}
        return validate(AppSpec, request | {"resources": resources})
