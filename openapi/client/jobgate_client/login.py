"""Which gateway, token and account to use: the arguments, else the environment, else what `jg login` stored."""

import os
import re
import tempfile
from pathlib import Path

import httpx
import msgspec

from jobgate_client.errors import JobgateError, NotLoggedIn


class Login(msgspec.Struct):
    url: str
    token: str
    account: str | None = None

    def __post_init__(self) -> None:
        self.url = clean_url(self.url)
        self.token = self.token.strip().removeprefix("Bearer ")
        if not re.fullmatch("[!-~]+", self.token):
            raise NotLoggedIn("The token is empty, or has characters that no token has. Copy it again.")


def clean_url(text: str) -> str:
    url = text.strip().rstrip("/").removesuffix("/api/v1")
    try:
        parsed = httpx.URL(url if "://" in url else f"https://{url}")
        if parsed.scheme in ("http", "https") and parsed.host and not (parsed.userinfo or parsed.query):
            return str(parsed)
    except httpx.InvalidURL:
        pass
    raise JobgateError("That is not a gateway's address. Give one like https://jobgate.example.edu.")


def login_file() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "jobgate" / "login.json"


def store(login: Login) -> None:
    path = login_file()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:  # has mode 600 from the start
        file.write(msgspec.json.encode(login))
    Path(file.name).replace(path)


def stored() -> Login | None:
    try:
        return msgspec.json.decode(login_file().read_bytes(), type=Login)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError as error:
        raise NotLoggedIn(f"{login_file()} is damaged: {error}. Run `jg login URL` again.") from None


def find_login(url: str | None, token: str | None, account: str | None) -> Login:
    url = url or os.environ.get("JOBGATE_URL")
    token = token or os.environ.get("JOBGATE_TOKEN")
    account = account or os.environ.get("JOBGATE_ACCOUNT")
    if url and token:
        return Login(url, token, account)
    login = stored()
    # A stored token goes only to the gateway that it is for.
    if login is None or (url and clean_url(url) != login.url):
        where = f" to {clean_url(url)}" if url else ""
        raise NotLoggedIn(f"You are not logged in{where}. Run `jg login URL`, or set JOBGATE_URL and JOBGATE_TOKEN.")
    return Login(login.url, token, account) if token else Login(login.url, login.token, account or login.account)
