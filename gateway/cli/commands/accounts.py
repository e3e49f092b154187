"""`jobgate account`."""

import sys
from typing import Annotated

import typer

from accounts.imports.sheet import export_accounts, read_sheet
from accounts.imports.store import import_accounts, preview_import
from accounts.site_lookup import site_named_or_only
from core.errors import Refusal
from core.spreadsheets import MAX_BYTES
from gateway.cli.apps import new_app

app = new_app()

SiteName = Annotated[str | None, typer.Option(metavar="NAME", help="It may be left out if there is only one.")]


@app.command("import")
def import_file(
    file: Annotated[typer.FileBinaryRead, typer.Argument(help="CSV or xlsx, with the columns that `export` prints.")],
    site: SiteName = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would happen.")] = False,
    mail: Annotated[bool, typer.Option("--mail", help="Tell new owners and members.")] = False,
) -> None:
    """Add or update the accounts of a spreadsheet, all or none. Each new Unix login is tried first."""
    found = site_named_or_only(site)
    try:
        sheet = read_sheet(file.read(MAX_BYTES + 1))
        plan = preview_import(site=found, sheet=sheet, admin=None)
        for step in plan.changing_steps:
            print(
                f"Row {step.number}: {step.action} “{step.row.project}” of {step.row.owner}. {'. '.join(step.details)}"
            )
        print(*plan.notes, plan.summary, sep="\n")
        if dry_run or not plan.changing_steps:
            return
        if not yes:
            typer.confirm(f"Store this on {found}?", abort=True)
        import_accounts(site=found, sheet=sheet, admin=None, send_mail=mail)
    except Refusal as refusal:
        lines = [f"Row {each.line}: {each}" if each.line else str(each) for each in refusal.problems]
        sys.exit("\n".join([*lines, "Nothing was stored."]))
    print("Stored. The worker now makes the workspaces.")


@app.command()
def export(site: SiteName = None) -> None:
    """Print the accounts that are not closed, as CSV."""
    sys.stdout.buffer.write(export_accounts(site_named_or_only(site).account_set.all()).encode("utf-8-sig"))
