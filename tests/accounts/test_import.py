"""The spreadsheet of existing accounts. Logins are tried on a real cluster in `tests/e2e/test_moving_in.py`."""

import io
from datetime import date, datetime

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st

from accounts.imports.cells import read_date, read_job_classes, write_job_classes
from accounts.imports.sheet import export_accounts, read_sheet
from accounts.imports.store import import_accounts
from accounts.models import Account, Event, Mail, User
from accounts.users.tokens import TokenSpec, add_token
from core.database import load_related
from core.errors import Refusal
from core.spreadsheets import MAX_BYTES, csv_text, tables_in
from core.validation import BadValue, validate
from gateway.api.examples import JOB
from sites.specs.grant import JobClass
from tests.support.admin_pages import AdminBrowser, Forms
from tests.support.database_work import work_of
from tests.support.people import Caller, activated, ok, refused
from tests.support.visitors import Page

CLASS = "gpus=1 gpu_memory=32G memory=64G disk=100G"
HEADINGS = ["Owner", "Name", "Institute", "Project", "Tutor", "Members", "Unix user", "Job classes", "End date"]
ROWS = [
    ["one@example.edu", "Jörg Beispiel", "Physik", "Cells; 3D", "prof@example.edu", "", "one", CLASS, "2099-09-30"],
    ["prof@example.edu", "", "Physik", "=Lab", "", "one@example.edu two@example.edu", "", CLASS, "2099-12-31"],
]


def sheet_of(rows=ROWS):
    return read_sheet(csv_text([HEADINGS, *rows]).encode())


def stored(site, sheet, send_mail=False):
    return import_accounts(site=site, sheet=sheet, admin=None, send_mail=send_mail).counts


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_an_import_is_silent_and_a_second_one_changes_nothing(site):
    assert stored(site, sheet_of()) == {"add": 2, "change": 0, "keep": 0}
    thesis, lab = Account.objects.order_by("owner__email")
    assert (thesis.owner.name, thesis.unix_user, thesis.is_personal) == ("Jörg Beispiel", "one", True)
    assert (thesis.tutor_email, thesis.expires_at.isoformat()) == ("prof@example.edu", "2099-09-30T23:59:59+00:00")
    assert (lab.owner.is_employee, lab.memberships.count(), lab.grant.job_classes[0].memory) == (True, 2, 65536)
    assert not Mail.objects.exists()
    events = Event.objects.count()
    for sheet in (sheet_of(), read_sheet(export_accounts(Account.objects.all()).encode("utf-8-sig"))):
        assert stored(site, sheet, send_mail=True) == {"add": 0, "change": 0, "keep": 2}
    assert (Event.objects.count(), Mail.objects.count()) == (events, 0)


def test_an_edited_export_updates_accounts_and_mails_only_newcomers(site, account):
    text = export_accounts(Account.objects.all())
    assert stored(site, read_sheet(text.encode()))["keep"] == 1
    edited = text.replace("memory=64G", "memory=32G").replace("tutor@example.edu,", "tutor@example.edu,new@example.edu")
    Mail.objects.all().delete()
    assert stored(site, read_sheet(edited.encode()), send_mail=True)["change"] == 1
    end = account.expires_at
    account.refresh_from_db()
    assert (account.grant.job_classes[0].memory, account.expires_at) == (32768, end)
    assert [mail.to for mail in Mail.objects.all()] == ["new@example.edu"]
    assert [user.email for user in User.objects.exclude(unaccepted_terms=[])] == ["new@example.edu"]


def test_every_bad_row_is_named_and_nothing_is_stored(site, student):
    def row(**cells):
        usual = dict.fromkeys(HEADINGS, "") | {"Project": "P", "Job classes": CLASS, "End date": "2099-01-31"}
        return list((usual | {key.replace("_", " "): value for key, value in cells.items()}).values())

    rows = [
        row(Owner="a@example.edu", Unix_user="a", Name="A"),
        row(Owner="no address"),
        row(Owner="A@Example.edu"),
        row(Owner="b@example.edu", Unix_user="a"),
        row(Owner="c@example.edu", Unix_user="svc"),
        row(Owner="d@example.edu", End_date="01/02/2099"),
        row(Owner="e@example.edu", End_date="2001-01-01"),
        row(Owner="f@example.edu", Job_classes="gpus=1 gpu_memory=900G memory=1G disk=1G"),
        row(Owner="g@example.edu", Tutor=student.user.email),
        row(Owner="a@example.edu", Project="Other", Name="B"),
        row(Owner="a@example.edu", Project="Shared", Unix_user="a", Members="h@example.edu"),
        [*row(Owner="i@example.edu"), "more"],
    ]
    site.shared_user = False
    site.save()
    with pytest.raises(Refusal) as refusal:
        stored(site, sheet_of(rows))
    assert [(each.line, each.field) for each in refusal.value.problems] == [
        (3, "owner"),
        (4, "project"),
        (5, "unix_user"),
        (6, "unix_user"),
        (7, "end_date"),
        (8, "end_date"),
        (9, "job_classes.0.gpu_memory"),
        (10, "tutor"),
        (11, "name"),
        (12, "unix_user"),
        (13, None),
    ]
    assert (Account.objects.count(), User.objects.count()) == (0, 1)


def as_csv(delimiter=",", above="", end="\r\n"):
    lines = (delimiter.join(f'"{cell}"' for cell in row) for row in [HEADINGS, ROWS[0], [""] * 9, ROWS[1]])
    return above + end.join(lines)


@pytest.mark.parametrize(
    "data",
    [
        as_csv().encode("utf-8-sig"),
        as_csv(";", "sep=;\r\n").encode("cp1252"),
        as_csv("\t", end="\r").encode("utf-16"),
        as_csv(", ", "Accounts in 2026\n\n").replace("2099-09-30", "30.09.2099").replace("one@", "ONE@").encode(),
        as_csv().replace(CLASS, "GPUs = 1, GPU memory = 32 GB, memory=64 GiB, disk=100g").encode(),
        workbook([["Notes"]], [["Accounts"], HEADINGS, [*ROWS[0][:-1], datetime(2099, 9, 30)]]),  # noqa: DTZ001
    ],
    ids=["bom", "excel", "unicode text", "typed", "spelt out", "xlsx"],
)
def test_a_file_as_people_save_it(data):
    sheet = read_sheet(data)
    rows = list(sheet.rows.values())
    assert (sheet.problems, bool(rows)) == ([], True)
    assert rows == list(sheet_of().rows.values())[: len(rows)]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "No row has the headings"),
        (b"PK\x03\x04broken", "no readable xlsx"),
        (b"\xd0\xcf\x11\xe0" + bytes(range(256)), "neither CSV nor xlsx|No row has"),
        (b"owner,project\na@example.edu,P", "no column `job_classes`"),
        (as_csv().replace("Unix user", "Unix usr").encode(), "Call it `unix_user`"),
        (as_csv().replace("Name", "E-Mail").encode(), "Both"),
        (workbook([HEADINGS], [HEADINGS]), "Several sheets"),
        (bytes(MAX_BYTES + 1), "larger than"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_read_says_why(data, words):
    with pytest.raises(Refusal, match=words):
        read_sheet(data)


@pytest.mark.parametrize("text", ["2099-03-04", "4.3.2099", "4 March 2099", "Mar 4, 2099", "2099/03/04 00:00"])
def test_dates(text):
    assert read_date(text) == date(2099, 3, 4)


@pytest.mark.parametrize("text", ["3/4/2099", "4.3.99", "2099", "March 2099", "46752", "31.2.2099"])
def test_a_doubtful_date_is_refused(text):
    with pytest.raises(BadValue):
        read_date(text)


@given(st.text("ab |;=\",'\\é", min_size=1).map(str.strip).filter(bool))
def test_job_classes_are_read_as_they_are_written(name):
    classes = [validate(JobClass, {"name": name, "gpus": n, "memory": "1500M", "disk": "1T"}) for n in (0, 1)]
    assert [validate(JobClass, each) for each in read_job_classes(write_job_classes(classes))] == classes


@given(st.text("a;=+-@'\" \t,", min_size=1).map(str.strip).filter(bool))
def test_no_cell_is_a_formula_and_each_is_read_back(text):
    written = csv_text([[text, "x"]])
    assert next(next(tables_in(written.encode()))) == (1, [text, "x"])
    for part in written.replace("\t", ";").split(";"):
        assert not part.lstrip('" ').startswith(("=", "+", "-", "@"))


def test_more_rows_take_hardly_more_queries(site):
    def queries(first, count):
        rows = [[f"u{n}@example.edu", *ROWS[0][1:6], f"u{n}", *ROWS[0][7:]] for n in range(first, first + count)]
        with CaptureQueriesContext(connection) as captured:
            stored(site, sheet_of(rows))
        return len(captured)

    assert queries(0, 200) < queries(200, 2) + 30  # SQLite takes a limited number of values at once


def test_a_long_event_log_does_not_slow_an_import(site):
    def work(first):
        rows = [[f"u{n}@example.edu", *ROWS[0][1:6], f"u{n}", *ROWS[0][7:]] for n in range(first, first + 20)]
        return work_of(lambda: stored(site, sheet_of(rows)), "accounts_event")

    usual, event = work(0), Event.objects.values().last()
    Event.objects.bulk_create(Event(**event | {"id": None}) for _ in range(3000))
    assert work(20) <= 2 * usual
    assert all(account.request.account == account for account in Account.objects.all())


def test_over_a_thousand_accounts_with_members_are_compared_exported_and_loaded(site):
    """SQLite takes at most 1,000 conditions in one query."""
    rows = [[f"u{n}@example.edu", *ROWS[0][1:5], f"m{n}@example.edu", f"u{n}", *ROWS[0][7:]] for n in range(1001)]
    stored(site, sheet_of(rows))
    exported = export_accounts(Account.objects.all())
    assert stored(site, read_sheet(exported.encode())) == {"add": 0, "change": 0, "keep": 1001}
    load_related(accounts := list(Account.objects.all()), "owner")
    with CaptureQueriesContext(connection) as captured:
        load_related(accounts, "owner")
        assert all(account.owner.email == f"{account.unix_user}@example.edu" for account in accounts)
    assert not captured


def test_people_accept_the_terms_at_their_first_sign_in(site):
    stored(site, sheet_of(ROWS[1:]))
    activated(Account.objects.get())
    user = User.objects.get(email="two@example.edu")
    user.set_password("a long password")
    user.save()
    caller = Caller(user)
    assert refused(caller.post("/jobs", JOB.value), 422) == [("terms_not_accepted", "account")]
    client = Client()
    sent = {"username": user.email, "email": user.email, "password": "a long password", "next": "/jobs"}
    page = Page(client.post("/sign-in/password", sent, follow=True))
    assert site.profile.accounts.terms in page.text
    assert "now version" in client.post("/terms", page.forms["/terms"] | {"terms_version": "old"}).text
    assert client.post("/terms", page.forms["/terms"]).url == "/jobs"
    ok(caller.post("/jobs", JOB.value), 202)
    assert Event.objects.get(kind="user.terms_accepted").data["terms_version"] == site.profile.accounts.version_of_terms

    owner = Caller(token=add_token(user=Account.objects.get().owner, spec=TokenSpec(name="t"))[1])
    assert owner.post("/sites/demo/accept-terms").status_code == 204
    ok(owner.post("/jobs", JOB.value), 202)


def test_the_admins_page_shows_first_and_then_stores(site, administrator):
    client, path = AdminBrowser(administrator.user).client, "/admin/accounts/account/import/"

    def upload(rows):
        return client.post(path, {"site": site.pk, "file": SimpleUploadedFile("a.xlsx", workbook([HEADINGS, *rows]))})

    good = [*ROWS[0][:6], "", *ROWS[0][7:]]
    assert "is not a mail address" in upload([["<b>", *good[1:]]]).text
    preview = upload([good])
    assert ("New accounts: 1." in preview.text, Account.objects.count()) == (True, 0)
    form = Forms(preview).found[None]
    assert client.post(path, form | {"previewed": "forged"}).status_code == 200
    assert (client.post(path, form).status_code, Account.objects.count()) == (302, 1)
    assert "Jörg" in client.get("/admin/accounts/account/export/demo/").text


def test_the_routes(site, administrator):
    body = {"csv": csv_text([HEADINGS, ROWS[1]])}
    assert ok(administrator.post("/account-imports", body | {"dry_run": True}))["steps"][0]["action"] == "add"
    assert not Account.objects.exists()
    ok(administrator.post("/account-imports", body))
    assert "'=Lab" in administrator.get("/account-exports").text
    bad = administrator.post("/account-imports", {"csv": body["csv"].replace("2099-12-31", "soon")})
    assert ok(bad, 422)["errors"][0]["line"] == 2
    with_login = {"csv": csv_text([HEADINGS, ROWS[0]])}
    assert refused(administrator.post("/account-imports", with_login), 503) == [("connection_refused", None)]
