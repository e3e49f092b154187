"""Hiding a job's secrets in a piece of its log."""

from collections.abc import Collection
from itertools import groupby

from jobs.logs.read import without_colours

PLACEHOLDER = "[secret]"
PIECE_LENGTH = 8


def hide_secrets(text: str, secrets: Collection[str], *, is_cut: bool) -> str:
    """Replace each line of a secret, and any piece of one that has PIECE_LENGTH characters.

    Only visible characters are compared, so it does not matter how a secret was indented, wrapped or cut short.
    `is_cut` says that the text begins in the middle of a line, and so perhaps with a shorter rest of a secret.
    """
    if not secrets:
        return text
    places = [index for index, character in enumerate(text) if _is_visible(character)]
    visible = "".join(text[index] for index in places)
    pieces = _pieces_of(secrets)
    hidden = set(places[: PIECE_LENGTH - 1] if is_cut else ())
    for start in range(len(visible)):
        for end in range(start + 1, start + PIECE_LENGTH + 1):
            if visible[start:end] in pieces:
                hidden.update(range(places[start], places[min(end, len(places)) - 1] + 1))
    runs = groupby(enumerate(text), lambda each: each[0] in hidden and each[1] != "\n")
    return "".join(PLACEHOLDER if is_hidden else "".join(character for _, character in run) for is_hidden, run in runs)


def _pieces_of(secrets: Collection[str]) -> set[str]:
    pieces: set[str] = set()
    for secret in secrets:
        lines = ["".join(filter(_is_visible, line)) for line in without_colours(secret).splitlines()]
        whole = "".join(lines)
        pieces.update(line for line in lines if line and len(line) < PIECE_LENGTH)
        pieces.update(whole[start : start + PIECE_LENGTH] for start in range(len(whole) - PIECE_LENGTH + 1))
    return pieces


def _is_visible(character: str) -> bool:
    return character.isprintable() and not character.isspace()
