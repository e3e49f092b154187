"""What templates need to put figures and states into words."""

from collections.abc import Iterable
from datetime import datetime
from urllib.parse import quote

from django import template
from django.conf import settings
from django.http import HttpRequest
from django.template.defaultfilters import floatformat
from django.templatetags.static import static
from django.utils import timezone
from django.utils.html import format_html

from accounts.grants.differences import present_against_asked
from accounts.models import AccountRequest, User
from accounts.permissions import accounts_tutored_by
from core.units import format_duration, readable_size
from jobs.files.paths import as_bytes
from jobs.models import Job
from jobs.states import TaskStatus
from sites.profiles.model import Gpu, Nodes, Profile

register = template.Library()

_TONES = {
    "good": ("approved", "active", "completed", "up"),
    "busy": ("provisioning", "submitting", "running"),
    "waiting": (*AccountRequest.OPEN, "suspended", "awaiting_approval", "accepted", "queued", "held", "drained"),
    "bad": ("rejected", "failed", "lost", "down"),
}
_STATE_WORDS = {"pending_tutor": "With the tutor", "pending_admin": "With an administrator", "needs_info": "Question"}


@register.simple_tag
def branding() -> dict[str, str]:
    """Return the university's own name and links. Error pages have no request, so this is no context processor."""
    return {
        "name": settings.GATEWAY_NAME,
        "logo": "/branding/logo" if settings.LOGO_FILE else static("portal/mark.svg"),
        "colours": "/branding/colours.css" if settings.COLOUR else "",
        "help_email": settings.HELP_EMAIL,
        "imprint": settings.IMPRINT_URL,
        "privacy": settings.PRIVACY_URL,
    }


@register.simple_tag
def navigation(request: HttpRequest) -> list[tuple[str, str, bool]]:
    user = request.user
    assert isinstance(user, User)
    links = {"/": "Overview", "/jobs": "Jobs", "/apps": "Apps", "/sites": "Clusters"}
    if AccountRequest.objects.filter(tutor_email=user.email).exists() or accounts_tutored_by(user).exists():
        links |= {"/students": "Students", "/usage": "Usage"}
    links |= {"/tokens": "Tokens", "/api/docs": "API"}
    if user.is_staff:
        links |= {"/usage": "Usage", "/report": "Demand", "/admin/": "Admin"}
    section = "/" + request.path.split("/")[1]
    return [(path, name, path == section) for path, name in links.items()]


@register.filter
def badge(state: str) -> str:
    tone = next((tone for tone, states in _TONES.items() if state in states), "")
    words = _STATE_WORDS.get(state) or state.replace("_", " ").capitalize()
    return format_html('<span class="badge {}">{}</span>', tone, words)


@register.filter
def in_words(code: str) -> str:
    return code.replace("_", " ")


@register.filter(expects_localtime=True)
def day(at: datetime) -> str:
    return format_html('<time datetime="{}">{}</time>', f"{at:%F}", f"{at.day} {at:%b %Y}")


@register.filter(expects_localtime=True)
def moment(at: datetime) -> str:
    return format_html('<time datetime="{}">{}</time>', at.isoformat(timespec="seconds"), f"{at.day} {at:%b %Y, %R %Z}")


@register.filter
def size(mib: int) -> str:
    unit, factor = ("T", 2**20) if mib >= 2**20 else ("G", 2**10) if mib >= 2**10 else ("M", 1)
    return f"{round(mib / factor, 2 if unit == 'T' else 1):g}{unit}"


register.filter("exact_size", readable_size)
register.filter("changes_asked", present_against_asked)


@register.filter
def quoted_path(path: str) -> str:
    """Escape a path for a URL, with the exact bytes of a name that is not UTF-8."""
    return quote(as_bytes(path))


@register.filter
def duration(seconds: float) -> str:
    """Format a duration in its two largest units."""
    finest = 3600 if seconds >= 86400 else 60 if seconds >= 3600 else 1
    return format_duration(round(seconds / finest) * finest)


@register.filter
def run_time(job: Job | TaskStatus) -> str:
    if not job.started_at or not (job.ended_at or job.state == "running"):
        return ""
    return duration(max(0, ((job.ended_at or timezone.now()) - job.started_at).total_seconds()))


@register.filter
def hours(count: float) -> str:
    return "under 0.1" if 0 < count < 0.05 else floatformat(round(count, 0 if count >= 100 else 1), "-1g")


@register.filter
def in_hours(seconds: int) -> float:
    return seconds / 3600


@register.filter
def percent_of(part: float | None, whole: float | None) -> float:
    """Return a percentage for the length of a bar, so never above 100."""
    if not whole:
        return 100 if part else 0
    return min(100, round(100 * (part or 0) / whole, 1))


@register.filter
def largest(rows: Iterable[object], figure: str) -> float:
    return max((getattr(row, figure) or 0 for row in rows), default=0)


@register.filter
def gpu_of(profile: Profile, nodes: Nodes) -> Gpu | None:
    return profile.gpus.get(nodes.gpu or "")


@register.filter
def pairs(named: dict[str, object]) -> list[tuple[str, object]]:
    """List a mapping's items. In a template, `.items` would find an entry that a user has named so."""
    return list(named.items())
