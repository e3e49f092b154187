"""Settings come from the JOBGATE_* variables of `gateway.variables`."""

import re
from email.utils import formataddr
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.utils.functional import lazy

from gateway import home
from gateway.api.settings import REST_FRAMEWORK, SPECTACULAR_SETTINGS  # noqa: F401
from gateway.tunnel.addresses import USUAL_TUNNEL_PORT, apps_url, tunnel_url
from gateway.variables import existing_path, filled, matching, networks, number, text, time_zone, words

HOME = home.open_home(filled("HOME"))
KEY_IS_IN_FILE = not text("SECRET_KEY")
SECRET_KEY = text("SECRET_KEY")
OLD_SECRET_KEYS = "\n".join(text("OLD_SECRET_KEYS").split())
if KEY_IS_IN_FILE:
    home.secret_keys(HOME)
    # Read at each use, so that a rotation or a restore reaches the processes that are running.
    SECRET_KEY = lazy(lambda: home.secret_keys(HOME)[0], str)()
    OLD_SECRET_KEYS = lazy(lambda: "\n".join([*home.secret_keys(HOME)[1:], *text("OLD_SECRET_KEYS").split()]), str)()
DEBUG = False

PUBLIC_URL = text("URL").rstrip("/") or "http://127.0.0.1:8000"
if not re.match(r"https?://[^/]+$", PUBLIC_URL):
    raise environ.ImproperlyConfigured("JOBGATE_URL must be an address such as https://jobgate.example.edu")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", urlsplit(PUBLIC_URL).hostname]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
PROXIES = REST_FRAMEWORK["NUM_PROXIES"] = number("PROXIES")
NETWORKS = networks("NETWORKS")
IS_BEHIND_PROXY = bool(PROXIES) or PUBLIC_URL.startswith("https:")
TUNNEL_URL = text("TUNNEL_URL").rstrip("/") or tunnel_url(PUBLIC_URL, USUAL_TUNNEL_PORT, IS_BEHIND_PROXY)
APPS_URL = text("APPS_URL").rstrip("/").lower() or apps_url(TUNNEL_URL)
for name, url in {"TUNNEL_URL": TUNNEL_URL, "APPS_URL": APPS_URL}.items():
    if url and not re.fullmatch(r"https?://[^/*]+", url):
        raise environ.ImproperlyConfigured(f"JOBGATE_{name} must be an address such as https://apps.example.edu")
if PUBLIC_URL.startswith("https:"):
    # A script on an app's page can set cookies for the whole domain, but none whose name starts so.
    SESSION_COOKIE_NAME = "__Host-sessionid"
    CSRF_COOKIE_NAME = "__Host-csrftoken"
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True  # of the gateway's own name, not the university's
    SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|metrics)/?$"]  # these are asked past the proxy
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")

GATEWAY_NAME = " ".join(filled("NAME").split())
LOGO_FILE = existing_path("LOGO", Path.is_file)
COLOUR = matching("COLOUR", "#?([0-9A-Fa-f]{3}){1,2}", "#7a003f")
HELP_EMAIL = matching("HELP_EMAIL", r"[^\s@<>]+@[^\s@<>]+", "help@example.edu")
IMPRINT_URL = matching("IMPRINT_URL", r"https?://\S+", "https://example.edu/imprint")
PRIVACY_URL = matching("PRIVACY_URL", r"https?://\S+", "https://example.edu/privacy")
TEMPLATE_FOLDER = existing_path("TEMPLATES", Path.is_dir)

WEB_PROCESSES = number("WEB_PROCESSES", least=1, most=64) if text("WEB_PROCESSES") else None
MAX_OPEN_JOBS = number("MAX_OPEN_JOBS")
REQUESTS_PER_TOKEN = number("REQUESTS_PER_TOKEN")
REQUESTS_PER_ADDRESS = number("REQUESTS_PER_ADDRESS")
IDLE_SECONDS = number("IDLE_SECONDS", least=1, most=86400)
DATA_UPLOAD_MAX_MEMORY_SIZE = 8 << 20  # a script of 1 MiB may be six times that as JSON
WEBHOOK_NETWORKS = networks("WEBHOOK_NETWORKS")
METRICS_TOKEN = text("METRICS_TOKEN")
HEARTBEAT_FILE = text("HEARTBEAT_FILE")
JOB_FOLDER_DAYS = number("JOB_FOLDER_DAYS", most=36500)
EVENT_DAYS = number("EVENT_DAYS", most=36500)

database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "jobgate.sqlite3"}
if text("DATABASE_URL"):
    database = environ.Env.db_url_config(text("DATABASE_URL"))
if database["ENGINE"].endswith("sqlite3"):
    # Each connection has a page cache of its own, which any other's write empties. By default it grows to 2 MiB.
    pragmas = "PRAGMA journal_mode=WAL; PRAGMA cache_size=-256"
    database["OPTIONS"] = {"transaction_mode": "IMMEDIATE", "timeout": 30, "init_command": pragmas}
    database["ENGINE"] = "gateway.sqlite"
else:
    # The pool keeps hundreds of threads within PostgreSQL's 100 connections, and drops those that a restart broke.
    pool = {"min_size": 1, "max_size": 15, "timeout": 5, "reconnect_timeout": 5}
    database["OPTIONS"] = {"connect_timeout": 5, "pool": pool} | database.get("OPTIONS", {})
    database["ENGINE"] = "gateway.postgres"
DATABASES = {"default": database}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CELERY_BROKER_URL = text("BROKER_URL")
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {"socket_timeout": 5, "socket_connect_timeout": 2}
if not CELERY_BROKER_URL:
    (messages := HOME / "broker").mkdir(exist_ok=True)
    CELERY_BROKER_TRANSPORT = "worker.folder_broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = dict.fromkeys(["data_folder_in", "data_folder_out", "control_folder"], messages)
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_TASK_IGNORE_RESULT = True

EMAIL_BACKEND = "django.core.mail.backends.filebased.EmailBackend"
EMAIL_FILE_PATH = HOME / "mail"
if text("EMAIL_URL"):
    globals().update(environ.Env.email_url_config(text("EMAIL_URL")))
if not globals().get("EMAIL_PORT"):
    EMAIL_PORT = 465 if globals().get("EMAIL_USE_SSL") else 587 if globals().get("EMAIL_USE_TLS") else 25
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = (
    text("EMAIL_FROM") or f"jobgate@{urlsplit(PUBLIC_URL).hostname if 'https:' in PUBLIC_URL else 'localhost'}"
)
if text("NAME") and "<" not in DEFAULT_FROM_EMAIL:
    DEFAULT_FROM_EMAIL = formataddr((GATEWAY_NAME, DEFAULT_FROM_EMAIL))

INSTALLED_APPS = [
    "gateway.portal",
    "gateway.auth",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "django_htmx",
    "sites",
    "accounts",
    "jobs",
    "gateway.admin",
]
MIDDLEWARE = [
    "gateway.monitoring.json_logs.log_requests",
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "gateway.slow_clients.middleware.share_long_replies",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "gateway.auth.networks.only_own_networks",
    "gateway.api.middleware.guard",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "gateway.slow_clients.middleware.receive_body",
    "gateway.form_posts.middleware.FormPosts",
]
ROOT_URLCONF = "gateway.urls"
WSGI_APPLICATION = "gateway.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [TEMPLATE_FOLDER] if TEMPLATE_FOLDER else [],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # serve from the installed packages, with no `collectstatic` step

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        **dict.fromkeys(["default-src", "base-uri", "frame-ancestors"], ("'none'",)),
        **dict.fromkeys(["script-src", "style-src", "connect-src", "font-src", "form-action"], ("'self'",)),
        "img-src": ("'self'", "data:"),
    }
}
CSRF_FAILURE_VIEW = "gateway.auth.errors.csrf_failure"

LOGIN_URL = LOGOUT_REDIRECT_URL = "sign_in"
LOGIN_REDIRECT_URL = "/"
AUTHENTICATION_BACKENDS = ["django.contrib.auth.backends.ModelBackend", "gateway.auth.session.OneFactorBackend"]
SECOND_FACTOR_REQUIRED = True
AUTH_USER_MODEL = "accounts.User"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.ScryptPasswordHasher"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

OIDC_ISSUER = text("OIDC_ISSUER").removesuffix("/.well-known/openid-configuration")
OIDC_CLIENT_ID = text("OIDC_CLIENT_ID")
OIDC_CLIENT_SECRET = text("OIDC_CLIENT_SECRET")
if OIDC_ISSUER and not re.match(r"https://|http://(localhost|127\.0\.0\.1)(:\d+)?(/|$)", OIDC_ISSUER):
    raise environ.ImproperlyConfigured("JOBGATE_OIDC_ISSUER must be an address such as https://login.example.edu")
if len({bool(OIDC_ISSUER), bool(OIDC_CLIENT_ID), bool(OIDC_CLIENT_SECRET)}) > 1:
    raise environ.ImproperlyConfigured("set all of JOBGATE_OIDC_ISSUER, _CLIENT_ID and _CLIENT_SECRET, or none")
OIDC_NAME = filled("OIDC_NAME")
OIDC_SCOPES = " ".join(["openid", "email", *words("OIDC_SCOPES")])
OIDC_CLAIM = text("OIDC_CLAIM")
OIDC_TRUSTED_DOMAINS = [domain.lstrip("@") for domain in words("OIDC_TRUSTED_DOMAINS")]
OIDC_INSTITUTE = text("OIDC_INSTITUTE")
OIDC_EMPLOYEES = {each.strip().lower() for each in text("OIDC_EMPLOYEES").split(",")} - {""}
OIDC_MEMBERS = {each.strip().lower() for each in text("OIDC_MEMBERS").split(",")} - {""}

TIME_ZONE = time_zone("TIME_ZONE")
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "gateway.monitoring.json_logs.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": filled("LOG_LEVEL").upper()},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "celery": {"level": "WARNING"},
        "kombu": {"level": "ERROR"},
        "asyncssh": {"level": "ERROR"},
        "paramiko": {"level": "CRITICAL"},  # its failures reach us as exceptions
    },
}
