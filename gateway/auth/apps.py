from django.apps import AppConfig


class SignInConfig(AppConfig):
    name = "gateway.auth"
    label = "signin"  # django.contrib.auth owns the label "auth"
