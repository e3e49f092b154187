"""Editing a small text file, or writing a new one."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.models import User
from core.errors import Conflict, Problem, Refusal
from gateway.portal.forms.base import Form, Paragraphs, posted, text
from gateway.portal.views.base import form_page, page
from gateway.portal.views.files.location import Location
from jobs.codes import FileCode
from jobs.files.text import TextFile, read_text, write_text
from jobs.files.upload import NO_FILE

MAX_EDIT_BYTES = 256 << 10


class TextForm(Form):
    text = Paragraphs(label="Text", rows=22, code=True, required=False)
    version = forms.CharField(widget=forms.HiddenInput, required=False)
    has_crlf = forms.BooleanField(widget=forms.HiddenInput, required=False)

    def clean_text(self) -> str:
        typed: str = self.cleaned_data["text"]
        if len(typed.encode()) > MAX_EDIT_BYTES:
            raise ValidationError(f"The text is over {MAX_EDIT_BYTES >> 10} KiB. Upload it as a file.")
        return typed

    def save_to(self, file: Location) -> None:
        typed = self.cleaned_data["text"]
        content = typed.replace("\n", "\r\n") if self.cleaned_data["has_crlf"] else typed
        version = self.cleaned_data["version"]
        write_text(account=file.account, user=file.user, path=file.path, text=content, replaces=version)


class NewTextForm(TextForm):
    name = text("Name", "e.g. train.py")


@page("GET", "POST")
def new_file(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    here = Location.of(request, user, pk)
    form = NewTextForm(posted(request))
    if form.is_valid():
        with form.showing_refusals():
            form.save_to(file := here.below(form.cleaned_data["name"], "name"))
            messages.success(request, f"{file.name} is saved.")
            return redirect(file.url)
    return form_page(request, "files/edit", form, here=here, title="A new file")


@page("GET", "POST")
def edit_file(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    here = Location.of(request, user, pk)
    if request.method != "POST":
        file = _editable(here)
        initial = {"text": file.text, "version": file.entry.version, "has_crlf": file.line_end == "\r\n"}
        return form_page(request, "files/edit", TextForm(initial=initial), here=here, title=f"Edit {here.name}")
    form = TextForm(request.POST)
    newer = None
    if form.is_valid():
        try:
            form.save_to(here)
            messages.success(request, f"{here.name} is saved.")
            return redirect(here.url)
        except Refusal as refusal:
            form.show(refusal.problems)
            if refusal.problems[0].code in (FileCode.FILE_CHANGED, FileCode.FILE_EXISTS):
                newer = _offer_to_replace(here, form)
    return form_page(request, "files/edit", form, here=here, title=f"Edit {here.name}", newer=newer)


def _editable(here: Location) -> TextFile:
    file = read_text(here.workspace, here.path, MAX_EDIT_BYTES)
    if file.text is None or not file.is_whole or not file.line_end:
        detail = f"Only UTF-8 text of up to {MAX_EDIT_BYTES >> 10} KiB, with one kind of line end, can be edited here."
        raise Conflict(Problem(FileCode.WRONG_FILE_KIND, detail, "Download it, and upload the changed file."))
    return file


def _offer_to_replace(here: Location, form: TextForm) -> TextFile | None:
    """Return the newer file, to be shown beside the form. Saving again then replaces that version, and no later one."""
    try:
        newer = _editable(here)
    except Refusal as refusal:
        if refusal.problems[0].code == FileCode.FILE_NOT_FOUND:
            form.update_hidden("version", NO_FILE)
        return None
    form.update_hidden("version", newer.entry.version)
    return newer
