"""Reading a scheduler's option that a profile adds to every job."""

import re
import shlex

from core.validation import BadValue, quote_value


def option_words(text: str) -> list[str]:
    try:
        words = shlex.split(text)
    except ValueError:
        raise BadValue(f"{quote_value(text)} has an open quote.", "Close it.") from None
    if not words or not re.match(r"--?\w", words[0]):
        raise BadValue(f"{quote_value(text)} is not an option.", "Write it as on the command line, with its hyphens.")
    return words


def set_by_jobgate(option: str) -> BadValue:
    return BadValue(
        f"jobgate sets {option} for each job.", "Remove it. Queues, limits and defaults have their own keys."
    )
