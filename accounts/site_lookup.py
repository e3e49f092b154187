"""Finding a site by the name that someone has typed."""

from accounts.codes import AccountCode
from core.errors import Problem, Refusal
from core.validation import nearest, quote_value
from sites.models import Site


def site_named(name: str, *, or_retired: bool = False) -> Site:
    sites = Site.objects.all() if or_retired else Site.objects.in_service()
    if site := sites.filter(name=name.strip().lower()).first():
        return site
    names = list(sites.values_list("name", flat=True))
    match = nearest(name, names)
    fix = f"Use `{match}`, if that is what you meant." if match else f"The sites are: {', '.join(names) or 'none yet'}."
    raise Refusal(Problem(AccountCode.UNKNOWN_SITE, f"There is no site {quote_value(name)}.", fix, "site"))


def site_named_or_only(name: str | None) -> Site:
    if name:
        return site_named(name)
    sites = list(Site.objects.in_service())
    if len(sites) != 1:
        fix = f"Name one of: {', '.join(map(str, sites))}." if sites else "Add one with `jobgate site add`."
        raise Refusal(Problem(AccountCode.UNKNOWN_SITE, f"There are {len(sites)} sites.", fix, "site"))
    return sites[0]
