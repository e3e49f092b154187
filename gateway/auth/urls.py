from django.contrib.auth.views import LogoutView
from django.urls import path

from gateway.auth import email_code, oidc, password, two_factor

urlpatterns = [
    path("sign-in", email_code.sign_in, name="sign_in"),
    path("sign-in/code", email_code.take_code, name="sign_in_code"),
    path("sign-in/password", password.PasswordView.as_view(), name="sign_in_password"),
    path("sign-in/second-factor", two_factor.second_factor, name="second_factor"),
    path("sign-in/oidc", oidc.leave, name="sign_in_provider"),
    path("sign-in/oidc/callback", oidc.come_back, name="provider_return"),
    path("sign-out", LogoutView.as_view(), name="sign_out"),
    path("admin/login/", password.AdminPasswordView.as_view()),  # these come before the admin's own routes
]
