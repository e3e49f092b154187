"""Making each form act once.

Each page has a CSRF token of its own, so a double click or a reload repeats both the token and the content. It gets the
first reply again. Back fetches the page anew, so the same content then comes with another token. That may be meant, and
the person is asked.
"""

import hashlib
import json
import time
from collections.abc import Callable
from datetime import timedelta

from django.contrib import messages
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.urls import is_valid_path
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django.utils.crypto import salted_hmac

from accounts.models import SentForm
from core.database import release_database
from core.encryption import decrypt, encrypt
from gateway.auth.errors import error_page, is_for_programs
from gateway.form_posts.resend import REPEATABLE, is_confirmed, needs_session, resend_page, session_ended_page

KEPT = timedelta(days=1)
ASKED_WITHIN = timedelta(hours=1)
WAIT_SECONDS = 30

_ROW_KEY = "jobgate.sent_form"
_NOT_TYPED = {"csrfmiddlewaretoken", "revision", "students_shown", "was_sent"}


class FormPosts:
    """A post has acted if its reply is a redirect or has the status 201."""

    def __init__(self, view: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.view = view

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self.view(request)
        if key := request.META.get(_ROW_KEY):
            _record_reply(key, request, response)
        if response.status_code == 405 and not is_for_programs(request):
            return _instead_of_405(request, response)
        return response

    def process_view(self, request: HttpRequest, *_: object) -> HttpResponseBase | None:
        """Decide whether the view runs. Django calls this after the CSRF check."""
        if not needs_session(request) or is_for_programs(request):
            return None
        if not request.user.is_authenticated:
            return session_ended_page(request)
        token = request.POST.get("csrfmiddlewaretoken")
        if not token or request.POST.get("step") or "HX-Request" in request.headers:
            return None
        content = _digest_of_content(request)
        key = hashlib.sha256(f"{token} {content}".encode()).hexdigest()
        if reply := _earlier_reply(request, key, content):
            return reply
        request.META[_ROW_KEY] = key
        return _question_about_repeat(request, content)


def _digest_of_content(request: HttpRequest) -> str:
    fields = {name: values for name, values in request.POST.lists() if name not in _NOT_TYPED}
    fields["row"] = [row.partition(":")[0] for row in fields.get("row", [])]  # the admin's rows, without their versions
    fields.pop(REPEATABLE, None)
    files = []
    for _, uploads in request.FILES.lists():
        for upload in uploads:
            files.append((upload.name, hashlib.sha256(upload.read()).hexdigest()))
            upload.seek(0)
    text = json.dumps([request.user.pk, request.get_full_path(), fields, files], sort_keys=True)
    return salted_hmac("sent-form", text, algorithm="sha256").hexdigest()


def _earlier_reply(request: HttpRequest, key: str, content: str) -> HttpResponseBase | None:
    """Return the reply to the same post, waiting for it if need be. Return None once this post is the one to act."""
    deadline = time.monotonic() + WAIT_SECONDS
    SentForm.objects.filter(created_at__lt=timezone.now() - KEPT).delete()
    while time.monotonic() < deadline:
        try:
            with transaction.atomic():
                SentForm.objects.create(key=key, content=content)
            return None
        except IntegrityError:
            if earlier := SentForm.objects.filter(key=key, is_done=True).first():
                return _replay(request, earlier)
        release_database()
        time.sleep(0.1)
    text = "You have sent this form before, and that is still being carried out. Look at the result in a moment."
    return error_page(request, 409, "The form is under way", text)


def _replay(request: HttpRequest, earlier: SentForm) -> HttpResponseBase:
    if earlier.page:
        response = HttpResponse(decrypt(earlier.page, _page_key(request)), status=201)
        add_never_cache_headers(response)
        return response
    messages.info(request, "The form came twice, and was carried out once.")
    return HttpResponseRedirect(earlier.location)


def _question_about_repeat(request: HttpRequest, content: str) -> HttpResponse | None:
    if REPEATABLE in request.POST or is_confirmed(request) or request.FILES:
        return None
    recent = SentForm.objects.filter(content=content, is_done=True, created_at__gt=timezone.now() - ASKED_WITHIN)
    if not (earlier := recent.order_by("created_at").last()):
        return None
    text = f"You sent the same at {timezone.localtime(earlier.created_at):%H:%M %Z}. It was not carried out again."
    result = earlier.location or request.path
    return resend_page(
        request, "This form was sent already", text, "Do it again", status=409, add=REPEATABLE, result=result
    )


def _record_reply(key: str, request: HttpRequest, response: HttpResponseBase) -> None:
    row = SentForm.objects.filter(key=key)
    if isinstance(response, HttpResponseRedirect):
        row.update(is_done=True, location=response.url)
    elif isinstance(response, HttpResponse) and response.status_code == 201:
        row.update(is_done=True, page=encrypt(response.text, _page_key(request)))
    else:
        row.delete()


def _page_key(request: HttpRequest) -> list[str]:
    """Return a key that the database does not hold, since the page may show a new API token."""
    return [request.POST["csrfmiddlewaretoken"]]


def _instead_of_405(request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
    """Lead someone who has opened a button's address to the nearest page above it."""
    if request.method != "GET":
        page = error_page(request, 405, "Nothing was changed", "This page takes no form.")
        page["Allow"] = response.get("Allow", "")
        return page
    path = request.path.rstrip("/")
    while path := path.rpartition("/")[0]:
        for candidate in (path, f"{path}/"):
            if (found := is_valid_path(candidate)) and found.url_name and not candidate.endswith("/action/"):
                return HttpResponseRedirect(candidate)
    return HttpResponseRedirect("/")
