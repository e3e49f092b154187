"""Pages that hold a posted form, and send it again at the press of a button."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers

CONFIRMED = "confirmed"
REPEATABLE = "repeatable"  # a form with this field may be sent again with the same content, from a new page

_WITHOUT_SESSION = ("/sign-in", "/sign-out", "/tutor", "/handover", "/admin/login/", "/admin/logout/", "/api/")


def needs_session(request: HttpRequest) -> bool:
    """Return True for a posted form that only someone who is signed in can send."""
    return request.method == "POST" and not request.path_info.startswith(_WITHOUT_SESSION)


def is_from_our_page(request: HttpRequest) -> bool:
    return request.headers.get("Origin") in (settings.PUBLIC_URL, f"{request.scheme}://{request.get_host()}")


def resend_page(
    request: HttpRequest, title: str, text: str, button: str, *, status: int = 200, add: str = "", **context: Any
) -> HttpResponse:
    """Render a page whose form repeats this post. `add` names a further field that it sets."""
    fields = [
        (name, value) for name, values in request.POST.lists() for value in values if name != "csrfmiddlewaretoken"
    ]
    context |= {"title": title, "text": text, "button": button, "fields": [*fields, (add, "yes")] if add else fields}
    response = render(request, "portal/resend.html", context, status=status)
    add_never_cache_headers(response)
    return response


def is_confirmed(request: HttpRequest) -> bool:
    return request.POST.get(CONFIRMED) == "yes"


def ask_first(request: HttpRequest, question: str, text: str, button: str, back: str) -> HttpResponse | None:
    """Return a page that asks before a destructive action, unless this post is the answer."""
    if is_confirmed(request):
        return None
    return resend_page(request, question, text, button, add=CONFIRMED, back=back, is_destructive=True)


def session_ended_page(request: HttpRequest) -> HttpResponse:
    if "HX-Request" in request.headers:
        return HttpResponse(status=403)  # the page keeps what was typed, and says that its check could not run
    kept = "Your files must be chosen again." if request.FILES else "What you typed is kept on this page."
    if request.user.is_authenticated:
        text = f"You are signed in as {request.user}, but the form is from before that. {kept}"
        return resend_page(request, "Nothing was sent yet", text, "Send the form", status=403)
    text = f"Nothing was sent. {kept} Sign in, in the new tab, and then continue here."
    return resend_page(request, "Your session has ended", text, "Continue", status=403, needs_sign_in=True)
