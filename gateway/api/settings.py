from importlib.metadata import version
from typing import Any

REST_FRAMEWORK: dict[str, Any] = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "gateway.api.authentication.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["gateway.api.authentication.MayUseApi"],
    "DEFAULT_THROTTLE_CLASSES": ["gateway.api.throttling.TokenThrottle"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["gateway.api.bodies.JsonParser"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "gateway.api.bodies.OneFormat",
    "DEFAULT_FILTER_BACKENDS": ["gateway.api.pagination.Filters"],
    "DEFAULT_PAGINATION_CLASS": "gateway.api.pagination.Pages",
    "DEFAULT_SCHEMA_CLASS": "gateway.api.schema.Schema",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "gateway.api.errors.handle_exception",
    "UNICODE_JSON": False,
}

SPECTACULAR_SETTINGS = {
    "TITLE": "jobgate",
    "DESCRIPTION": (
        "Accounts and jobs on a university's GPU clusters. Send `Authorization: Bearer TOKEN`. "
        "Errors are RFC 9457 problem details, with every violation and its fix under `errors`."
    ),
    "VERSION": version("jobgate"),
    "LICENSE": {"name": "Apache-2.0", "identifier": "Apache-2.0"},
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "POSTPROCESSING_HOOKS": ["gateway.api.schema.defaults_in_words"],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    # Only the token counts in Swagger UI. With the session's cookie, a missing or revoked one would seem to work.
    "AUTHENTICATION_WHITELIST": ["gateway.api.authentication.BearerAuthentication"],
    "SWAGGER_UI_SETTINGS": (
        "{deepLinking: true, validatorUrl: null, requestInterceptor: request => ({...request, credentials: 'omit'})}"
    ),
}
