"""Who sent a request, and how it is refused."""

from html import escape

from aiohttp import web
from django.conf import settings
from django.http import HttpRequest

from accounts.users.tokens import find_token
from core.errors import Forbidden, Problem, Refusal
from gateway.api.authentication import bearer_secret
from gateway.api.codes import HttpCode
from gateway.api.errors import MEDIA_TYPE, problem_body, status_of
from gateway.auth.networks import client_of, network_obstacle
from gateway.tunnel.database import query
from jobs.interactive.access import Credential

_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{detail}</title><main style="font: 1.1rem system-ui; max-width: 36rem; margin: 20vh auto; padding: 1rem">
<h1 style="font-size: 1.4rem">{detail}</h1><p>{fix}</p><p><a href="{url}">The job’s page</a></p></main></html>"""  # noqa: RUF001


def _as_django(request: web.BaseRequest) -> HttpRequest:
    """Return as much of the request as the gateway's rules for addresses and tokens read."""
    converted = HttpRequest()
    converted.META["REMOTE_ADDR"] = request.remote or ""
    converted.META["HTTP_AUTHORIZATION"] = request.headers.get("Authorization", "")
    if hops := request.headers.getall("X-Forwarded-For", []):
        converted.META["HTTP_X_FORWARDED_FOR"] = ",".join(hops)
    return converted


def address_of(request: web.BaseRequest) -> str:
    return client_of(_as_django(request))


def require_own_network(request: web.BaseRequest) -> None:
    if settings.NETWORKS and (obstacle := network_obstacle(_as_django(request))):
        raise Forbidden(Problem(HttpCode.FORBIDDEN, *obstacle))


def gateway_token(request: web.BaseRequest) -> str:
    """Return the bearer token if it is one of the gateway's. An app may have tokens of its own."""
    secret = bearer_secret(_as_django(request))
    return secret if secret.startswith("jg_") else ""


async def credential_of_token(request: web.BaseRequest) -> Credential:
    if token := await query(find_token, gateway_token(request)):
        return Credential.of_token(token)
    detail = "The token is missing, unknown, revoked or expired."
    raise Refusal(Problem(HttpCode.NOT_AUTHENTICATED, detail, "Send the header `Authorization: Bearer TOKEN`."))


def refusal_response(request: web.BaseRequest, refusal: Refusal, page: str = "/") -> web.Response:
    """Answer a program with problem details, and a browser with a page that links to `page` of the portal."""
    status = status_of(refusal)
    headers = {"Cache-Control": "no-store"} | ({"Retry-After": "2", "Refresh": "2"} if status == 503 else {})
    if "text/html" not in request.headers.get("Accept", ""):
        body = problem_body(status, refusal.problems)
        return web.json_response(body, status=status, headers=headers, content_type=MEDIA_TYPE)
    problem = refusal.problems[0]
    fix = "This page reloads by itself." if status == 503 else problem.fix
    text = _PAGE.format(detail=escape(problem.detail), fix=escape(fix), url=escape(settings.PUBLIC_URL + page))
    return web.Response(text=text, status=status, headers=headers, content_type="text/html")
