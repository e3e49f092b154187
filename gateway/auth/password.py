"""Signing in by password, on the portal's page and on the admin's."""

from contextlib import suppress
from typing import Any

from django.contrib import admin
from django.contrib.admin.forms import AdminAuthenticationForm
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.http import HttpResponse

from accounts.auth.rate_limits import Limit, TooManyAttempts, counting_failure
from accounts.users.addresses import clean_address
from core.validation import BadValue
from gateway.auth.networks import client_of
from gateway.auth.pages import words_of
from gateway.auth.session import Proof, destination_of, enter


class PasswordForm(AuthenticationForm):
    error_messages = {"invalid_login": "The address or the password is wrong. Check both, or sign in another way."}

    def clean_username(self) -> str:
        typed: str = self.cleaned_data["username"]
        with suppress(BadValue):
            return clean_address(typed)
        return typed

    def clean(self) -> dict[str, Any]:
        assert self.request
        email = self.cleaned_data.get("username", "").lower()
        client = client_of(self.request)
        # The limit for a whole network spares the processor. It shuts nobody out: the other ways in stay open.
        limits = {f"for {email} from {client}": 10, f"for {email}": 50, f"from {client}": 200}
        try:
            with counting_failure(*(Limit(f"password {what}", tries, 15) for what, tries in limits.items())):
                return super().clean()
        except TooManyAttempts as refusal:
            raise ValidationError(words_of(refusal), "too_many") from None


class AdminPasswordForm(PasswordForm, AdminAuthenticationForm):
    pass


class PasswordView(LoginView):
    form_class: type[AuthenticationForm] = PasswordForm
    template_name = "signin/password.html"
    home = "/"

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        return enter(self.request, form.get_user(), Proof.PASSWORD, destination_of(self.request, self.home))

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        status = 429 if form.has_error(NON_FIELD_ERRORS, "too_many") else 200
        return self.render_to_response(self.get_context_data(form=form), status=status)


class AdminPasswordView(PasswordView):
    """Stands in for the admin's own view, which would open a session at once."""

    form_class = AdminPasswordForm
    template_name = "signin/admin_password.html"
    home = "/admin/"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        context |= admin.site.each_context(self.request)
        context |= {"title": "Log in", "app_path": self.request.path, "username": self.request.user.get_username()}
        return super().get_context_data(**context) | {"next": destination_of(self.request, self.home)}
