"""What the pages for signing in share."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts.auth.rate_limits import TooManyAttempts
from accounts.auth.setup import mail_goes_to_files, sign_in_domains
from core.errors import Refusal
from gateway.auth.session import destination_of


def page(request: HttpRequest, name: str, refusal: Refusal | None = None, **context: object) -> HttpResponse:
    context |= {
        "error": refusal and words_of(refusal),
        "next": destination_of(request),
        "provider": settings.OIDC_ISSUER and settings.OIDC_NAME,
        "domains": sign_in_domains(),
        "sends_no_mail": mail_goes_to_files(),
    }
    return render(request, f"signin/{name}.html", context, status=429 if isinstance(refusal, TooManyAttempts) else 200)


def words_of(refusal: Refusal) -> str:
    return " ".join(f"{problem.detail} {problem.fix}" for problem in refusal.problems)
