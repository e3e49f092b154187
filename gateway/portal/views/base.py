"""What all pages share: who may open them, and how a refusal is shown."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseForbidden
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from core.errors import Conflict, Forbidden, Refusal, Unavailable
from gateway.portal.forms.base import Form
from jobs.codes import FileCode

View = Callable[..., HttpResponseBase]


def page(*methods: str) -> Callable[[View], View]:
    """Decorate a view for someone who is signed in. It gets the user after the request."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, **parts: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return _to_sign_in(request)
            try:
                return view(request, request.user, **parts)
            except Refusal as refusal:
                return refusal_page(request, "That cannot be done", refusal)

        return never_cache(require_http_methods([*methods, *(["HEAD"] if "GET" in methods else [])])(guarded))

    return decorate


def _to_sign_in(request: HttpRequest) -> HttpResponse:
    if "HX-Request" not in request.headers:
        return redirect_to_login(request.get_full_path())
    return HttpResponseForbidden(headers={"HX-Refresh": "true"})  # the sign-in page must not land inside another


def refusal_page(request: HttpRequest, title: str, refusal: Refusal) -> HttpResponse:
    statuses = {Forbidden: 403, Conflict: 409, Unavailable: 503}
    status = next((status for kind, status in statuses.items() if isinstance(refusal, kind)), 422)
    if refusal.problems[0].code == FileCode.FILE_NOT_FOUND:
        status = 404
    return render(request, "portal/refusal.html", {"title": title, "problems": refusal.problems}, status=status)


def form_page(
    request: HttpRequest, template: str, form: Form, *, has_acted: bool = False, **context: Any
) -> HttpResponse:
    """Render a form's page. With `has_acted`, posting the form again gets this page and does nothing."""
    status = 201 if has_acted else 422 if form.failed else 200
    return render(request, f"portal/{template}.html", {"form": form, **context}, status=status)


@contextmanager
def announced(request: HttpRequest, success: str) -> Iterator[None]:
    """Show on the next page whether a button's action worked. It may have been pressed on an outdated page."""
    try:
        yield
    except Conflict as conflict:
        messages.error(request, " ".join(f"{problem.detail} {problem.fix}" for problem in conflict.problems))
    else:
        messages.success(request, success)
