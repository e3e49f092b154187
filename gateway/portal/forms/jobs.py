"""The job form. It has a field for each part of a job request that a message may name."""

import re
import shlex
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from core.validation import quote_value, validate
from gateway.portal.forms.base import Form, Paragraphs, text
from jobs.schemas import JobChanges
from sites.specs.job import JobSpec, Resources

USUAL_RESOURCES = ("gpus", "gpu_memory", "cpus", "memory", "walltime")
MORE = ("args", "env", "labels", "only_tasks", "depends_on", "after")


class Words(forms.CharField):
    """A list, typed with spaces or commas."""

    def to_python(self, value: Any) -> Any:
        return (super().to_python(value) or "").replace(",", " ").split()

    def prepare_value(self, value: Any) -> Any:
        return " ".join(map(str, value)) if isinstance(value, list) else value


class Arguments(Paragraphs):
    def to_python(self, value: Any) -> Any:
        try:
            return shlex.split(super().to_python(value))
        except ValueError as error:
            raise ValidationError(f"{error}. Quote arguments as in a shell.") from None

    def prepare_value(self, value: Any) -> Any:
        return shlex.join(value) if isinstance(value, list) else value


class Pairs(Paragraphs):
    """A line NAME=VALUE for each entry."""

    def to_python(self, value: Any) -> Any:
        pairs = {}
        for line in filter(str.strip, super().to_python(value).split("\n")):
            name, equals, rest = line.partition("=")
            if not equals:
                raise ValidationError(f"{quote_value(line)} has no =. Write each line as NAME=VALUE.")
            pairs[name.strip()] = rest.strip()
        return pairs

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(f"{name}={each}" for name, each in value.items()) if isinstance(value, dict) else value


class JobForm(Form):
    name = text("Name", required=False)
    script = Paragraphs(rows=12, code=True, help_text="Its own #SBATCH or #$ lines are read and checked too.")
    script_name = forms.CharField(widget=forms.HiddenInput, required=False)
    gpus = forms.IntegerField(label="GPUs", required=False)
    gpu_memory = text("GPU memory", "e.g. 16G", required=False)
    cpus = forms.IntegerField(label="CPUs", required=False)
    memory = text("Main memory", "e.g. 32G", required=False)
    walltime = text("Time limit", "e.g. 2h", required=False)
    gpu_model = text("GPU model", required=False)
    gpu_vendor = text("GPU vendor", required=False)
    compute_capability = text("Compute capability", required=False)
    queue = text("Queue", required=False)
    nodes = forms.IntegerField(required=False)
    tasks = forms.IntegerField(required=False)
    disk = text("Disk", required=False)
    modules = Words(required=False, widget=forms.TextInput({"placeholder": "e.g. cuda"}))
    workdir = text("Folder in the workspace", required=False)
    array = text("Array of tasks", "e.g. 1-10", required=False)
    only_tasks = Words(label="Only these tasks of the array", required=False)
    args = Arguments(label="Arguments", rows=1, required=False)
    env = Pairs(label="Environment variables", rows=2, required=False, help_text="NAME=VALUE on each line.")
    labels = Pairs(rows=2, required=False, help_text="NAME=VALUE on each line, to find jobs by.")
    depends_on = Words(label="Ids of jobs that must complete first", required=False)
    after = Words(label="Ids of jobs that must have ended first", required=False)
    setup = forms.BooleanField(
        label="Setup job", required=False, help_text="No GPU, to install packages or download data."
    )
    driver = forms.BooleanField(
        label="Driver", required=False, help_text="No GPU, and may run for days, for a workflow engine."
    )
    hold = forms.BooleanField(label="Hold it until I release it", required=False)
    notify = forms.BooleanField(label="Mail me when it ends", required=False)
    template = text("Name of the template", required=False)

    @property
    def resources(self) -> list[forms.BoundField]:
        return [self[name] for name in USUAL_RESOURCES]

    @property
    def more_resources(self) -> list[forms.BoundField]:
        return [self[name] for name in Resources.model_fields if name not in USUAL_RESOURCES]

    @property
    def more(self) -> list[forms.BoundField]:
        return [self[name] for name in MORE]

    @property
    def shows_more(self) -> bool:
        return any(
            field.value() or field.errors or self.warnings[field.name] for field in self.more + self.more_resources
        )

    def spec(self) -> JobSpec:
        return validate(JobSpec, self._request())

    def changes(self, earlier: dict[str, Any]) -> JobChanges:
        """Return what differs from an earlier request. Its secrets, which the form cannot show, stay."""
        shown = initial_values(earlier)
        request = self._request()
        changes = {name: request.get(name) for name in self.fields.keys() & JobSpec.model_fields.keys()}
        changes["resources"] = dict.fromkeys(earlier.get("resources", {})) | request["resources"]
        for name in ("env", "labels"):
            changes[name] = dict.fromkeys(shown[name]) | request.get(name, {})
        if self.given["notify"] == shown["notify"]:
            del changes["notify"]  # it may have named other occasions
        return validate(JobChanges, changes)

    def _request(self) -> dict[str, Any]:
        given = self.given
        request = {name: value for name, value in given.items() if name in JobSpec.model_fields and value != []}
        request["resources"] = {name: given[name] for name in Resources.model_fields if name in given}
        request["notify"] = ["end"] if given["notify"] else []
        if "only_tasks" in request:
            request["only_tasks"] = [
                int(each) if re.fullmatch("[0-9]{1,9}", each) else each for each in given["only_tasks"]
            ]
        return request


def initial_values(request: dict[str, Any]) -> dict[str, Any]:
    """Return the form's values for a job request. Variables that do not fit a line are left out."""
    values: dict[str, Any] = request | request.get("resources", {}) | {"notify": bool(request.get("notify"))}
    for name in ("env", "labels"):
        pairs = request.get(name, {}).items()
        values[name] = {
            key: text for key, text in pairs if text == text.strip() and len(text.splitlines()) <= 1 and "=" not in key
        }
    return values
