"""The `Idempotency-Key` header."""

import re

from drf_spectacular.utils import OpenApiParameter
from rest_framework.request import Request

from core.codes import InputCode
from core.errors import Malformed, Problem

KEY = OpenApiParameter(
    "Idempotency-Key",
    location=OpenApiParameter.HEADER,
    description="Up to 255 characters. The same key and body again return what the first request made.",
)


def key_of(request: Request) -> str:
    key = request.headers.get(KEY.name, "").strip()
    if not re.fullmatch(r"[^\0]{0,255}", key):
        detail = "The key has more than 255 characters, or a NUL byte."
        raise Malformed(Problem(InputCode.INVALID_VALUE, detail, "Use a short key, such as a UUID.", KEY.name))
    return key
