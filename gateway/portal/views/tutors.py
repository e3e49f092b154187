"""The tutor's pages: the mailed link, and the list of their students."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from accounts.events.kinds import EventKind
from accounts.models import AccountRequest, User
from accounts.permissions import accounts_tutored_by, visible_requests
from accounts.requests import review
from accounts.requests.tutor_links import decision_by_link, request_of_link
from accounts.schemas import Approval
from core.errors import Refusal
from gateway.portal.forms.base import posted
from gateway.portal.progress import history_of
from gateway.portal.views.account_requests import OUTCOMES, DecisionForm
from gateway.portal.views.base import form_page, page, refusal_page
from jobs.usage.account_totals import with_usage

PAGE = 100
_DECISIONS = {
    EventKind.REQUEST_TUTOR_APPROVED: "approve",
    EventKind.REQUEST_NEEDS_INFO: "ask",
    EventKind.REQUEST_REJECTED: "reject",
}


@csrf_exempt  # the key is the only authority here, and a mail program's browser may keep no cookies
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def tutor_link(request: HttpRequest) -> HttpResponse:
    key = request.POST.get("key") or request.GET.get("key", "")
    try:
        response = _decide_by_link(request, key)
    except Refusal as refusal:
        response = _decided_already(request, key) or refusal_page(request, "This link does not work", refusal)
    # `no-referrer` would also blank the Origin header, which the other forms on the page need.
    response["Referrer-Policy"] = "strict-origin"
    return response


def _decide_by_link(request: HttpRequest, key: str) -> HttpResponse:
    asked = request_of_link(key)
    form = DecisionForm(posted(request))
    if outcome := form.carry_out(asked, None):
        return render(request, "portal/tutor_done.html", {"asked": asked, "outcome": outcome})
    return form_page(request, "tutor", form, asked=request_of_link(key), key=key, history=history_of(asked))


def _decided_already(request: HttpRequest, key: str) -> HttpResponse | None:
    """Show the tutor their own decision, as after a second click or a reload."""
    if not (found := decision_by_link(key)):
        return None
    asked, kind = found
    return render(request, "portal/tutor_done.html", {"asked": asked, "outcome": OUTCOMES[_DECISIONS[kind]]})


@page("GET")
def students(request: HttpRequest, user: User) -> HttpResponse:
    accounts = with_usage(accounts_tutored_by(user)).order_by("-expires_at", "owner__email", "pk")
    agreed = visible_requests(user).filter(tutor_email=user.email, tutor_agreed_at__isnull=False)
    context = {
        "waiting": _waiting(user),
        "agreed": agreed.order_by("-tutor_agreed_at")[:PAGE],
        "accounts": Paginator(accounts, PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "portal/students.html", context)


@page("POST")
def approve_several(request: HttpRequest, user: User) -> HttpResponse:
    """Approve the ticked requests.

    Each is named with the revision that the tutor saw, so that nobody agrees to what they have not read.
    """
    chosen = set(request.POST.getlist("listed" if "all" in request.POST else "chosen"))
    unchanged = [asked for asked in _waiting(user) if f"{asked.pk}/{asked.revision}" in chosen]
    done = 0
    for asked in unchanged:
        try:
            review.approve(request=asked, actor=user, approval=Approval())
            done += 1
        except Refusal as refusal:
            messages.error(request, f"{asked.applicant}: {refusal}")
    if done:
        messages.success(request, f"You have agreed to {done} request{pluralize(done)}.")
    if stale := len(chosen) - len(unchanged):
        messages.warning(request, f"{stale} of them changed or ended since you read the list. Look at it again.")
    if not chosen:
        messages.warning(request, "Tick the requests that you agree to.")
    return redirect("students")


def _waiting(user: User) -> list[AccountRequest]:
    waiting = visible_requests(user).filter(tutor_email=user.email, state=AccountRequest.State.PENDING_TUTOR)
    return list(waiting.order_by("waiting_since")[:PAGE])
