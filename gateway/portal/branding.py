"""The university's logo and colour, as files that pages load."""

from pathlib import Path

from django.conf import settings
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

Colour = tuple[int, ...]

WHITE = (255, 255, 255)
BLACK = (0, 0, 0)
# The backgrounds of `portal.css` on which the accent is hardest to read.
LIGHT_BACKGROUND = (230, 230, 230)
DARK_BACKGROUND = (52, 56, 66)
DARK_CARD = (25, 32, 42)
LEAST_CONTRAST = 4.5  # WCAG 2.1 AA


@require_safe
@cache_control(max_age=3600)
def logo(request: HttpRequest) -> FileResponse:
    if not settings.LOGO_FILE:
        raise Http404
    return FileResponse(Path(settings.LOGO_FILE).open("rb"))


@require_safe
@cache_control(max_age=3600)
def colours(request: HttpRequest) -> HttpResponse:
    if not (digits := settings.COLOUR.removeprefix("#")):
        raise Http404
    colour = tuple(bytes.fromhex(digits if len(digits) == 6 else "".join(digit * 2 for digit in digits)))
    dark = readable(colour, LIGHT_BACKGROUND, BLACK)
    light = readable(colour, DARK_BACKGROUND, WHITE)
    css = f""":root {{ --accent: {_css(dark)}; --accent-wash: {_css(_mixed(dark, WHITE, 0.91))}; }}
@media (prefers-color-scheme: dark) {{
  :root {{ --accent: {_css(light)}; --accent-wash: {_css(_mixed(light, DARK_CARD, 0.9))}; }}
}}
#header, .module caption, .module h2 {{ background: {_css(dark)}; }}
div.breadcrumbs {{ background: {_css(_mixed(dark, BLACK, 0.35))}; }}
#site-name a:link, #site-name a:visited {{ color: #fff; }}
"""
    return HttpResponse(css, content_type="text/css")


def readable(colour: Colour, background: Colour, towards: Colour) -> Colour:
    """Move a colour towards black or white, just until text in it can be read on the background."""
    steps = (_mixed(colour, towards, percent / 100) for percent in range(101))
    return next(each for each in steps if contrast(each, background) >= LEAST_CONTRAST)


def contrast(one: Colour, other: Colour) -> float:
    darker, lighter = sorted(map(_luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(colour: Colour) -> float:
    parts = (value / 255 for value in colour)
    red, green, blue = (part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def _mixed(colour: Colour, other: Colour, share: float) -> Colour:
    return tuple(round(own + (theirs - own) * share) for own, theirs in zip(colour, other, strict=True))


def _css(colour: Colour) -> str:
    return f"#{bytes(colour).hex()}"
