"""`jobgate codes`, which is also how `docs/codes.md` is made."""

from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from core.codes import InputCode
from core.errors import Code
from gateway.api.codes import HttpCode
from gateway.cli.apps import new_app
from jobs.codes import FileCode, JobCode, UsageCode
from jobs.states import Reason
from sites.codes import AdviceCode, RuleCode, SiteCode

SECTIONS: dict[str, type[Code]] = {
    "Input": InputCode,
    "Rules": RuleCode,
    "Warnings": AdviceCode,
    "Reasons": Reason,
    "Jobs": JobCode,
    "Advice": UsageCode,
    "Files": FileCode,
    "Accounts": AccountCode,
    "Sites": SiteCode,
    "HTTP": HttpCode,
    "Events": EventKind,
}

app = new_app()


@app.command()
def codes() -> None:
    """Print every code and its meaning, as Markdown."""
    print("# Codes\n\nCodes are stable; the sentences beside them may change. `jobgate codes` prints this page.")
    for title, kind in SECTIONS.items():
        print(f"\n## {title}\n\n{kind.__doc__}\n\n| Code | Meaning |\n|---|---|")
        for code in kind:
            print(f"| `{code}` | {code.meaning} |")
