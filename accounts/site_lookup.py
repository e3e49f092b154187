"""Finding a site by the name that someone has typed."""

from accounts.codes import AccountCode
from core.errors import Problem, Refusal
from core.validation import nearest, quote_value
from sites.models import Site


def site_named(name: str) -> Site:
    if site := Site.objects.filter(name=name.strip().lower()).first():
        return site
    names = list(Site.objects.values_list("name", flat=True))
    match = nearest(name, names)
    fix = f"Use `{match}`, if that is what you meant." if match else f"The sites are: {', '.join(names) or 'none yet'}."
    raise Refusal(Problem(AccountCode.UNKNOWN_SITE, f"There is no site {quote_value(name)}.", fix, "site"))
