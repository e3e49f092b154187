"""Carrying an import out, in one transaction. New rows are stored in bulk, so that the database is soon free again."""

from django.contrib.auth.hashers import make_password
from django.db import transaction

from accounts.events.kinds import EventKind
from accounts.events.log import new_event
from accounts.grants.grants import set_end, store_grant
from accounts.imports.plan import Plan, Step, check_on_cluster, people_in, plan_import
from accounts.imports.sheet import Sheet
from accounts.mail.messages import render_mail
from accounts.mail.outbox import queue_mails
from accounts.models import Account, AccountRequest, Event, Mail, Membership, SyncTask, User
from accounts.permissions import require_admin
from core.database import update_each
from core.errors import Refusal
from core.tasks import enqueue
from sites.models import Site
from sites.same_host import lock_unix_users


def preview_import(*, site: Site, sheet: Sheet, admin: User | None) -> Plan:
    """Return what would happen, or refuse with every bad row. No `admin` means the command line."""
    if admin:
        require_admin(admin, site.pk)
    plan = plan_import(site, sheet)
    check_on_cluster(plan)
    return _require_sound(plan)


def import_accounts(*, site: Site, sheet: Sheet, admin: User | None, send_mail: bool) -> Plan:
    """Store a sheet that has passed `preview_import`. It is compared with the database anew."""
    if admin:
        require_admin(admin, site.pk)
    with transaction.atomic():
        lock_unix_users()
        list(site.account_set.select_for_update(no_key=True).order_by("pk").values_list("pk"))
        plan = _require_sound(plan_import(Site.objects.get(pk=site.pk), sheet))
        events: list[Event] = []
        users = _store_people(plan, admin, events)
        accounts = _store_accounts(plan, users, admin, events)
        _store_members(plan, users, accounts, admin, events)
        Event.objects.bulk_create(events)
        if send_mail:
            queue_mails([mail for step in plan.changing_steps for mail in _mails(step, accounts[step.number])])
        enqueue("provision", site.pk)
    return plan


def _require_sound(plan: Plan) -> Plan:
    if plan.problems:
        raise Refusal(*plan.problems)
    return plan


def _newcomers(step: Step) -> list[str]:
    return step.new_members if step.account else [step.row.owner, *step.new_members]


def _wanted_of_people(plan: Plan) -> dict[str, dict[str, object]]:
    """Return each person's fields. The administrator vouches for owners and members, and for tutors as employees."""
    wanted: dict[str, dict[str, object]] = {}
    for step in plan.changing_steps:
        for emails in people_in(step.row).values():
            wanted |= {email: {} for email in emails if email not in wanted}
        for email in _newcomers(step):
            wanted[email]["is_member"] = True
        if step.row.tutor and not step.account:
            wanted[step.row.tutor] |= {"is_member": True, "is_employee": True}
        wanted[step.row.owner] |= step.row.model_dump(include={"name", "institute"}, exclude_none=True)
    return wanted


def _store_people(plan: Plan, admin: User | None, events: list[Event]) -> dict[str, User]:
    wanted = _wanted_of_people(plan)
    users = User.objects.select_for_update(no_key=True).in_bulk(wanted, field_name="email")
    new = {email: User(email=email, password=make_password(None)) for email in wanted if email not in users}
    must_accept = {email for step in plan.steps for email in _newcomers(step)} - _have_accepted(plan.site)
    changed = {}
    for email, user in (users | new).items():
        changes = {name: value for name, value in wanted[email].items() if getattr(user, name) != value}
        if email in must_accept and plan.site.pk not in user.unaccepted_terms:
            changes["unaccepted_terms"] = [*user.unaccepted_terms, plan.site.pk]
        for name, value in changes.items():
            setattr(user, name, value)
        if changes and email not in new:
            changed[user] = changes
    User.objects.bulk_create(new.values())
    for user, changes in changed.items():
        user.save(update_fields=list(changes))
        events.append(new_event(EventKind.USER_CHANGED, user, user.pk, admin, **changes))
    for user in new.values():
        events.append(new_event(EventKind.USER_ADDED, user, user.pk, admin, employee=user.is_employee, admin=False))
    return users | new


def _have_accepted(site: Site) -> set[str]:
    """Return those who have asked for an account there, or use one. The latter are asked already, if need be."""
    applicants = AccountRequest.objects.filter(site=site).values_list("applicant__email", flat=True)
    return {*applicants, *Membership.objects.filter(account__site=site).values_list("user__email", flat=True)}


def _store_accounts(plan: Plan, users: dict[str, User], admin: User | None, events: list[Event]) -> dict[int, Account]:
    accounts = {step.number: step.account or _new_account(plan.site, step, users) for step in plan.changing_steps}
    new = [accounts[step.number] for step in plan.changing_steps if not step.account]
    AccountRequest.objects.bulk_create(account.request for account in new)
    Account.objects.bulk_create(new)
    # Linked only now: while a key points at nothing, SQLite searches the whole event log for each row that is added.
    update_each(AccountRequest, ["account"], [{"pk": each.request.pk, "account": each.pk} for each in new])
    for account in new:
        facts = {"grant": account.grant_json, "expires_at": account.expires_at.isoformat(), "note": "Imported."}
        events.append(new_event(EventKind.ACCOUNT_CREATED, account, account.owner_id, admin, **facts))
    if plan.site.profile.accounts.command:
        SyncTask.objects.bulk_create(SyncTask(account=account, occasion=SyncTask.Occasion.APPROVED) for account in new)
    for step in plan.changing_steps:
        if step.account and (step.end or step.grant != step.account.grant):
            store_grant(step.account, step.grant, step.end, admin, "Imported.")
    return accounts


def _new_account(site: Site, step: Step, users: dict[str, User]) -> Account:
    """Build an account, with the approved request that every account has."""
    assert step.end
    row = step.row
    grant = step.grant.model_dump(mode="json")
    common = {"site": site, "project": row.project, "tutor_email": row.tutor or ""}
    request = AccountRequest(
        applicant=users[row.owner],
        state=AccountRequest.State.APPROVED,
        description="Imported from a list of existing accounts.",
        duration_months=0,
        job_classes=grant["job_classes"],
        **common,
    )
    account = Account(
        id=step.account_id,
        request=request,
        owner=users[row.owner],
        grant_json=grant,
        detail=Account.BEING_MADE,
        unix_user=row.unix_user or "",
        is_personal=bool(row.unix_user),
        **common,
    )
    set_end(account, step.end)
    return account


def _store_members(
    plan: Plan, users: dict[str, User], accounts: dict[int, Account], admin: User | None, events: list[Event]
) -> None:
    joining = [(accounts[step.number], email) for step in plan.changing_steps for email in step.new_members]
    Membership.objects.bulk_create(Membership(account=account, user=users[email]) for account, email in joining)
    Account.objects.filter(pk__in={account.pk for account, _ in joining}).update(was_shared=True)
    for account, email in joining:
        events.append(new_event(EventKind.ACCOUNT_MEMBER_ADDED, account, account.owner_id, admin, member=email))


def _mails(step: Step, account: Account) -> list[Mail]:
    return [render_mail(email, "account_imported", account=account) for email in _newcomers(step)]
