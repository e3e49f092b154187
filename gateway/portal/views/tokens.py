"""A person's API tokens."""

from uuid import UUID

from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone

from accounts.models import User
from accounts.permissions import accounts_used_by
from accounts.users.tokens import TokenSpec, add_token, revoke_token
from core.validation import validate
from gateway.form_posts.resend import ask_first
from gateway.portal.forms.base import Form, account_choice, posted, text
from gateway.portal.views.base import announced, form_page, page


class TokenForm(Form):
    name = text("What is it for?", "e.g. laptop")
    days = forms.IntegerField(label="Days until it expires", initial=TokenSpec.model_fields["days"].default)
    read_only = forms.BooleanField(label="It can only read", required=False)

    def __init__(self, data: QueryDict | None, user: User) -> None:
        super().__init__(data)
        self.fields["account"] = account_choice("It opens", accounts_used_by(user), blank="Everything of mine")
        if user.is_staff:
            self.fields["admin"] = forms.BooleanField(
                label="It has my rights as an administrator",
                help_text="Whoever holds it can then act as an administrator, without a second factor.",
                required=False,
            )


@page("GET", "POST")
def tokens(request: HttpRequest, user: User) -> HttpResponse:
    """List and create tokens.

    The secret goes straight into the reply: a redirect would have to keep it in a cookie or the database.
    """
    form = TokenForm(posted(request), user)
    secret = None
    if form.is_valid():
        with form.showing_refusals():
            _token, secret = add_token(user=user, spec=validate(TokenSpec, form.given))
            form = TokenForm(None, user)
    rows = user.tokens.select_related("account").order_by("-created_at")
    context = {"tokens": rows, "secret": secret, "url": settings.PUBLIC_URL, "now": timezone.now()}
    return form_page(request, "tokens", form, has_acted=bool(secret), **context)


@page("POST")
def revoke(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    token = get_object_or_404(user.tokens, pk=pk)
    text = "Programs that use it stop working at once."
    if question := ask_first(request, f"Revoke the token “{token.name}”?", text, "Revoke the token", "/tokens"):
        return question
    with announced(request, f"The token “{token.name}” is revoked."):
        revoke_token(token=token, actor=user)
    return redirect("tokens")
