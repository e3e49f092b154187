"""Codes that people read off and type: consonants only, so that none looks like a digit and no word comes about."""

LETTERS = "BCDFGHJKLMNPQRSTVWXZ"


def format_code(number: int, groups: int) -> str:
    """Format a number as a code such as BCDF-GHJK. Each group holds 17 bits."""
    letters = "".join(LETTERS[number // len(LETTERS) ** place % len(LETTERS)] for place in range(4 * groups))
    return "-".join(letters[start : start + 4] for start in range(0, len(letters), 4))


def normalize_code(typed: str) -> str:
    return "".join(filter(str.isalnum, typed)).upper()
