"""Extensions, courses, and what people are told of a decision."""

import json

import pytest

from accounts.models import Account, AccountRequest, Mail, User
from accounts.requests.tutor_links import tutor_link
from accounts.users.users import add_user
from gateway.admin.markup import page_of
from gateway.api.examples import APPLICATION, JOB
from jobs.retention.personal_data import erase, export
from tests.support.admin_pages import AdminBrowser, address
from tests.support.people import Caller, ok, refused
from tests.support.visitors import Page, Visitor

SMALL = {"name": "train", "gpus": 1, "memory": "8G", "disk": "10G"}
LARGE = SMALL | {"gpus": 4, "memory": "64G", "disk": "1,25T"}


def mail_for(email):
    return Mail.objects.filter(to=email).latest("pk")


def extend(who, account, **asked):
    return who.post(f"/accounts/{account.pk}/extend", asked)


@pytest.fixture
def course(site, tutor, administrator):
    asked = APPLICATION.value | {"job_classes": [SMALL], "students": ["one@example.edu", "two@example.edu"]}
    request = ok(tutor.post("/account-requests", asked), 201)["id"]
    return Account.objects.get(pk=ok(administrator.post(f"/account-requests/{request}/approve"))["account"])


def test_an_extension_is_shown_as_present_against_asked_everywhere(grant_account, student, tutor, administrator):
    account = grant_account(job_classes=[SMALL], gpu_hours=100)
    request = AccountRequest.objects.get(
        pk=ok(extend(student, account, gpu_hours=50_000, job_classes=[LARGE]), 201)["id"]
    )
    texts = [
        Visitor().open(tutor_link(request)).text,
        Visitor(tutor).open("/students").text.replace("→ ", "").replace(":", ""),
    ]
    ok(tutor.post(f"/account-requests/{request.pk}/approve"))
    client = AdminBrowser(administrator.user).client
    in_bulk = client.post(address(request, "changelist"), {"action": "approve", "_selected_action": [request.pk]})
    for text in (*texts, Page(client.get(page_of(request))).text, Page(in_bulk).text):
        assert "GPU hours 100 50,000" in text
        assert "1 GPU, 8G memory, 10G disk 4 GPUs, 64G memory, 1.25T disk" in text


def test_an_extension_must_ask_for_something_usable_and_one_is_open_at_a_time(
    grant_account, student, tutor, administrator
):
    account = grant_account(job_classes=[SMALL], gpu_hours=100, max_gpus_in_use=2)
    same = {"job_classes": [SMALL], "gpu_hours": 100, "max_gpus_in_use": 2}
    assert refused(extend(student, account, **same), 422) == [("missing_field", "duration_months")]
    assert refused(extend(student, account, job_classes=[LARGE]), 422) == [("conflicting_options", "max_gpus_in_use")]
    path = "/account-requests/" + ok(extend(student, account, duration_months=1), 201)["id"]
    assert refused(extend(student, account, duration_months=2), 409) == [("extension_open", None)]
    assert refused(student.post(f"{path}/revise", {"duration_months": 0}), 422) == [
        ("missing_field", "duration_months")
    ]
    ok(tutor.post(f"{path}/approve"))
    assert refused(administrator.post(f"{path}/approve", {"job_classes": [LARGE]}), 422) == [
        ("conflicting_options", "max_gpus_in_use")
    ]


@pytest.mark.parametrize(
    ("classes", "status", "field"),
    [
        ([SMALL, LARGE | {"name": "Train"}], 422, "job_classes.1.name"),
        ([SMALL | {"disk": "0G"}], 422, "job_classes.0.disk"),
        ([SMALL | {"gpu_memory": "0 MB"}], 422, "job_classes.0.gpu_memory"),
        ([SMALL | {"disk": "1.500 GB"}], 400, "job_classes.0.disk"),
    ],
)
def test_classes_that_make_no_sense_are_refused(site, student, classes, status, field):
    assert refused(student.post("/account-requests", APPLICATION.value | {"job_classes": classes}), status) == [
        ("invalid_value", field)
    ]


def test_classes_without_a_name_are_numbered(site, student):
    classes = [{"gpus": gpus, "memory": "1G", "disk": "1G"} for gpus in (1, 2)]
    made = ok(student.post("/account-requests", APPLICATION.value | {"job_classes": classes}), 201)
    assert [each["name"] for each in made["job_classes"]] == ["default", "default 2"]


def test_an_approval_with_less_a_changed_grant_and_a_close_send_the_figures_or_the_reason(
    grant_account, student, administrator
):
    account = grant_account(job_classes=[SMALL], duration_months=1)
    mail = mail_for(student.user.email)
    assert mail.subject.startswith("Approved with changes")
    assert "1 GPU, 8G memory, 10G disk" in mail.body
    assert "Granted with changes" in Visitor(student).open(f"/requests/{account.request_id}").text
    browser = AdminBrowser(administrator.user)
    browser.take("change_grant", account, gpu_hours=50, note="The term is busy.")
    for text in (
        mail_for(student.user.email).body,
        Visitor(student).open(f"/accounts/{account.pk}").text,
        browser.read(account),
    ):
        assert ("GPU hours: no limit → 50" in text, "The term is busy." in text) == (True, True)
    ok(administrator.post(f"/accounts/{account.pk}/members", {"email": "Member <member@example.edu>"}), 201)
    browser.take("close", account, note="The thesis is done.")
    assert all("> The thesis is done." in mail_for(each).body for each in (student.user.email, "member@example.edu"))


def test_an_administrators_cancel_of_many_jobs_is_one_mail_and_ones_own_is_none(account, student, administrator):
    own, *_ = (ok(student.post("/jobs", JOB.value), 202)["id"] for _ in range(4))
    Mail.objects.all().delete()
    ok(student.post(f"/jobs/{own}/cancel"))
    ok(administrator.post("/jobs/cancel?state=accepted&everyone=true"), 202)
    assert "has cancelled 3 of your jobs" in Mail.objects.get().body


def test_a_courses_extension_does_not_shrink_a_students_larger_grant(course, tutor, administrator):
    one, two = course.students.order_by("owner__email")
    AdminBrowser(administrator.user).take("change_grant", one, job_classes__0__gpus=4, max_gpus_in_use=8)
    more = SMALL | {"gpus": 2, "disk": "20G"}
    request = ok(extend(tutor, course, job_classes=[more], max_gpus_in_use=2), 201)["id"]
    ok(administrator.post(f"/account-requests/{request}/approve"))
    grants = [Account.objects.get(pk=each.pk).grant for each in (one, two)]
    assert [grant.max_gpus_in_use for grant in grants] == [8, 2]
    assert [[(each.name, each.gpus) for each in grant.job_classes] for grant in grants] == [
        [("train", 4), ("train (course)", 2)],
        [("train", 2)],
    ]
    assert "GPUs at once: 1 → 2" in mail_for("two@example.edu").body


def test_a_teacher_swaps_students_at_once_and_asks_for_more_places(course, tutor, administrator):
    path = f"/accounts/{course.pk}/students"

    def listed():
        return sorted(each["email"].partition("@")[0] for each in ok(tutor.get(path))["results"])

    assert tutor.call("DELETE", f"{path}/one@example.edu").status_code == 204
    assert "removed you from the course" in mail_for("one@example.edu").body
    assert tutor.post(path, {"students": "two@example.edu, three@example.edu"}).status_code == 204
    request = ok(tutor.post(path, {"students": ["four@example.edu"]}), 202)["id"]
    assert listed() == ["three", "two"]
    ok(administrator.post(f"/account-requests/{request}/approve"))
    assert listed() == ["four", "three", "two"]
    assert {(each.expires_at, each.tutor_email) for each in course.students.all()} == {
        (course.expires_at, tutor.user.email)
    }
    assert Caller(User.objects.get(email="two@example.edu")).get(path).status_code == 404


def test_an_action_on_a_course_reaches_its_students_only_if_that_is_ticked(course, administrator):
    browser = AdminBrowser(administrator.user)
    assert "Also for its 2 students" in browser.read(course)
    browser.take("suspend", course, note="Why.")
    assert not course.students.filter(state="suspended").exists()
    browser.take("close", course, note="Why.", with_students="on")
    assert not course.enrolled.exists()


def test_a_courses_student_may_apply_and_is_never_a_tutor(course, student):
    enrolled = Caller(User.objects.get(email="one@example.edu"))
    ok(enrolled.post("/account-requests", APPLICATION.value), 201)
    naming = APPLICATION.value | {"tutor_email": "Two <two@example.edu>"}
    assert refused(student.post("/account-requests", naming), 422) == [("tutor_not_employee", "tutor_email")]


def test_a_tutor_takes_their_own_words_along_and_no_others(asked, student, tutor, administrator):
    second = "/account-requests/" + ok(student.post("/account-requests", APPLICATION.value), 201)["id"]
    visitor = Visitor()
    visitor.open(tutor_link(AccountRequest.objects.get(pk=second.rpartition("/")[2])))
    visitor.send("/tutor", {"decision": "reject", "note": "By the link."})
    ok(tutor.post(f"{asked}/approve", {"note": "Signed in."}))
    ok(administrator.post(f"{asked}/approve", {"note": "The administrator's."}))
    exported = json.loads("".join(export(tutor.user)))
    assert [each["note"] for each in exported["notes_to_others"]] == ["By the link.", "Signed in."]
    erase(user=tutor.user, admin=administrator.user, despite_dependants=True)
    assert [ok(student.get(path))["note"] for path in (asked, second)] == ["The administrator's.", None]


@pytest.mark.parametrize("term", ["ann@", "ann@example.edu", "Ann <ANN@example.edu>"])
def test_searching_for_an_address_finds_no_longer_one(account, administrator, term):
    for name in ("ann", "joann"):
        person = Caller(add_user(email=f"{name}@example.edu"))
        ok(administrator.post(f"/accounts/{account.pk}/members", {"email": person.user.email}), 201)
        ok(person.post("/jobs", JOB.value), 202)
    client = AdminBrowser(administrator.user).client
    for page in ("jobs/job", "accounts/user", "accounts/token"):
        assert client.get(f"/admin/{page}/", {"q": term}).context["cl"].result_count == 1


def test_a_gateway_that_nobody_new_can_sign_in_to_says_so(site, administrator, settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.filebased.EmailBackend"
    index = AdminBrowser(administrator.user).read("/admin/")
    assert ("New people cannot sign in for demo" in index, "No mail is sent" in index) == (True, True)
    visitor = Visitor()
    assert "ask the administrators to add you" in visitor.open("/sign-in").text
    text = visitor.post("/sign-in", {"email": "new@example.edu"}).text
    assert ("no code will reach you" in text, "on its way" in text) == (True, False)
