"""Passing a request to a job's app, and its reply back, without the gateway's cookies and tokens."""

import asyncio
import re
import shlex
import tempfile
from collections.abc import Callable
from dataclasses import dataclass

import aiohttp
from aiohttp import WSMsgType, web
from django.conf import settings
from multidict import CIMultiDict, CIMultiDictProxy
from pydantic import BaseModel, Field, ValidationError
from yarl import URL

from core.errors import Problem, Unavailable
from gateway.tunnel.logins import ANSWER_SECONDS, CHUNK_BYTES, JobLogin
from gateway.tunnel.requests import gateway_token
from gateway.tunnel.sockets import keep_alive, new_socket, until_first_ends
from jobs.codes import JobCode
from sites.job_folder.agent.app import PORT_FILE, SOCKET_NAME
from sites.profiles.apps import App

COOKIE_PREFIX = "jobgate-app-"
MOST_MESSAGE_BYTES = 64 << 20  # a notebook's plot is one message
SMALLEST_INPUT_BYTES = 32  # a shorter WebSocket message is taken for a keepalive, as VS Code sends them

_OF_ONE_HOP = re.compile(
    "connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect|sec-websocket-.*", re.IGNORECASE
)


class Listener(BaseModel):
    port: int = Field(ge=1, le=65535)
    secret: str = Field(pattern="^[0-9a-f]+$")


@dataclass(frozen=True)
class Upstream:
    client: aiohttp.ClientSession
    secret_headers: dict[str, str]


async def upstream_of(login: JobLogin, app: App) -> Upstream:
    """Return the way to the app, or raise Unavailable while it is starting."""
    try:
        upstream: Upstream = await login.shared("upstream", lambda: _connect(login, app))
        await login.shared("ready", lambda: _require_ready(upstream, app))
    except (aiohttp.ClientError, ValidationError, TimeoutError):
        raise Unavailable(Problem(JobCode.APP_STARTING, f"{app.title} is starting.", "Try again shortly.")) from None
    return upstream


async def _connect(login: JobLogin, app: App) -> Upstream:
    headers = {}
    listener = None
    if app.secret_header:
        listener = Listener.model_validate_json(
            await login.ask(shlex.join(["cat", f"{login.runtime_dir}/{PORT_FILE}"]))
        )
        name, _, value = app.secret_header.partition(": ")
        headers[name] = value.replace("{secret}", listener.secret)
    # aiohttp connects only to real sockets. This one is in a folder that is ours alone.
    path = f"{login.resources.enter_context(tempfile.TemporaryDirectory(prefix='jobgate-'))}/app"
    if listener and app.listens_on == "port":
        await login.connection.forward_local_path_to_port(path, "localhost", listener.port)
    else:
        await login.connection.forward_local_path(path, f"{login.runtime_dir}/{SOCKET_NAME}")
    client = aiohttp.ClientSession(
        connector=aiohttp.UnixConnector(path, limit=0, keepalive_timeout=4),  # under Node's 5 s
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(),
        auto_decompress=False,
        skip_auto_headers=["Accept", "Accept-Encoding", "User-Agent", "Content-Type"],
        max_field_size=64 << 10,
    )
    return Upstream(await login.resources.enter_async_context(client), headers)


async def _require_ready(upstream: Upstream, app: App) -> None:
    url = f"http://localhost{app.ready_path}"
    async with (
        asyncio.timeout(ANSWER_SECONDS),
        upstream.client.get(url, headers=upstream.secret_headers, allow_redirects=False) as reply,
    ):
        if reply.status >= 500:
            reply.raise_for_status()


def request_headers(request: web.BaseRequest, scheme: str, upstream: Upstream) -> CIMultiDict[str]:
    headers = _end_to_end(request.headers)
    for name in ("Forwarded", "X-Forwarded-Host", *(["Authorization"] if gateway_token(request) else [])):
        headers.popall(name, None)
    cookies = [cookie.strip() for line in headers.popall("Cookie", []) for cookie in line.split(";")]
    if kept := [cookie for cookie in cookies if not _is_gateways(cookie)]:
        headers["Cookie"] = "; ".join(kept)
    headers.update({"X-Forwarded-Proto": scheme} | upstream.secret_headers)
    return headers


def reply_headers(of_app: CIMultiDictProxy[str]) -> CIMultiDict[str]:
    """Keep an app's cookies to its own host, and other origins from framing or reading it."""
    headers = _end_to_end(of_app)
    for cookie in headers.popall("Set-Cookie", []):
        if not _is_gateways(cookie):
            headers.add("Set-Cookie", re.sub(r";\s*domain\s*=[^;]*", "", cookie, flags=re.IGNORECASE))
    for name in ("Access-Control-Allow-Origin", "Clear-Site-Data"):  # the second would reach the portal's cookies
        headers.popall(name, None)
    headers.add("Content-Security-Policy", "frame-ancestors 'self'")
    return headers


def _end_to_end(headers: CIMultiDictProxy[str]) -> CIMultiDict[str]:
    return CIMultiDict((name, value) for name, value in headers.items() if not _OF_ONE_HOP.fullmatch(name))


def _is_gateways(cookie: str) -> bool:
    name = cookie.partition("=")[0].strip()
    is_portals = name in (settings.SESSION_COOKIE_NAME, settings.CSRF_COOKIE_NAME)
    return is_portals or name.removeprefix("__Host-").startswith(COOKIE_PREFIX)


def _url(request: web.BaseRequest) -> URL:
    return URL(f"http://localhost{request.rel_url.raw_path_qs}", encoded=True)


async def pass_request(request: web.BaseRequest, response: web.StreamResponse, upstream: Upstream, scheme: str) -> None:
    async with upstream.client.request(
        request.method,
        _url(request),
        headers=request_headers(request, scheme, upstream),
        data=request.content if request.body_exists else None,
        allow_redirects=False,
    ) as reply:
        response.set_status(reply.status)
        response.headers.extend(reply_headers(reply.headers))
        await response.prepare(request)
        async for chunk in reply.content.iter_chunked(CHUNK_BYTES):
            await response.write(chunk)


def offered_protocols(request: web.BaseRequest) -> list[str]:
    return request.headers.get("Sec-WebSocket-Protocol", "").replace(",", " ").split()


async def pass_socket(
    request: web.BaseRequest, upstream: Upstream, scheme: str, note_use: Callable[[], None]
) -> web.WebSocketResponse:
    async with upstream.client.ws_connect(
        _url(request),
        headers=request_headers(request, scheme, upstream),
        protocols=offered_protocols(request),
        max_msg_size=MOST_MESSAGE_BYTES,
    ) as inner:
        outer = new_socket(protocols=[inner.protocol] if inner.protocol else [], max_msg_size=MOST_MESSAGE_BYTES)
        await outer.prepare(request)

        async def copy(
            source: web.WebSocketResponse | aiohttp.ClientWebSocketResponse,
            target: web.WebSocketResponse | aiohttp.ClientWebSocketResponse,
        ) -> None:
            async for message in source:
                if message.type is WSMsgType.ERROR:
                    return
                if source is outer and len(message.data) >= SMALLEST_INPUT_BYTES:
                    note_use()
                await (target.send_str if message.type is WSMsgType.TEXT else target.send_bytes)(message.data)

        await until_first_ends(copy(outer, inner), copy(inner, outer), keep_alive(outer))
        return outer
