"""Errors that no view answers: a page for people, problem details for programs."""

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from gateway.api import errors
from gateway.form_posts.resend import is_from_our_page, needs_session, session_ended_page

FOR_PROGRAMS = ("/api/", "/healthz", "/readyz", "/metrics")


def is_for_programs(request: HttpRequest) -> bool:
    return f"{request.path_info}/".startswith(FOR_PROGRAMS)


def error_page(request: HttpRequest | None, status: int, title: str, text: str) -> HttpResponse:
    """Render an error page.

    Without a request the page knows nobody, and so needs neither a session nor the database.
    """
    return HttpResponse(render_to_string("signin/error.html", {"title": title, "text": text}, request), status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if is_for_programs(request):
        return errors.bad_request(request, exception)
    if isinstance(exception, DisallowedHost):
        text = "The gateway does not answer to this name. An administrator sets it as JOBGATE_URL."
        return error_page(None, 400, "Wrong address", text)
    return error_page(None, 400, "The request cannot be read", "Go back, and try again.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    if is_for_programs(request):
        return errors.http_problem(403, "You may not do this.", "Ask an administrator.")
    return error_page(
        request, 403, "Not allowed", "You may not do this. If you think you should, ask an administrator."
    )


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    if is_for_programs(request):
        return errors.http_problem(403, "The request lacks its CSRF token.")
    if needs_session(request) and is_from_our_page(request):  # signing in again has replaced the token
        return session_ended_page(request)
    text = "Nothing was changed. Go back, reload the page and send it again. Your browser must accept cookies."
    return error_page(request, 403, "The form has expired", text)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if is_for_programs(request):
        return errors.not_found(request, exception)
    return error_page(request, 404, "Not found", "This page does not exist, or you have no access to it.")


def server_error(request: HttpRequest) -> HttpResponse:
    if is_for_programs(request):
        return errors.server_error(request)
    text = "Try again shortly. If it goes on, tell the administrators when it happened."
    return error_page(None, 500, "The gateway has failed", text)
