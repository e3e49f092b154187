"""A profile's apps. `apps.toml` has those that come with jobgate."""

import tomllib
from importlib.resources import files
from typing import Literal, Self

from pydantic import Field, model_validator

from core.validation import BadValue, Line, Name, StrictModel, Text

_BUNDLED = tomllib.loads(files(__package__).joinpath("apps.toml").read_text())
_PATH = r"^/([!-.0-\[\]-~][!-~]*)?$"


class App(StrictModel):
    """A program that runs in a job, and that its owner opens in a browser."""

    title: Name = Field(description="What people call it.")
    description: Line = Field("", description="What it is for.")
    enabled: bool = Field(True, description="Whether it is offered.")
    command: Text = Field(min_length=1, description="Bash code that starts it and stays in the foreground.")
    modules: list[Name] = Field([], description="Environment modules to load first.")
    listens_on: Literal["socket", "port", "terminal"] = Field(
        "socket",
        description="The Unix socket $JOBGATE_APP_SOCKET, the port $JOBGATE_APP_PORT of 127.0.0.1, or a terminal.",
    )
    secret_header: str | None = Field(
        None,
        pattern=r"^[A-Za-z0-9-]+: [ -~]*\{secret\}[ -~]*$",
        description="A header for each request, such as `Authorization: Bearer {secret}`, with $JOBGATE_APP_SECRET.",
    )
    ready_path: str = Field("/", pattern=_PATH, description="It is ready once this answers with a status below 500.")
    start_path: str = Field("/", pattern=_PATH, description="The page that opens first.")
    program: Name | None = Field(None, description="A program that must be on the PATH for it.")
    packages: list[Name] = Field([], description="What pip installs into the workspace if that program is missing.")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.listens_on == "port" and not self.secret_header:
            fix = "Let it listen on a socket, or make it demand $JOBGATE_APP_SECRET and give `secret_header`."
            raise BadValue("Every Unix user of the node could reach an app on a port.", fix)
        if self.packages and not self.program:
            raise BadValue("Nothing says whether the packages are missing.", "Give `program`.")
        return self


def with_bundled_apps(given: object) -> object:
    """Add the bundled apps to a profile's. A table of the same name changes only the keys that it has."""
    if not isinstance(given, dict):
        return given
    changed = {name: _BUNDLED.get(name, {}) | app for name, app in given.items() if isinstance(app, dict)}
    return _BUNDLED | given | changed
