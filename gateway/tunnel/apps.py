"""An app's origin: who is let in, and from which pages."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from uuid import UUID

import aiohttp
from aiohttp import web
from xstatic.pkg import termjs

from accounts.codes import AccountCode
from core.errors import Forbidden, Problem, Refusal, Unavailable
from gateway.api.codes import HttpCode
from gateway.tunnel import proxy
from gateway.tunnel.database import query
from gateway.tunnel.logins import login_to
from gateway.tunnel.requests import credential_of_token, gateway_token, refusal_response
from gateway.tunnel.routes import serve_socket
from gateway.tunnel.visits import Visit, visit_of
from jobs.codes import JobCode
from jobs.interactive.access import Credential
from jobs.interactive.tickets import TICKET_PATH, app_of, credential_of_cookie, redeem_ticket

_TERMINAL_FILES = {
    "/": (files(__package__) / "terminal.html", "text/html"),
    "/terminal.js": (files(__package__) / "terminal.js", "text/javascript"),
    "/term.js": (Path(termjs.BASE_DIR, "term.js"), "text/javascript"),
}
_TERMINAL_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; frame-ancestors 'none'"
)


@dataclass(frozen=True)
class AppOrigin:
    job_id: UUID
    scheme: str
    address: str  # the client's

    @property
    def cookie_name(self) -> str:
        """Name the cookie. No other host can set one that starts with `__Host-`."""
        return f"{'__Host-' if self.scheme == 'https' else ''}{proxy.COOKIE_PREFIX}{self.job_id.hex[:8]}"

    async def serve(self, request: web.BaseRequest) -> web.StreamResponse:
        try:
            if request.path == TICKET_PATH:
                return await self._trade_ticket(request)
            visit = await visit_of(await self._credential(request), self.job_id, check_now=False)
            if app_of(visit.job).listens_on == "terminal":
                return await self._terminal(request, visit)
            if not visit.has_opened_app:
                visit.has_opened_app = True
                await visit.record("app", self.address)
            return await _pass_on(request, visit, self.scheme)
        except Refusal as refusal:
            return refusal_response(request, refusal, f"/jobs/{self.job_id}")

    async def _trade_ticket(self, request: web.BaseRequest) -> web.Response:
        cookie = await query(redeem_ticket, request.query.get("ticket", ""), self.job_id)
        credential = await query(credential_of_cookie, cookie or "", self.job_id)
        if not (cookie and credential):
            raise _not_let_in("This link has been used, or is too old.")
        visit = await visit_of(credential, self.job_id, check_now=False)
        headers = {"Location": app_of(visit.job).start_path, "Cache-Control": "no-store"}
        response = web.Response(status=303, headers=headers)
        response.set_cookie(self.cookie_name, cookie, httponly=True, samesite="Lax", secure=self.scheme == "https")
        return response

    async def _credential(self, request: web.BaseRequest) -> Credential:
        if gateway_token(request):
            return await credential_of_token(request)
        self._require_own_page(request)
        cookie = request.cookies.get(self.cookie_name, "")
        if credential := await query(credential_of_cookie, cookie, self.job_id):
            return credential
        raise _not_let_in("This browser has not been let into the app.")

    def _require_own_page(self, request: web.BaseRequest) -> None:
        """Refuse what another origin makes a browser send. Other apps are of the same site, so SameSite lets it by."""
        headers = request.headers
        own = f"{self.scheme}://{request.host}"
        follows_link = request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
        is_foreign = headers.get("Sec-Fetch-Site") in ("same-site", "cross-site") and not follows_link
        if is_foreign or headers.get("Origin", own).lower() != own.lower():
            detail = "The request comes from another origin than the app's."
            raise Forbidden(Problem(AccountCode.NOT_ALLOWED, detail, "A program sends a bearer token."))

    async def _terminal(self, request: web.BaseRequest, visit: Visit) -> web.StreamResponse:
        if _is_socket(request):
            return await serve_socket(request, visit, "terminal", self.address)
        if request.path not in _TERMINAL_FILES:
            return web.Response(status=404)
        file, kind = _TERMINAL_FILES[request.path]
        return web.Response(
            text=file.read_text(), content_type=kind, headers={"Content-Security-Policy": _TERMINAL_POLICY}
        )


async def _pass_on(request: web.BaseRequest, visit: Visit, scheme: str) -> web.StreamResponse:
    response = web.StreamResponse()

    async def pass_on() -> web.StreamResponse:
        async with login_to(visit.job, None) as login:
            upstream = await proxy.upstream_of(login, app := app_of(visit.job))
            try:
                if _is_socket(request):
                    return await proxy.pass_socket(request, upstream, scheme, visit.note_use)
                await proxy.pass_request(request, response, upstream, scheme)
            except aiohttp.WSServerHandshakeError as refused:
                return web.Response(status=refused.status if refused.status >= 400 else 502)
            except (aiohttp.ClientError, ConnectionError):
                detail = f"{app.title} does not answer."
                raise Unavailable(Problem(JobCode.CANNOT_ENTER, detail, "Look at the job's log.")) from None
        return response

    # An open page polls by itself, with GET.
    if request.method != "GET" or request.headers.get("Sec-Fetch-Dest", "document") == "document":
        visit.note_use()
    try:
        return await visit.run(pass_on())
    except Refusal:
        if request.writer.output_size and request.transport:  # half a reply must not pass for a whole one
            request.transport.abort()
        raise


def _is_socket(request: web.BaseRequest) -> bool:
    return request.headers.get("Upgrade", "").lower() == "websocket"


def _not_let_in(detail: str) -> Refusal:
    return Refusal(Problem(HttpCode.NOT_AUTHENTICATED, detail, "Press Open on the job's page, or run `jg open`."))
