"""What importing a sheet would change, and what is wrong with it. It stores nothing."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from uuid import UUID, uuid4

from django.utils import timezone

from accounts.codes import AccountCode
from accounts.grants.differences import differences, figures_of
from accounts.grants.grants import build_grant
from accounts.imports.cells import write_job_classes
from accounts.imports.sheet import TERMS, AccountRow, Sheet, last_day, with_people
from accounts.models import Account, User
from accounts.provisioning.cluster_checks import unknown_to_cluster
from accounts.provisioning.unix_users import Holder, Holders, free_service_accounts
from accounts.users.users import is_employee, is_member
from core.codes import InputCode
from core.errors import Problem, Refusal, Unavailable
from core.local_time import local_today
from sites.codes import SiteCode
from sites.models import Site
from sites.specs.grant import Grant
from sites.ssh.errors import SshError

LATEST_END = date(2200, 1, 1)


@dataclass
class Step:
    """What happens for one row. `account` is the one that exists already."""

    number: int
    row: AccountRow
    account: Account | None
    account_id: UUID
    grant: Grant
    end: datetime | None  # None keeps the account's
    new_members: list[str]
    changes: list[str] = field(default_factory=list)

    @property
    def action(self) -> str:
        return "add" if not self.account else "change" if self.changes else "keep"

    @property
    def details(self) -> list[str]:
        if self.account:
            return self.changes
        row = self.row
        facts = {
            "Runs as": row.unix_user or "a service account",
            "Tutor": row.tutor,
            "Members": ", ".join(self.new_members),
            "Classes": write_job_classes(row.job_classes),
            "Until": row.end_date,
        }
        return [f"{what}: {value}" for what, value in facts.items() if value]


@dataclass
class Plan:
    site: Site
    steps: list[Step]
    problems: list[Problem]
    notes: list[str]

    @property
    def counts(self) -> dict[str, int]:
        return {action: sum(step.action == action for step in self.steps) for action in ("add", "change", "keep")}

    @property
    def summary(self) -> str:
        return "New accounts: {add}. Changed: {change}. Unchanged: {keep}.".format(**self.counts)

    @property
    def changing_steps(self) -> list[Step]:
        return [step for step in self.steps if step.action != "keep"]


def plan_import(site: Site, sheet: Sheet) -> Plan:
    """Compare a sheet with the database, in a number of queries that does not grow with its rows."""
    planner = _Planner(site, sheet)
    plan = Plan(site, [], list(sheet.problems), [f"The column “{name}” is ignored." for name in sheet.ignored_columns])
    for number, row in sheet.rows.items():
        step, problems = planner.step_for(number, row)
        plan.steps += filter(None, [step])
        plan.problems += (replace(problem, line=number) for problem in problems)
    plan.problems.sort(key=lambda problem: problem.line or 0)
    plan.notes += _pool_notes(plan)
    return plan


def check_on_cluster(plan: Plan) -> None:
    """Add a problem for each new Unix login that fails, and for each name that the scheduler lacks."""
    wanted: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for step in plan.changing_steps:
        present = step.account.grant_json | {"unix_user": step.account.unix_user} if step.account else {}
        for name in ("unix_user", "scheduler_account", "qos"):
            if getattr(step.row, name) not in (None, present.get(name)):
                wanted[name, getattr(step.row, name)].append(step.number)
    if not wanted:
        return
    unix_users = [value for name, value in wanted if name == "unix_user"]
    try:
        found = unknown_to_cluster(plan.site, [key for key in wanted if key[0] != "unix_user"], unix_users)
    except SshError as error:
        fix = "Import the file once the cluster answers."
        raise Unavailable(Problem(SiteCode.CONNECTION_REFUSED, error.details, fix)) from None
    plan.problems += (replace(problem, line=number) for key, problem in found.items() for number in wanted[key])
    plan.problems.sort(key=lambda problem: problem.line or 0)


def people_in(row: AccountRow) -> dict[str, list[str]]:
    return {"owner": [row.owner], "tutor": [row.tutor] if row.tutor else [], "members": row.members}


def _pool_notes(plan: Plan) -> Iterator[str]:
    site = plan.site
    needed = sum(step.action == "add" and not step.row.unix_user for step in plan.steps)
    if site.pool and needed > (free := len(free_service_accounts(site))):
        yield f"{needed} accounts need a service account, and {free} are free. The others will wait for one."
    elif needed and not site.pool and not site.shared_user:
        yield f"{needed} accounts name no Unix user, and the site has no pool. They may have to wait for one."


def _project_key(owner: str, project: str) -> tuple[str, str]:
    return owner, " ".join(project.casefold().split())


class _Planner:
    def __init__(self, site: Site, sheet: Sheet) -> None:
        rows = sheet.rows.values()
        addresses = {email for row in rows for emails in people_in(row).values() for email in emails}
        accounts = site.account_set.exclude(state=Account.State.CLOSED).order_by("created_at")
        self._site = site
        self._users = User.objects.in_bulk(addresses, field_name="email")
        self._holders = Holders(site, {row.unix_user for row in rows if row.unix_user})
        self._accounts: defaultdict[tuple[str, str], list[Account]] = defaultdict(list)
        for account in with_people(accounts):
            self._accounts[_project_key(account.owner.email, account.project)].append(account)
        self._students = {row.owner for row in rows if row.tutor}
        self._first_rows: dict[tuple[str, str], int] = {}
        self._details: dict[tuple[str, str], tuple[int, str]] = {}
        self._grants: dict[str, Grant] = {}

    def step_for(self, number: int, row: AccountRow) -> tuple[Step | None, list[Problem]]:
        key = _project_key(row.owner, row.project)
        # A gateway may have two such accounts, and exports them in this order.
        account = self._accounts[key].pop(0) if self._accounts[key] else None
        if (first := self._first_rows.setdefault(key, number)) != number and not account:
            detail = f"Row {first} has the same owner and project."
            return None, [Problem(InputCode.INVALID_VALUE, detail, "Delete one, or rename a project.", "project")]
        problems = [*self._people_problems(row, account), *self._details_problems(number, row)]
        try:
            grant = self._grant(row, account)
        except Refusal as refusal:
            return None, [*problems, *refusal.problems]
        present = {row.owner, *(each.user.email for each in (account.memberships.all() if account else []))}
        new_members = [email for email in dict.fromkeys(row.members) if email not in present]
        step = Step(number, row, account, account.pk if account else uuid4(), grant, None, new_members)
        if not account or row.end_date != last_day(account):
            if local_today() <= row.end_date < LATEST_END:
                step.end = datetime.combine(row.end_date, time(23, 59, 59), timezone.get_default_timezone())
            else:
                detail = f"{row.end_date} has passed, or is too far ahead."
                problems.append(Problem(InputCode.INVALID_VALUE, detail, "Give its last day.", "end_date"))
        problems += filter(None, [self._unix_user_problem(step, has_members=len(present) + len(new_members) > 1)])
        step.changes = list(self._changes(step, account)) if account else []
        return step, problems

    def _grant(self, row: AccountRow, account: Account | None) -> Grant:
        terms = row.model_dump(include={*TERMS}, exclude_none=True)
        if account:
            classes = [] if row.job_classes == account.grant.job_classes else row.job_classes
            return build_grant(self._site, classes, terms, account.grant)
        if (key := repr((row.job_classes, terms))) not in self._grants:
            self._grants[key] = build_grant(self._site, row.job_classes, terms)
        return self._grants[key]

    def _people_problems(self, row: AccountRow, account: Account | None) -> Iterator[Problem]:
        present = {account.owner.email, account.tutor_email} if account else set()
        present |= {each.user.email for each in account.memberships.all()} if account else set()
        for column, emails in people_in(row).items():
            for email in emails:
                if email not in present and email in self._users and not self._users[email].is_active:
                    yield Problem(AccountCode.NOT_ALLOWED, f"{email} is blocked.", "Unblock them first.", column)
        if not row.tutor or (account and row.tutor == account.tutor_email):
            return
        if row.tutor == row.owner:
            yield Problem(AccountCode.TUTOR_IS_APPLICANT, "Nobody is their own tutor.", "Leave it empty.", "tutor")
        elif self._is_student(row.tutor):
            fix = "Name an employee, or mark this person as one in the admin."
            yield Problem(AccountCode.TUTOR_NOT_EMPLOYEE, f"{row.tutor} is known as a student.", fix, "tutor")
        elif account:
            detail = f"The account's tutor is {account.tutor_email or 'nobody'}, and a new one has to agree."
            yield Problem(AccountCode.NOT_ALLOWED, detail, "Use “Change the tutor” in the admin.", "tutor")

    def _is_student(self, email: str) -> bool:
        profile = self._site.profile
        person = self._users.get(email) or User(email=email)
        is_known = is_member(person, profile)
        return not is_employee(person, profile) and (is_known or email in self._students)

    def _details_problems(self, number: int, row: AccountRow) -> Iterator[Problem]:
        for name in ("name", "institute"):
            if value := getattr(row, name):
                first, first_value = self._details.setdefault((row.owner, name), (number, value))
                if value != first_value:
                    detail = f"Row {first} gives this person another {name}."
                    yield Problem(InputCode.CONFLICTING_OPTIONS, detail, "Make the two agree.", name)

    def _unix_user_problem(self, step: Step, *, has_members: bool) -> Problem | None:
        account = step.account
        if account and step.row.unix_user not in (None, account.unix_user):
            detail = f"The account runs as {account.unix_user or 'a service account'}."
            return Problem(AccountCode.WRONG_STATE, detail, "Change that on its page in the admin.", "unix_user")
        unix_user = account.unix_user if account and account.is_personal else step.row.unix_user
        if not unix_user or (account and not (account.is_personal and step.new_members)):
            return None
        claim = Holder(step.account_id, step.row.owner, self._site.name, has_members)
        problem = self._holders.why_taken(unix_user, claim)
        self._holders.add(unix_user, claim)
        return problem

    def _changes(self, step: Step, account: Account) -> Iterator[str]:
        for name in ("name", "institute"):
            if (value := getattr(step.row, name)) not in (None, getattr(account.owner, name)):
                yield f"{name.capitalize()}: {value}"
        yield from (f"New member: {email}" for email in step.new_members)
        if step.end:
            yield f"End date: {last_day(account)} → {step.row.end_date}"
        if step.grant != account.grant:
            found = differences(figures_of(account.grant_json), figures_of(step.grant.model_dump(mode="json")))
            yield from map(str, found) if found else ["The job classes"]
