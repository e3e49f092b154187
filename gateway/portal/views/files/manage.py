"""Uploading without JavaScript, making folders, renaming and deleting."""

from urllib.parse import unquote_to_bytes
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.utils.text import Truncator

from accounts.models import User
from core.errors import Refusal
from core.validation import validate
from gateway.form_posts.resend import ask_first
from gateway.portal.forms.base import Form, posted, text
from gateway.portal.views.base import form_page, page
from gateway.portal.views.files.location import Location
from jobs.files import manage
from jobs.files.paths import from_bytes, readable
from jobs.files.upload import NO_FILE, Upload, receive


class FolderForm(Form):
    name = text("Name", "e.g. results")


class RenameForm(Form):
    target = text("New path", help_text="From the workspace's root. Another folder in it moves it there.")
    overwrite = forms.BooleanField(label="Replace a file of that name", required=False)


@page("POST")
def upload(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    here = Location.of(request, user, pk)
    replaces = None if "replace" in request.POST else NO_FILE
    count = 0
    for file in request.FILES.getlist("files"):
        size = file.size or 0
        try:
            whole = Upload(user, here.below(file.name or "").path, size, replaces=replaces)
            receive(account=here.account, upload=whole, start=0, end=size, read=file.read)
            count += 1
        except Refusal as refusal:
            messages.error(request, str(refusal))
    if count or not request.FILES:
        messages.info(request, f"{count} file{pluralize(count, ' is,s are')} uploaded." if count else "Choose a file.")
    return redirect(here.url)


@page("GET", "POST")
def new_folder(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    here = Location.of(request, user, pk)
    form = FolderForm(posted(request))
    if form.is_valid():
        with form.showing_refusals():
            folder = here.below(form.cleaned_data["name"], "name")
            manage.make_folder(account=here.account, user=user, path=folder.path)
            return redirect(folder.url)
    return form_page(request, "files/name", form, here=here, title="A new folder", button="Make the folder")


@page("GET", "POST")
def rename(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    here = Location.of(request, user, pk)
    form = RenameForm(posted(request), initial={"target": readable(here.path)})
    if form.is_valid():
        with form.showing_refusals():
            change = validate(manage.Move, form.given | {"source": here.path})
            manage.move(account=here.account, user=user, change=change)
            messages.success(request, f"{here.name} is now {change.target}.")
            return redirect(Location(here.account, user, change.target).parent.url)
    return form_page(request, "files/name", form, here=here, title=f"Rename {here.name}", button="Rename")


@page("POST")
def delete(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    here = Location.of(request, user, pk)
    chosen = [here.below(from_bytes(unquote_to_bytes(name))) for name in request.POST.getlist("name")]
    if not chosen:
        messages.warning(request, "Tick what you want to delete.")
        return redirect(here.url)
    names = Truncator(", ".join(each.name for each in chosen)).chars(500)
    title = f"Delete {chosen[0].name}?" if len(chosen) == 1 else f"Delete {len(chosen)} files or folders?"
    text = f"This deletes {names} for good. A folder goes with all that is in it."
    if question := ask_first(request, title, text, "Delete", here.url):
        return question
    count = 0
    for each in chosen:
        try:
            manage.delete(account=here.account, user=user, path=each.path, recursive=True)
            count += 1
        except Refusal as refusal:
            messages.error(request, str(refusal))
    if count:
        messages.success(request, f"Deleted: {names if count == len(chosen) else count}.")
    return redirect(here.url)
