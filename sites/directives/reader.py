"""The base of each scheduler's reader of directives."""

import re

from core.codes import InputCode
from core.validation import BadValue, quote_value
from sites.codes import AdviceCode
from sites.directives.dialect import Dialect
from sites.directives.parsed import Requested
from sites.profiles.model import Profile
from sites.specs.diagnostics import Diagnostics
from sites.specs.job import check_variable


class Reader:
    """Fills `requested` option by option. `line` is that of the option at hand."""

    def __init__(self, dialect: Dialect, profile: Profile, native: Dialect, found: Diagnostics) -> None:
        self.dialect = dialect
        self.native = native
        self.profile = profile
        self.found = found
        self.requested = Requested(dialect.name, translated=dialect is not native)
        self.line = 0

    def note(self, field: str) -> None:
        """Remember that this line set the field, so that a later refusal can point to it."""
        self.found.lines[field] = self.line

    def ignore(self, detail: str, fix: str = "Remove it.") -> None:
        self.found.warn(AdviceCode.DIRECTIVE_IGNORED, self.line, detail, fix)

    def leave_behind(self, option: str) -> None:
        detail = (
            f"{quote_value(option)} does not carry over to {self.native.title} on {self.profile.name}, and is left out."
        )
        self.found.warn(AdviceCode.NOT_TRANSLATED, self.line, detail, "Remove it, if the job can do without.")

    def pass_on(self, *words: str) -> None:
        if not self.requested.translated:
            self.requested.passed_on.append(list(words))
        elif equivalent := self._native_equivalent(" ".join(words)):
            self.requested.passed_on.append(equivalent.split())
        else:
            self.leave_behind(" ".join(words))

    def _native_equivalent(self, option: str) -> str | None:
        meaning = self.dialect.requeue_options.get(option.lower())
        return next((own for own, its_meaning in self.native.requeue_options.items() if its_meaning is meaning), None)

    def pass_on_if_harmless(self, pattern: str, value: str, *words: str) -> None:
        if len(value) > 1000 or not re.fullmatch(pattern, value, re.ASCII):
            detail = (
                f"{quote_value(' '.join(words))} cannot be passed on: its value is unreadable, or could add to the job."
            )
            raise BadValue(detail, "Correct the value, or remove the option.", InputCode.OPTION_REFUSED)
        self.pass_on(*words)

    def export(self, assignment: str) -> None:
        name, equals, value = assignment.partition("=")
        if not equals:
            self.ignore(f"Your shell's {quote_value(name)} does not reach the gateway.", "Give its value in `env`.")
            return
        self.requested.env[check_variable(name)] = value
        if "$" in value:
            self.ignore(
                f"Variables are not expanded in directives: {name} is {quote_value(value)}.", "Set it in the script."
            )


def refusal(option: str, reason: str, fix: str) -> BadValue:
    return BadValue(f"{option} cannot be used through jobgate: {reason}.", fix, InputCode.OPTION_REFUSED)
