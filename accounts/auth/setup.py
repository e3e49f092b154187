"""What a gateway still lacks before a new student can sign in. The commands, the doctor and the admin all say it."""

from django.conf import settings

from sites.doctor.findings import Finding, warning
from sites.models import Site
from sites.profiles.model import Profile


def domains_of(profile: Profile) -> list[str]:
    return [*profile.accounts.student_domains, *profile.accounts.employee_domains]


def sign_in_domains() -> list[str]:
    return sorted({domain for site in Site.objects.in_service() for domain in domains_of(site.profile)})


def mail_goes_to_files() -> bool:
    return settings.EMAIL_BACKEND == "django.core.mail.backends.filebased.EmailBackend"


def missing_domains(name: str, profile: Profile) -> list[Finding]:
    if settings.OIDC_ISSUER or domains_of(profile):
        return []
    detail = f"New people cannot sign in for {name}: it lists no mail domains, and there is no identity provider."
    fix = "Set student_domains and employee_domains under [accounts] in its profile, or set JOBGATE_OIDC_ISSUER."
    return [warning("signing in", detail, fix)]


def missing_mail_server() -> list[Finding]:
    if not mail_goes_to_files():
        return []
    detail = f"No mail is sent. Sign-in codes and tutors' links only go to files in {settings.EMAIL_FILE_PATH}."
    return [warning("mail", detail, "Set JOBGATE_EMAIL_URL.")]


def setup_warnings(name: str, profile: Profile) -> list[Finding]:
    return [*missing_domains(name, profile), *missing_mail_server()]
