"""What #SBATCH lines mean."""

import re

from core.codes import InputCode
from core.validation import BadValue, nearest, quote_value
from sites.directives.dialect import Dialect
from sites.directives.lines import Line, words
from sites.directives.parsed import Requested, read_count, unreadable
from sites.directives.reader import Reader, refusal
from sites.profiles.model import Profile
from sites.profiles.names import models_named
from sites.schedulers.slurm.directives import option_tables as table
from sites.schedulers.slurm.directives.amounts import Amounts
from sites.schedulers.slurm.directives.syntax import (
    WORD_PIECES,
    Option,
    options,
    read_gpus,
    read_hosts,
    read_signal,
    read_size,
    read_time,
)
from sites.schedulers.slurm.settings import SlurmSettings
from sites.specs.arrays import parse_array
from sites.specs.diagnostics import Diagnostics
from sites.specs.verdict import Occasion

_MAIL: dict[str, list[Occasion]] = {"BEGIN": ["start"], "END": ["end"], "FAIL": ["fail"], "NONE": []}
_MAIL["ALL"] = ["start", "end", "fail"]
_OTHER_MAIL = "REQUEUE|INVALID_DEPEND|STAGE_OUT|ARRAY_TASKS|TIME_LIMIT(_[589]0)?"

_TEXTS = {"job-name": "name", "chdir": "workdir", "input": "stdin", "output": "stdout", "error": "stderr"}
_NO_EFFECT = {
    "comment": "The gateway writes the job's comment itself. Use `labels` for your own notes.",
    "mail-user": "Mail goes to the job's owner, at the address that the gateway knows.",
    "get-user-env": "Every job starts from the login environment already.",
    "parsable": "It only changes what sbatch prints.",
    "quiet": "It only changes what sbatch prints.",
    "verbose": "It only changes what sbatch prints.",
}


def read_sbatch(reader: "SbatchReader", lines: list[Line]) -> Requested:
    found = reader.found
    given = options(words(lines, found, WORD_PIECES, backslash_escapes=True), found, reader.slurm.plugin_options)
    last = {option.name: option for option in given}
    for option in given:
        if last[option.name] is option or option.name == "mail-type":
            reader.line = option.line
            with found.reading(option.line):
                reader.read(option)
    reader.requested.join_output = not reader.requested.stderr
    Amounts(reader.requested, found, last, reader.amounts, reader.hosts).combine()
    return reader.requested


class SbatchReader(Reader):
    def __init__(self, dialect: Dialect, profile: Profile, native: Dialect, found: Diagnostics) -> None:
        super().__init__(dialect, profile, native, found)
        self.slurm = profile.settings(SlurmSettings)
        self.amounts: dict[str, int] = {}
        self.hosts: list[str] = []

    def read(self, option: Option) -> None:
        name, value, _ = option
        if name in table.REFUSED:
            raise refusal(f"--{name}", *table.REFUSED[name])
        if name in self.slurm.plugin_options:
            self._pass_on_unless_the_site_sets_it(name, f"--{name}={value}" if value else f"--{name}", r"[^\x00-\x1f]*")
        elif name in table.HARMLESS:
            bare = not value and name in table.WITHOUT_VALUE | table.OPTIONAL_VALUE
            option_text = f"--{name}" if bare else f"--{name}={value}"
            self._pass_on_unless_the_site_sets_it(name, option_text, table.HARMLESS[name])
        elif name in _NO_EFFECT:
            self.ignore(f"--{name} has no effect. {_NO_EFFECT[name]}")
        elif name in _TEXTS:
            setattr(self.requested, _TEXTS[name], value or None)
            self.note(_TEXTS[name])
        elif name in ("account", "qos", "reservation", "partition"):
            self._site_name(name, value)
        elif name in table.AMOUNTS and name != "gres":
            self._amount(name, value)
        else:
            getattr(self, f"_{name.replace('-', '_')}")(value)

    def _pass_on_unless_the_site_sets_it(self, name: str, option: str, pattern: str) -> None:
        value = option.partition("=")[2]
        own = self.slurm.value_of(name)
        if own is None:
            self.pass_on_if_harmless(pattern, value, option)
        elif own != value:
            self.ignore(f"--{name} has no effect: {self.profile.name} sets it to {quote_value(own)} for every job.")

    def _site_name(self, name: str, value: str) -> None:
        if self.requested.translated and not (name == "partition" and value in self.profile.queues):
            self.leave_behind(f"--{name}={value}")
        elif name == "partition":
            self.requested.queues = [queue for queue in value.split(",") if queue]
            self.note("queue")
        else:
            setattr(self.requested, name, value or None)
            self.note(name)

    def _amount(self, name: str, value: str) -> None:
        field = table.AMOUNTS[name][0]
        if field == "gpus":
            model, self.amounts[name] = read_gpus(value)
            if model:
                self._models([model])
                self.requested.typed_gpu_options.add(name)
        else:
            self.amounts[name] = read_size(value) if field == "memory" else read_count(value)

    def _models(self, models: list[str]) -> None:
        if earlier := self.requested.gpu_models:
            allowed = models_named(earlier, self.profile)
            if not (models := [model for model in models_named(models, self.profile) if model in allowed]):
                detail = f"Another option already asks for {quote_value(' or '.join(earlier))}."
                raise BadValue(detail, "Name one GPU model.", InputCode.CONFLICTING_OPTIONS)
        self.requested.gpu_models = models
        self.note("gpu_model")

    def _gres(self, value: str) -> None:
        for entry in value.split(","):
            name, _, rest = re.sub("^gres[:/]", "", entry).partition(":")
            if name.lower() == "gpu" and "gres" in self.amounts:
                raise BadValue("A job cannot mix GPU types.", "Name gpu once.", InputCode.CONFLICTING_OPTIONS)
            if name.lower() == "gpu":
                self._amount("gres", rest or "1")
            else:
                self._other_gres(name, rest)

    def _other_gres(self, name: str, count: str) -> None:
        entry = f"{name}:{count}" if count else name
        known = self.slurm.other_gres
        is_gpu_memory = name in ("gpumem", "gpu_mem", "vram")
        if is_gpu_memory:
            self.requested.gpu_memory = read_size(count)
            self.note("gpu_memory")
        if not re.fullmatch(r"[\w.-]+", name) or not re.fullmatch(r"[\w.:-]*", count):
            raise unreadable(entry, "a generic resource", "gpu:2")
        if name in known or entry in (self.slurm.value_of("gres") or "").split(","):
            self.requested.gres.append(entry)
        elif is_gpu_memory or name.lower() == "none":
            return
        elif name.lower() == "gpus" or models_named([name], self.profile):
            raise unreadable(entry, "how --gres names GPUs", "gpu:2 or gpu:TYPE:2")
        elif self.requested.translated:
            self.leave_behind(f"--gres={entry}")
        else:
            match = nearest(name, ["gpu", *known], cutoff=0.6)
            fix = f"Use {match}, if that is what you meant." if match else "Remove it."
            detail = f"{self.profile.name} has no generic resource {quote_value(name)}."
            raise BadValue(detail, fix, InputCode.UNKNOWN_OPTION)

    def _constraint(self, value: str) -> None:
        known = [*self.slurm.other_features, *self.slurm.required_features]
        for term in filter(None, re.split("[&,]", value)):
            choices = term.strip("[]()").split("|")
            if term in self.slurm.required_features:
                continue
            if models_named(choices, self.profile):
                self._models(choices)
            elif self.requested.translated:
                self.leave_behind(f"--constraint={term}")
            elif all(choice in known for choice in choices):
                self.requested.features.append("|".join(choices))
            else:
                features = [*known, *(gpu.feature for gpu in self.profile.gpus.values() if gpu.feature)]
                match = nearest(choices[0], features, cutoff=0.7)
                fix = f"Use {match}, if that is what you meant." if match else "Remove it."
                detail = f"No node of {self.profile.name} has the feature {quote_value(term)}."
                raise BadValue(detail, fix, InputCode.UNKNOWN_OPTION)

    def _nodes(self, value: str) -> None:
        first, _, last = value.partition("-")
        least = read_count(first)
        most = read_count(last, least=least) if last else least
        self.note("nodes")
        if most == least:
            self.requested.nodes = self.requested.written_nodes = least
        else:
            self.requested.node_range = least, most
            detail = f"A job's size is fixed when it is checked: of {value} nodes it gets the fewest that will do."
            self.ignore(detail, "Give one number.")

    def _nodelist(self, value: str) -> None:
        if value:
            self.hosts = read_hosts(value)
            self.pass_on(f"--nodelist={value}")

    def _overcommit(self, value: str) -> None:
        if self.requested.translated:
            self.leave_behind("--overcommit")
        else:
            self.requested.overcommit = True

    def _exclusive(self, value: str) -> None:
        self.note("exclusive")
        if value.lower() in ("", "exclusive"):
            self.requested.exclusive = True
        elif value.lower() in ("user", "mcs"):
            self.requested.excludes_other_users = not self.requested.translated
            self.pass_on(f"--exclusive={value}")
        elif value.lower() == "topo":
            raise refusal(
                "--exclusive=topo", "it keeps others from nodes that the job does not get", "Use --exclusive."
            )
        else:
            raise unreadable(value, "a kind of --exclusive", "user")

    def _dependency(self, value: str) -> None:
        if value.lower() == "singleton":
            self.requested.singleton = True
            self.note("singleton")
            self._set_variable("SLURM_JOB_DEPENDENCY", value)
        elif value:
            reason = "the scheduler's ids may be other people's jobs"
            raise refusal(quote_value(f"--dependency={value}"), reason, "Use `depends_on` or `after` in the request.")

    def _ignore_pbs(self, value: str) -> None:
        self.requested.ignores_pbs = True

    def _set_variable(self, name: str, value: str) -> None:
        if not self.requested.translated:
            self.requested.variables[name] = value

    def _time(self, value: str) -> None:
        self.requested.walltime = read_time(value)
        self.note("walltime")

    def _tmp(self, value: str) -> None:
        self.requested.disk = read_size(value)
        self.note("disk")

    def _array(self, value: str) -> None:
        self.requested.array = parse_array(value)
        self.note("array")

    def _hold(self, value: str) -> None:
        self.requested.hold = True

    def _open_mode(self, value: str) -> None:
        if value.lower()[:1] not in ("a", "t"):
            raise unreadable(value, "a way to open a file", "append or truncate")
        self.requested.append_output = value.lower().startswith("a")
        self._set_variable("SLURM_OPEN_MODE", value.lower()[0])

    def _export(self, value: str) -> None:
        for entry in value.split(","):
            if entry.upper() not in ("ALL", "NONE", "NIL", ""):
                self.export(entry)
        if value.upper() not in ("ALL", ""):
            self._set_variable("SLURM_EXPORT_ENV", value)

    def _mail_type(self, value: str) -> None:
        for kind in value.upper().split(","):
            if kind in _MAIL:
                self.requested.notify += _MAIL[kind]
            elif re.fullmatch(_OTHER_MAIL, kind):
                self.ignore(f"The gateway sends no mail on {kind}, only at a job's start, end or failure.")
            else:
                raise unreadable(kind, "an occasion for mail", "BEGIN, END, FAIL or ALL")

    def _signal(self, value: str) -> None:
        signal = read_signal(value)
        if self.requested.translated:
            self.requested.signal = signal
            self.note("signal")
        else:
            self.pass_on(f"--signal={value}")
