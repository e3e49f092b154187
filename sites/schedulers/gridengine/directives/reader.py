"""What #$ lines mean."""

import re
from dataclasses import replace

from sites.directives.dialect import Dialect
from sites.directives.lines import Line, words
from sites.directives.parsed import Requested, Signal, read_count, unreadable
from sites.directives.reader import refusal
from sites.profiles.model import Profile
from sites.schedulers.gridengine.directives import option_tables as table
from sites.schedulers.gridengine.directives.resources import ResourceReader
from sites.schedulers.gridengine.directives.syntax import WORD_PIECES, Option, options, read_yes
from sites.specs.arrays import parse_array
from sites.specs.diagnostics import Diagnostics
from sites.specs.verdict import Occasion

_MAIL: dict[str, Occasion] = {"b": "start", "e": "end", "a": "fail"}
_TEXTS = {"-N": "name", "-wd": "workdir", "-i": "stdin", "-o": "stdout", "-e": "stderr"}
_SITE_NAMES = {"-P": "account", "-ar": "reservation"}
_NO_EFFECT = {
    "-C": "jobgate reads the lines that start with #$.",
    "-M": "Mail goes to the job's owner, at the address that the gateway knows.",
    "-shell": "It concerns only binary jobs.",
    "-terse": "It only changes what qsub prints.",
    "-V": "Your shell's variables and modules do not reach the gateway: give them in `env` and `modules`.",
    "-w": "jobgate checks every job before it is sent.",
}
_ONLY_NO = {
    "-b": ("the script is what runs", "Write the command into the script."),
    "-now": ("a job waits in the gateway and in the queue", "Remove it."),
    "-sync": ("the gateway does not wait at the login node", "Remove it, and follow the job's state."),
}


def read_qsub(reader: "QsubReader", lines: list[Line], chosen_queue: str | None) -> Requested:
    found = reader.found
    for option in options(words(lines, found, WORD_PIECES, backslash_escapes=False), found):
        reader.line = option.line
        with found.reading(option.line):
            reader.read(option)
    reader.finish(chosen_queue)
    return reader.requested


class QsubReader(ResourceReader):
    def __init__(self, dialect: Dialect, profile: Profile, native: Dialect, found: Diagnostics) -> None:
        super().__init__(dialect, profile, native, found)
        self.requested.append_output = True  # Grid Engine never truncates
        self.soft_line: int | None = None  # -soft holds to the end of its line
        self.at_once: int | None = None
        self.resources: dict[str, tuple[str, int]] = {}

    def read(self, option: Option) -> None:
        name, arguments, _ = option
        value = " ".join(arguments)
        if name in table.HARMLESS:
            self.requested.passed_on = [words for words in self.requested.passed_on if words[0] != name]
            self.pass_on_if_harmless(table.HARMLESS[name], value, name, *arguments)
        elif name in _NO_EFFECT:
            self.ignore(f"{name} has no effect. {_NO_EFFECT[name]}")
        elif name in _ONLY_NO:
            if read_yes(value):
                raise refusal(f"{name} {value}", *_ONLY_NO[name])
        elif name in _SITE_NAMES and self.requested.translated:
            self.leave_behind(f"{name} {value}")
        elif field := _TEXTS.get(name) or _SITE_NAMES.get(name):
            setattr(self.requested, field, value or None)
            self.note(field)
        elif self.soft_line == self.line and name in ("-l", "-q"):
            self.ignore(f"{name} after -soft is only a wish, and is left out.", "Put -hard before it, or remove it.")
        else:
            getattr(self, f"_option_{name[1:]}")(*arguments)

    def _option_l(self, *lists: str) -> None:
        for entry in _entries(lists):
            name, equals, value = entry.partition("=")
            self.resources[name] = (value if equals else "true", self.line)

    def _option_q(self, *lists: str) -> None:
        for entry in _entries(lists):
            self.read_queue(entry)

    def _option_v(self, *lists: str) -> None:
        for entry in _entries(lists):
            self.export(entry)

    def _option_m(self, *lists: str) -> None:
        letters = "".join(_entries(lists))
        if set(letters) - set("beasn"):
            raise unreadable(letters, "a set of occasions for mail", "bea")
        if "s" in letters:
            self.ignore("The gateway sends no mail when a job is suspended.", "Remove the s.")
        wanted = [_MAIL[letter] for letter in letters if letter in _MAIL]
        self.requested.notify = [] if "n" in letters else self.requested.notify + wanted

    def _option_pe(self, name: str, slots: str) -> None:
        self.read_pe(name, slots)

    def _option_t(self, value: str) -> None:
        self.requested.array = parse_array(re.sub(r"^([0-9]+):", r"\1-", value))  # qsub takes 1:500 for 1-500
        self.note("array")

    def _option_tc(self, value: str) -> None:
        self.at_once = read_count(value, least=0)

    def _option_j(self, value: str) -> None:
        self.requested.join_output = read_yes(value)

    def _option_S(self, value: str) -> None:
        if not re.fullmatch(r"/[\w./+-]+", value):
            raise unreadable(value, "the path of a shell", "/bin/bash")
        self.requested.shell = value
        self.note("shell")

    def _option_cwd(self) -> None:
        self.requested.workdir = None

    def _option_h(self) -> None:
        self.requested.hold = True

    def _option_hard(self) -> None:
        self.soft_line = None

    def _option_soft(self) -> None:
        self.soft_line = self.line

    def _option_notify(self) -> None:
        if self.requested.translated:
            self.requested.signal = Signal("USR2", 60)
        else:
            self.pass_on("-notify")

    def finish(self, chosen_queue: str | None) -> None:
        for name, (value, line) in self.resources.items():
            if self.found.hopeless:
                break
            self.line = line
            with self.found.reading(self.line):
                self.read_resource(name, value)
        self.settle_resources(chosen_queue)
        if self.requested.array and self.at_once:
            self.requested.array = replace(self.requested.array, at_once=self.at_once)


def _entries(lists: tuple[str, ...]) -> list[str]:
    return [entry.strip() for text in lists for entry in text.split(",") if entry.strip()]
