"""The way in."""

import logging
import os
import re
from collections.abc import Callable, Iterable
from typing import Self, Unpack
from urllib.parse import quote

from jobgate_client.errors import JobgateError
from jobgate_client.jobs import Jobs, is_id
from jobgate_client.login import find_login
from jobgate_client.models import Account, Availability, Me, NewToken, Site, Token, TokenSpec, Usage
from jobgate_client.transport import Page, Transport
from jobgate_client.workspace import Workspace

log = logging.getLogger("jobgate_client")


class Client:
    """What is left out comes from JOBGATE_URL, _TOKEN, _ACCOUNT and _PATIENCE, or from `jg login`.

    `patience` is for how many seconds a request is tried again. `notify` is told of that, and of files left out.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        account: str | None = None,
        patience: float | None = None,
        notify: Callable[[str], None] = log.warning,
    ) -> None:
        self.login = find_login(url, token, account)
        self.transport = Transport(self.login, _usual_patience() if patience is None else patience, notify)
        self.jobs = Jobs(self.transport, self._named_account_id)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.transport.http.close()

    def me(self) -> Me:
        return self.transport.ask(Me, "GET", "/me")

    def sites(self) -> list[Site]:
        return list(self.transport.pages(Page[Site], "/sites"))

    def site(self, name: str) -> Site:
        return self.transport.ask(Site, "GET", _site_path(name))

    def availability(self, site: str) -> Availability:
        return self.transport.ask(Availability, "GET", f"{_site_path(site)}/availability")

    def accounts(self) -> list[Account]:
        return list(self.transport.pages(Page[Account], "/accounts", limit=1000))

    def account(self, name: str | None = None) -> Account:
        """Find an account by its id or the start of it, its project or its site.

        By default the client's, or the only one.
        """
        name = (name or self.login.account or "").strip().casefold()
        if is_id(name):
            return self.transport.ask(Account, "GET", f"/accounts/{name}")
        accounts = self.accounts()
        found = [each for each in accounts if name in (each.project.casefold(), each.site)]
        found = found or [each for each in accounts if each.id.startswith(name)]
        found = [each for each in found if each.state in ("provisioning", "active")] or found
        if len(found) == 1:
            return found[0]
        if not accounts:
            raise JobgateError(f"You have no account yet. Ask for one at {self.login.url}.")
        what = "You have several accounts." if found else f"You have no account {name!r}."
        raise JobgateError(f"{what} Name one, with --account or JOBGATE_ACCOUNT: {_listed(found or accounts)}.")

    def usage(self, account: str | None = None) -> Usage:
        return self.transport.ask(Usage, "GET", f"/accounts/{self._account_id(account)}/usage")

    def workspace(self, account: str | None = None) -> Workspace:
        return Workspace(self.transport, self._account_id(account))

    def tokens(self) -> list[Token]:
        return list(self.transport.pages(Page[Token], "/tokens"))

    def add_token(self, **spec: Unpack[TokenSpec]) -> NewToken:
        return self.transport.ask(NewToken, "POST", "/tokens", json=spec, repeatable=False)

    def revoke_token(self, token: Token) -> None:
        self.transport.delete(f"/tokens/{token.id}")

    def _account_id(self, name: str | None) -> str:
        name = name or self.login.account
        return name if name and is_id(name) else self.account(name).id

    def _named_account_id(self, name: str | None) -> str | None:
        return self._account_id(name) if name or self.login.account else None


def _site_path(name: str) -> str:
    return f"/sites/{quote(name.strip().lower(), safe='')}"


def _listed(accounts: Iterable[Account]) -> str:
    return ", ".join(f"{account.id[:8]} ({account.project} on {account.site})" for account in accounts)


def _usual_patience() -> float:
    text = os.environ.get("JOBGATE_PATIENCE", "").strip() or "300"
    if not (seconds := re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?s?", text)):
        raise JobgateError(f"JOBGATE_PATIENCE is {text!r}. Give seconds, such as 600.")
    return float(seconds[1])
