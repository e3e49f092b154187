"""Small pieces of the admin's pages. Each escapes what it is given."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import Model
from django.urls import reverse
from django.utils.html import format_html, format_html_join

from core.units import parse_size, readable_size

CLASS_PARTS = {
    "name": "Class",
    "gpus": "GPUs",
    "gpu_memory": "GPU memory",
    "memory": "Memory",
    "disk": "Disk",
    "gpu_model": "GPU model",
}


def page_of(row: Model) -> str:
    return reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[row.pk])


def link(row: Model, text: object = None) -> str:
    return format_html('<a href="{}">{}</a>', page_of(row), text or row)


def highlighted(text: str) -> str:
    return format_html('<strong class="highlighted">{}</strong>', text)


def code(text: str) -> str:
    return format_html("<pre>{}</pre>", text)


def table(head: Iterable[str], lines: Sequence[Iterable[object]]) -> str:
    if not lines:
        return "None"
    titles = format_html_join("", '<th scope="col">{}</th>', ([title] for title in head))
    cells = (format_html_join("", "<td>{}</td>", ([value] for value in line)) for line in lines)
    body = format_html_join("", "<tr>{}</tr>", ([line] for line in cells))
    return format_html("<table><thead><tr>{}</tr></thead><tbody>{}</tbody></table>", titles, body)


def _class_part(job_class: dict[str, Any], key: str) -> object:
    if (value := job_class.get(key)) is None:
        return "-"
    return readable_size(parse_size(value)) if key in ("gpu_memory", "memory", "disk") else value


def classes_table(classes: list[dict[str, Any]]) -> str:
    return table(CLASS_PARTS.values(), [[_class_part(each, key) for key in CLASS_PARTS] for each in classes])
