"""`jg login`, `logout` and `tokens`."""

import getpass
import os
import sys
from argparse import Namespace

import httpx

from jobgate_client.cli.exit_codes import Misuse
from jobgate_client.cli.lookup import connect
from jobgate_client.cli.screen import printable, say
from jobgate_client.cli.tables import moment, print_json, print_table
from jobgate_client.client import Client
from jobgate_client.errors import JobgateError, NotLoggedIn
from jobgate_client.login import Login, clean_url, login_file, store, stored


def login(given: Namespace) -> int:
    url = given.url or os.environ.get("JOBGATE_URL")
    before = None if url else stored()
    if not (url := url or (before and before.url)):
        raise Misuse("Give the gateway's address, as in `jg login https://jobgate.example.edu`.")
    url = clean_url(url)
    if url.startswith("http:") and httpx.URL(url).host not in ("localhost", "127.0.0.1", "::1"):
        say("warning: without https, anyone on the way can read the token.")
    new = Login(url, before.token if before and given.account else _read_token(url))
    client = Client(new.url, new.token, patience=0)
    me = client.me()
    new.account = given.account and client.account(given.account).id
    store(new)
    say(f"Logged in to {url} as {me.email}. The token is in {login_file()}.")
    if os.environ.get("JOBGATE_TOKEN", new.token).strip() not in ("", new.token):
        say("warning: JOBGATE_TOKEN is set, and is used in its place.")
    if given.json:
        print_json(me)
    return 0


def _read_token(url: str) -> str:
    if not sys.stdin.isatty():
        return sys.stdin.buffer.readline(1000).decode("utf-8-sig", "replace")
    try:
        return getpass.getpass(f"Make a token on the pages of {url}, and paste it here: ")
    except EOFError:
        raise NotLoggedIn("No token was given.") from None


def logout(given: Namespace) -> int:
    login_file().unlink(missing_ok=True)
    say("The token is forgotten here. It works until it expires or is revoked.")
    return 0


def tokens(given: Namespace) -> int:
    client = connect(given)
    if given.add is not None:
        account = None if given.account is None else client.account().id
        made = client.add_token(name=given.add, days=given.days, read_only=given.read_only, account=account)
        print_json(made) if given.json else print(printable(made.token))
        return 0
    found = client.tokens()
    if given.revoke is not None:
        found = [token for token in found if given.revoke in (token.name, token.id, token.id[:8])]
        if len(found) != 1:
            raise JobgateError(f"{len(found)} of your tokens are called {given.revoke!r}. Give an id from `jg tokens`.")
        client.revoke_token(found[0])
        say("Revoked:")
    if given.json:
        print_json(found)
    else:
        rows = [
            [
                each.id[:8],
                each.name,
                each.account and each.account[:8],
                "no" if each.read_only else "yes",
                "yes" if each.admin else "no",
                moment(each.expires_at),
            ]
            for each in found
        ]
        print_table(["ID", "NAME", "ONLY FOR", "WRITES", "ADMIN", "EXPIRES"], rows)
    return 0
