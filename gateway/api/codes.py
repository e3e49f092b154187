from core.errors import Code


class HttpCode(Code):
    """Requests that get no further than the API's door."""

    MALFORMED_REQUEST = "malformed_request", "The body is not JSON, or the request is not one that HTTP allows."
    NESTED_TOO_DEEPLY = "nested_too_deeply", "The JSON has more levels than any request needs."
    NOT_AUTHENTICATED = "not_authenticated", "The token is missing, unknown, revoked or expired."
    FORBIDDEN = "forbidden", "A browser's request lacks its CSRF token, or the route is for administrators."
    NOT_FOUND = "not_found", "There is no such route or object, or it is someone else's."
    METHOD_NOT_ALLOWED = "method_not_allowed", "The route does not take this method."
    REQUEST_TIMEOUT = "request_timeout", "The body stopped arriving."
    LENGTH_REQUIRED = "length_required", "The body came without `Content-Length`."
    BODY_TOO_LARGE = "body_too_large", "The body has too many bytes, or too many values."
    UNSUPPORTED_MEDIA_TYPE = "unsupported_media_type", "The body is not sent as `application/json`."
    TOO_MANY_REQUESTS = (
        "too_many_requests",
        "The token, person or address is over its rate or share. See `Retry-After`.",
    )
    SERVER_ERROR = "server_error", "A fault of the gateway."
    DATA_FOLDER_FULL = "data_folder_full", "The gateway's own disk is full, so it can store nothing."
    DATABASE_UNAVAILABLE = "database_unavailable", "The gateway's database does not answer. See `Retry-After`."
