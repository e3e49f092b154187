"""A year of a campus's jobs, written by SQL. It runs in the gateway's own shell, and prints what the bench needs."""

import json
import random
import time
from contextlib import contextmanager
from datetime import timedelta
from importlib.resources import files

from django.db import connection, transaction
from django.test import Client
from django.utils import timezone

from accounts.models import Account, AccountRequest, Event, EventCounter, Membership, User
from accounts.users.tokens import TokenSpec, add_token
from jobs.models import Job, Label
from jobs.usage.rollup import add_to_totals
from sites.models import Site

DAY = 86400
ACCOUNTS, FEW, OPEN, LEFT_TO_THE_WORKER = 300, 125, 200, 1500
CLASSES = [{"name": "train", "gpus": 4, "gpu_memory": None, "gpu_model": None, "memory": "128G", "disk": "500G"}]
ROLES = ["heavy", "light", "member", "tutor", "site-admin", "admin"]
IS_SQLITE = connection.vendor == "sqlite"


def seed(size, port):
    random.seed(0)
    people, accounts = add_people_and_accounts(port)
    with connection.cursor() as sql:
        # No reference is checked. Each is right, and checking them would take most of the time.
        sql.execute("PRAGMA foreign_keys = OFF" if IS_SQLITE else "SET session_replication_role = replica")
        sql.execute("PRAGMA cache_size = -500000" if IS_SQLITE else "SET work_mem = '256MB'")
        with transaction.atomic(), indexes_made_afterwards(sql):
            add_seats(sql, people, accounts)
            add_jobs(sql, size)
            add_to_totals(Job.objects.filter(is_rolled_up=True))
        sql.execute("PRAGMA wal_checkpoint(TRUNCATE)" if IS_SQLITE else "VACUUM ANALYZE")
    heavy, light = (people[role].jobs.earliest("created_at") for role in ("heavy", "light"))
    ids = {"heavy_account": heavy.account_id, "light_account": light.account_id, "request": heavy.account.request_id}
    ids |= {"job": heavy.pk, "batch": light.batch, "user": heavy.owner_id, "site": heavy.site_id}
    ids |= {"middle_job": people["heavy"].jobs.order_by("created_at")[size // 20].pk, "middle_event": size}
    print(json.dumps({"ids": ids, "headers": {role: headers_of(people[role]) for role in ROLES}}, default=str))


def add_people_and_accounts(port):
    """Nothing is due on the sites, for which there is no cluster."""
    later, profile = timezone.now() + timedelta(days=99), files("gateway.demo").joinpath("profile.toml").read_text()
    nowhere = {"hosts": ["127.0.0.1"], "port": port, "user": "svc", "shared_user": True, "next_poll_at": later}
    sites = [Site.objects.create(name=name, profile_text=profile, **nowhere) for name in ("north", "south")]
    people = {
        name: User.objects.create(email=f"{name}@example.edu", is_employee=True, is_staff="admin" in name)
        for name in [*ROLES, *(f"person{number}" for number in range(ACCOUNTS))]
    }
    people["site-admin"].sites.add(sites[1])
    accounts = []
    for number, name in enumerate(["heavy", "light", *list(people)[-ACCOUNTS + 2 :]]):
        both = {"site": sites[number % 3 == 2], "project": f"Project {number}"}
        both["tutor_email"] = "tutor@example.edu" if number % 10 == 0 else ""
        asked = {"applicant": people[name], "duration_months": 12, "job_classes": CLASSES, "state": "approved"}
        request = AccountRequest.objects.create(**both, **asked)
        grant = {"grant_json": {"job_classes": CLASSES, "gpu_hours": 10**7}, "expires_at": later}
        made = {"state": "active", "unix_user": "svc", "folder": f"/home/svc/{number}"}
        accounts.append(Account.objects.create(request=request, owner=people[name], **both, **grant, **made))
        Event.objects.create(kind="account.active", subject=accounts[-1].pk, owner=people[name], site=both["site"])
    Account.objects.filter(pk__in=[accounts[number].pk for number in (2, 3)]).update(was_shared=True)
    Membership.objects.bulk_create(Membership(account=accounts[number], user=people["member"]) for number in (2, 3))
    return people, accounts


def add_seats(sql, people, accounts):
    """Who sends what: 1,000 seats for each month. The heavy user has 100, and other accounts last for six months."""
    shapes = [(gpus, gib << 10) for gpus in (1, 1, 1, 2, 4) for gib in (16, 32, 64, 128)]
    habits = {account: random.sample(shapes, 3) for account in accounts}
    seats = [(-1, 0, accounts[1], accounts[1].owner)]
    for month in range(12):
        active = [number for number in range(4, ACCOUNTS) if (month + number) % 12 < 6]
        others = random.choices(active, [1 / (number + 10) for number in active], k=860)
        for place, number in enumerate([0] * 100 + [2, 3] * 20 + others):
            owner = people["member"] if place in range(100, 110) else accounts[number].owner
            seats.append((month, place, accounts[number], owner))
    sql.execute(
        f"CREATE TEMPORARY TABLE seats (month int, place int, account {'text' if IS_SQLITE else 'uuid'}, site int, "
        f"owner int, gpus int, placement {'text' if IS_SQLITE else 'jsonb'}, PRIMARY KEY (month, place))"
    )
    rows = []
    for month, place, account, owner in seats:
        gpus, memory = random.choice(habits[account])
        placement = {"site": account.site.name, "queue": "gpu", "gpu_model": "v100", "nodes": 1, "gpus": gpus}
        placement |= {"cpus": 4, "memory_mib": memory, "walltime_seconds": 7200, "why": ""}
        rows.append((month, place, account.pk.hex, account.site_id, owner.pk, gpus, json.dumps(placement)))
    sql.executemany("INSERT INTO seats VALUES (%s, %s, %s, %s, %s, %s, %s)", rows)


def add_jobs(sql, size):
    """A quarter come in labelled batches of 20. What is rare is as many at each size, so that its pages are alike."""
    now = int(time.time())
    # `n` counts the jobs, `run` is the same within a batch, and `sent` is in seconds since the epoch.
    sql.execute(f"""
        CREATE TEMPORARY TABLE plan AS
        WITH RECURSIVE ns (n) AS (SELECT CAST(0 AS bigint) UNION ALL SELECT n + 1 FROM ns WHERE n < {size - 1}),
        runs AS (SELECT n, CASE WHEN n < {FEW} THEN 0 WHEN n / 20 % 4 = 0 THEN n / 20 * 20 ELSE n END AS run FROM ns)
        SELECT n, run, account, site, owner, gpus, placement, {uuid("n")} AS id,
            {now - 364 * DAY} + n * {363.9 * DAY / size} AS sent, n < {FEW} OR n / 20 % 4 = 0 AS in_batch,
            CASE WHEN n < {FEW} THEN 'pilot' ELSE 'lr' || run END AS sweep,
            CASE WHEN n >= {size - OPEN} THEN 'running' WHEN n % {size // FEW} = 7 THEN 'lost'
                WHEN n % 7 = 0 THEN 'failed' WHEN n % 31 = 0 THEN 'cancelled' ELSE 'completed' END AS state
        FROM runs JOIN seats ON month = CASE WHEN n < {FEW} THEN -1 ELSE n * 12 / {size} END
            AND place = run * 7919 % 1000003 % 1000
        ORDER BY n""")
    labels = f"{'json_object' if IS_SQLITE else 'jsonb_build_object'}('sweep', sweep, 'stage', 'search')"
    insert(
        sql,
        Job,
        "plan",
        **{name: name for name in ("id", "account", "site", "owner", "placement", "state")},
        name=f"CASE WHEN n < {FEW} THEN 'pilot' WHEN n % 3 = 0 THEN 'train' ELSE 'run-' || run END",
        labels=f"CASE WHEN in_batch THEN {labels} ELSE '{{}}' END",
        batch=f"CASE WHEN in_batch THEN {uuid('-run - 1')} END",
        scheduler_job_id="n + 10000000",
        tasks_at_once="1",
        size="200",
        gpus_at_once="gpus",
        gpu_seconds="gpus * (n % 3600)",
        created_at=moment("sent"),
        due_at=moment("sent"),
        started_at=moment("sent + n % 600"),
        ended_at=f"CASE WHEN state <> 'running' THEN {moment('sent + n % 600 + n % 3600')} END",
        pruned_at=f"CASE WHEN sent < {now - 179 * DAY} AND state <> 'lost' THEN {moment(f'sent + {179 * DAY}')} END",
        is_rolled_up=f"n < {size - LEFT_TO_THE_WORKER}",
    )
    for name, value in (("'sweep'", "sweep"), ("'stage'", "'search'")):
        insert(sql, Label, "plan WHERE in_batch", job="id", name=name, value=value)
    Event.objects.give_numbers(0)
    first = Event.objects.count() + 1
    insert(
        sql,
        Event,
        "plan CROSS JOIN (SELECT 0 AS step UNION ALL SELECT 1) steps ORDER BY n, step",
        **{name: name for name in ("account", "site", "owner")},
        number=f"{first} + 2 * n + step",
        kind="CASE WHEN step = 0 THEN 'job.accepted' ELSE 'job.' || state END",
        subject="printf('%s-%s-%s-%s-%s', substr(id, 1, 8), substr(id, 9, 4), substr(id, 13, 4), "
        "substr(id, 17, 4), substr(id, 21))"
        if IS_SQLITE
        else "id",
        actor="CASE WHEN step = 0 THEN owner END",
        created_at=moment("sent"),
    )
    EventCounter.objects.update_or_create(pk=1, defaults={"last": first + 2 * size})


def insert(sql, model, source, **given):
    """The other columns get their defaults."""
    fields = [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]
    values = [given[field.name].replace("%", "%%") if field.name in given else "%s" for field in fields]
    defaults = [field.get_db_prep_save(field.get_default(), connection) for field in fields if field.name not in given]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    sql.execute(f"INSERT INTO {model._meta.db_table} ({columns}) SELECT {', '.join(values)} FROM {source}", defaults)


def uuid(number):
    return f"md5(CAST({number} AS text)){'' if IS_SQLITE else '::uuid'}"


def moment(seconds):
    return f"strftime('%Y-%m-%d %H:%M:%f001', {seconds}, 'unixepoch')" if IS_SQLITE else f"to_timestamp({seconds})"


@contextmanager
def indexes_made_afterwards(sql):
    tables = tuple(model._meta.db_table for model in (Job, Label, Event))
    sql.execute(
        f"SELECT name, sql FROM sqlite_master WHERE type = 'index' AND sql NOT NULL AND tbl_name IN {tables}"
        if IS_SQLITE
        else f"SELECT indexname, indexdef FROM pg_indexes WHERE indexdef NOT LIKE '%UNIQUE%' AND tablename IN {tables}"
    )
    indexes = sql.fetchall()
    for name, _ in indexes:
        sql.execute(f'DROP INDEX "{name}"')
    yield
    for _, definition in indexes:
        sql.execute(definition)


def headers_of(user):
    """For the API, and for pages."""
    (browser := Client()).force_login(user)
    cookies = "; ".join(f"{name}={cookie.value}" for name, cookie in browser.cookies.items())
    _token, secret = add_token(user=user, spec=TokenSpec(name="bench", admin=user.is_staff))
    return [{"Authorization": f"Bearer {secret}"}, {"Cookie": cookies}]
