"""Every JOBGATE_* variable. The settings can read no other, and the table in `docs/operating.md` is made from these."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from zoneinfo import available_timezones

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
    "NAME": Variable("What pages and mail call the service, such as `Example University GPU`.", "jobgate"),
    "LOGO": Variable("An SVG or PNG file for the head of each page.", otherwise="jobgate's mark"),
    "COLOUR": Variable("Such as `#7a003f`. It is made darker or lighter where text needs that.", otherwise="Blue"),
    "HELP_EMAIL": Variable("Where users get help. It is on each page, and is the Reply-To of each mail."),
    "IMPRINT_URL": Variable("Linked from each page."),
    "PRIVACY_URL": Variable("The privacy notice, linked from each page."),
    "TIME_ZONE": Variable("Of pages, mail and reports, such as `Europe/Berlin`. The API's times stay in UTC.", "UTC"),
    "TEMPLATES": Variable("A folder of [templates](customizing.md#templates) that replace mails and pages."),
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
    "EMAIL_URL": Variable("[The mail server](#mail), such as `smtp+tls://user:password@host:587`.", otherwise="Files"),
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
    "OIDC_TRUSTED_DOMAINS": Variable("Mail domains whose addresses count as verified without `email_verified`."),
    "OIDC_INSTITUTE": Variable("The claim that holds a person's institute.", "ou"),
    "OIDC_EMPLOYEES": Variable("Its values that make an employee.", "employee,faculty,staff"),
    "OIDC_MEMBERS": Variable("Its values that make a member of the university.", "member,student"),
    "METRICS_TOKEN": Variable("A bearer token for `/metrics` alone."),
    "WEBHOOK_NETWORKS": Variable("Private networks that webhooks may reach, such as `10.1.0.0/16,10.2.0.7`."),
    "LOG_LEVEL": Variable("`debug` adds successful reads, and each task that the worker runs.", "info"),
    "HEARTBEAT_FILE": Variable("A file that a worker or beat touches while it works, for a health check."),
    "JOB_FOLDER_DAYS": Variable("How long an ended job's folder is [kept](#retention). 0 is for ever.", "180"),
    "EVENT_DAYS": Variable("How long jobs' events are [kept](#retention). 0 is for ever.", "365"),
    "WEB_PROCESSES": Variable(
        "How many processes of `jobgate web` or `serve` answer requests.", otherwise="One for each two cores, at most 4"
    ),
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


def matching(name: str, pattern: str, example: str) -> str:
    if text(name) and not re.fullmatch(pattern, text(name)):
        raise ImproperlyConfigured(f"JOBGATE_{name} must be like {example}, not {text(name)!r}")
    return text(name)


def existing_path(name: str, exists: Callable[[Path], bool]) -> str:
    path = Path(text(name)).expanduser().absolute()
    if text(name) and not exists(path):
        raise ImproperlyConfigured(f"JOBGATE_{name}: {path} is missing, or is of the wrong kind")
    return text(name) and str(path)


def time_zone(name: str) -> str:
    wanted = filled(name)
    if wanted == "UTC":  # listing the zones takes a moment
        return wanted
    if zone := next((zone for zone in available_timezones() if zone.lower() == wanted.lower()), None):
        return zone
    raise ImproperlyConfigured(f"JOBGATE_{name} must be a zone such as Europe/Berlin, not {wanted!r}")


def table() -> str:
    rows = [
        f"| `JOBGATE_{name}` | {f'`{each.default}`' if each.default else each.otherwise} | {each.meaning} |\n"
        for name, each in VARIABLES.items()
    ]
    return "".join(["| Variable | Default | |\n|---|---|---|\n", *rows])
