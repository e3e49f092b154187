"""Every JOBGATE_* variable. The settings can read no other, and the table in `docs/operating.md` is made from these."""

import os
import re
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_network

from django.core.exceptions import ImproperlyConfigured


@dataclass(frozen=True)
class Variable:
    meaning: str
    default: str = ""
    otherwise: str = "None"  # for the manual, where there is no default


VARIABLES = {
    "HOME": Variable("The data folder. It is made private to its owner.", "~/.local/share/jobgate"),
    "URL": Variable(
        "What users type. With `https://`, cookies are secure, HSTS is on and plain HTTP is redirected.",
        otherwise="The address it listens on",
    ),
    "TUNNEL_URL": Variable(
        "Where clients reach the [tunnel process](inside-a-job.md#for-operators).",
        otherwise="`JOBGATE_URL` behind a proxy, and otherwise that host's port 8001",
    ),
    "APPS_URL": Variable(
        "With `https://apps.example.edu`, each app is at `https://ID.apps.example.edu`.",
        otherwise="`ID.localhost` on loopback, and otherwise none",
    ),
    "PROXIES": Variable("How many proxies add to `X-Forwarded-For`.", "0"),
    "NETWORKS": Variable(
        "The [networks](signing-in.md#networks) that may use the gateway, such as `192.0.2.0/24,2001:db8::/32`.",
        otherwise="All",
    ),
    "DATABASE_URL": Variable("`postgresql://user:password@host/name`", otherwise="SQLite"),
    "BROKER_URL": Variable("`redis://host:6379/0`", otherwise="Files"),
    "EMAIL_URL": Variable("`smtp+tls://user:password@host:587`", otherwise="Files"),
    "EMAIL_FROM": Variable("The sender of mail.", otherwise="`jobgate@` and the host of an `https://` address"),
    "SECRET_KEY": Variable(
        "Signs sessions, tutors' links and mailed codes, and encrypts jobs' secrets.",
        otherwise="The file `secret_key` in the data folder",
    ),
    "OLD_SECRET_KEYS": Variable("[Earlier keys](#the-secret-key), with spaces between. They only decrypt."),
    "OIDC_ISSUER": Variable(
        "The [identity provider](signing-in.md#the-identity-provider), such as `https://login.example.edu`."
    ),
    "OIDC_CLIENT_ID": Variable("The gateway's name there."),
    "OIDC_CLIENT_SECRET": Variable("Its secret there."),
    "OIDC_NAME": Variable("What the button says after “Continue with”.", "your university login"),
    "OIDC_SCOPES": Variable("Asked for besides `openid` and `email`.", "profile"),
    "OIDC_CLAIM": Variable("The claim that holds the affiliation.", "eduperson_affiliation"),
    "OIDC_EMPLOYEES": Variable("Its values that make an employee.", "employee,faculty,staff"),
    "OIDC_MEMBERS": Variable("Its values that make a member of the university.", "member,student"),
    "METRICS_TOKEN": Variable("A bearer token for `/metrics` alone."),
    "WEBHOOK_NETWORKS": Variable("Private networks that webhooks may reach, such as `10.1.0.0/16,10.2.0.7`."),
    "LOG_LEVEL": Variable("`debug` adds successful reads, and each task that the worker runs.", "info"),
    "HEARTBEAT_FILE": Variable("A file that a worker or beat touches while it works, for a health check."),
    "JOB_FOLDER_DAYS": Variable("How long an ended job's folder is [kept](#retention). 0 is for ever.", "180"),
    "EVENT_DAYS": Variable("How long jobs' events are [kept](#retention). 0 is for ever.", "365"),
    "MAX_OPEN_JOBS": Variable("Unfinished jobs of an account.", "20000"),
    "REQUESTS_PER_TOKEN": Variable("Requests a minute with one token.", "12000"),
    "REQUESTS_PER_ADDRESS": Variable("Requests a minute from one address.", "60000"),
    "IDLE_SECONDS": Variable("How long a request's body or its reply may [stall](api.md#slow-clients).", "120"),
}


def text(name: str) -> str:
    return os.environ.get(f"JOBGATE_{name}", VARIABLES[name].default).strip()


def filled(name: str) -> str:
    """Read a variable that cannot be empty, and so has its default if it is."""
    return text(name) or VARIABLES[name].default


def words(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def number(name: str, least: int = 0, most: int = 999_999_999) -> int:
    if not re.fullmatch("[0-9]{1,9}", value := filled(name)) or not least <= int(value) <= most:
        raise ImproperlyConfigured(f"JOBGATE_{name} must be a whole number from {least} to {most}, not {value!r}")
    return int(value)


def networks(name: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(word) for word in words(name)]
    except ValueError as error:
        raise ImproperlyConfigured(f"JOBGATE_{name}: {error}") from error


def table() -> str:
    rows = [
        f"| `JOBGATE_{name}` | {f'`{each.default}`' if each.default else each.otherwise} | {each.meaning} |\n"
        for name, each in VARIABLES.items()
    ]
    return "".join(["| Variable | Default | |\n|---|---|---|\n", *rows])
