"""`jobgate maintenance`."""

import sys
from datetime import datetime, timedelta
from typing import Annotated

import typer
from django.utils import timezone

from core.units import Duration
from core.validation import Line, StrictModel, quote_value, validate
from gateway.cli.apps import new_app
from jobs.control import maintenance
from sites.models import Maintenance, Site

app = new_app()


class Window(StrictModel):
    duration: Duration
    note: Line


@app.command()
def add(
    site: str,
    duration: Annotated[str, typer.Option(help="Such as 4h or 2d.")],
    start: Annotated[str, typer.Option(help="A time with its zone, such as '2027-01-10 08:00+01:00'.")] = "now",
    note: Annotated[str, typer.Option(help="What users are told.")] = "",
) -> None:
    """Announce a window in which jobs wait in the gateway. Everyone with an account there gets a mail."""
    given = validate(Window, {"duration": duration, "note": note})
    starts_at = _moment(start)
    if not (found := Site.objects.filter(name=site.strip().lower()).first()):
        sys.exit(f"There is no site {site}. `jobgate site list` shows the sites.")
    ends_at = starts_at + timedelta(seconds=given.duration)
    window = Maintenance(site=found, starts_at=starts_at, ends_at=ends_at, note=given.note)
    maintenance.announce(window=window, admin=None)
    print(f"Announced window {window.pk}: {window}.")


@app.command("list")
def list_windows() -> None:
    """Show the windows that have not ended."""
    for window in Maintenance.objects.coming():
        print(f"{window.pk}  {window}  {window.note}".rstrip())


@app.command()
def end(number: Annotated[int, typer.Argument(help="As `list` shows it.")]) -> None:
    """End a window now, or call it off."""
    if not (window := Maintenance.objects.filter(pk=number).first()):
        sys.exit(f"There is no window {number}. `jobgate maintenance list` shows them.")
    maintenance.end(window=window, admin=None)
    print(f"Ended window {number}.")


def _moment(text: str) -> datetime:
    if (text := text.strip().upper()) == "NOW":
        return timezone.now()
    try:
        moment = datetime.fromisoformat(text.replace(" UTC", "Z").replace(" +", "+"))
    except ValueError:
        sys.exit(f"start: {quote_value(text)} is not a time. Give one such as '2027-01-10 08:00+01:00', or now.")
    if moment.tzinfo is None:
        sys.exit(f"start: {quote_value(text)} has no zone. Add one, such as +01:00, or Z for UTC.")
    if moment.year > 9000:
        sys.exit(f"start: {quote_value(text)} is too far ahead. Check the year.")
    return moment
