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

from core.errors import Conflict, Forbidden, Refusal
from gateway.portal.forms.base import Form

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
    # The sign-in page must not land inside another. A form is not reloaded, as that would lose what was typed.
    return HttpResponseForbidden(headers={"HX-Refresh": "true" if request.method == "GET" else "false"})


def refusal_page(request: HttpRequest, title: str, refusal: Refusal) -> HttpResponse:
    status = {Forbidden: 403, Conflict: 409}.get(type(refusal), 422)
    return render(request, "portal/refusal.html", {"title": title, "problems": refusal.problems}, status=status)


def form_page(request: HttpRequest, template: str, form: Form, **context: Any) -> HttpResponse:
    return render(request, f"portal/{template}.html", {"form": form, **context}, status=422 if form.failed else 200)


@contextmanager
def announced(request: HttpRequest, success: str) -> Iterator[None]:
    """Show on the next page whether a button's action worked. It may have been pressed on an outdated page."""
    try:
        yield
    except Conflict as conflict:
        messages.error(request, " ".join(f"{problem.detail} {problem.fix}" for problem in conflict.problems))
    else:
        messages.success(request, success)
