"""Job requests that an account's users keep, to start from."""

from django.db import IntegrityError, transaction

from accounts.codes import AccountCode
from accounts.models import Account, User
from core.codes import InputCode
from core.errors import Conflict, Forbidden, Problem, Refusal
from core.validation import Name, StrictModel, quote_value, validate
from jobs.models import JobTemplate
from sites.specs.job import JobSpec

MAX_TEMPLATES = 50


class _TemplateName(StrictModel):
    template: Name


def save_template(*, account: Account, author: User, name: str, spec: JobSpec) -> JobTemplate:
    """Keep a request for everyone who uses the account. Its secrets and the jobs that it waits for are left out."""
    name = validate(_TemplateName, {"template": name}).template
    request = spec.model_dump(mode="json", exclude={"account", "env", "depends_on", "after"}, exclude_defaults=True)
    if account.job_templates.count() >= MAX_TEMPLATES:
        detail = f"The account has {MAX_TEMPLATES} templates."
        raise Refusal(Problem(InputCode.INVALID_VALUE, detail, "Delete one first.", "template"))
    try:
        with transaction.atomic():
            return account.job_templates.create(author=author, name=name, request=request | {"env": spec.plain_env})
    except IntegrityError:
        detail = f"The account has a template {quote_value(name)}."
        fix = "Use another name, or delete that one first."
        raise Conflict(Problem(InputCode.INVALID_VALUE, detail, fix, "template")) from None


def delete_template(*, template: JobTemplate, actor: User) -> None:
    if actor.pk not in (template.author_id, template.account.owner_id):
        detail = "Only its author and the account's owner can delete a template."
        raise Forbidden(Problem(AccountCode.NOT_ALLOWED, detail, f"Ask {template.author}."))
    template.delete()
