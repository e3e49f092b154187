"""A request's page, with the steps that its applicant and its tutor take there."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from accounts.models import AccountRequest, User
from accounts.permissions import require_applicant, visible_requests
from accounts.requests import review, submit
from accounts.schemas import Approval, Remark, Revision
from core.validation import validate
from gateway.portal.forms.base import Form, Paragraphs
from gateway.portal.progress import history_of, steps_of
from gateway.portal.views.base import announced, form_page, page

OUTCOMES = {
    "approve": "Thank you. Your consent is recorded.",
    "ask": "Your question is sent. You get a mail when there is an answer.",
    "reject": "You have declined the request. The applicant is told.",
}


class AnswerForm(Form):
    note = Paragraphs(label="Your answer")
    revision = forms.IntegerField(widget=forms.HiddenInput)


class DecisionForm(Form):
    note = Paragraphs(
        label="A note, your question, or why you decline",
        required=False,
        help_text="The applicant and the administrators see it.",
    )
    revision = forms.IntegerField(widget=forms.HiddenInput)
    decision = forms.ChoiceField(choices=OUTCOMES.items(), widget=forms.HiddenInput)

    def carry_out(self, asked: AccountRequest, actor: User | None) -> str | None:
        """Return what to tell the decider, if it went through."""
        if not self.is_valid():
            return None
        words = self.given
        decision = words.pop("decision")
        if decision == "reject" and "note" not in words:
            self.add_error("note", "Say why you decline, so that the applicant knows what to do next.")
            return None
        with self.showing_refusals():
            if decision == "approve":
                review.approve(request=asked, actor=actor, approval=validate(Approval, words))
            else:
                decide = review.reject if decision == "reject" else review.request_information
                decide(request=asked, actor=actor, remark=validate(Remark, words))
            return OUTCOMES[decision]
        return None


@page("GET")
def request_page(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    asked = _find(user, pk)
    return _show(request, user, asked, AnswerForm() if user == asked.applicant else DecisionForm())


@page("POST")
def answer(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    asked = _find(user, pk)
    form = AnswerForm(request.POST)
    require_applicant(asked, user)
    if form.is_valid():
        with form.showing_refusals():
            submit.revise(request=asked, actor=user, revision=validate(Revision, form.given))
            messages.success(request, "Your answer is sent.")
            return redirect("request", pk)
    return _show(request, user, _find(user, pk), form)


@page("POST")
def decide(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    form = DecisionForm(request.POST)
    if outcome := form.carry_out(_find(user, pk), user):
        messages.success(request, outcome)
        return redirect("request", pk)
    return _show(request, user, _find(user, pk), form)


@page("POST")
def withdraw(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    with announced(request, "Your request is withdrawn."):
        submit.withdraw(request=_find(user, pk), actor=user)
    return redirect("request", pk)


def _find(user: User, pk: UUID) -> AccountRequest:
    return get_object_or_404(visible_requests(user), pk=pk)


def _show(request: HttpRequest, user: User, asked: AccountRequest, form: Form) -> HttpResponse:
    roles = {
        "is_applicant": user == asked.applicant,
        "is_tutor": user.email == asked.tutor_email,
        "is_admin": user.administers(asked.site_id),
    }
    return form_page(request, "request", form, asked=asked, steps=steps_of(asked), history=history_of(asked), **roles)
