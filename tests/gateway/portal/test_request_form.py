"""The form of an account request, and what its applicant can do afterwards."""

import pytest

from accounts.models import AccountRequest, Mail
from gateway.api.examples import APPLICATION
from sites.models import Site
from tests.support.people import ok
from tests.support.visitors import Visitor

NEW = "/requests/new"
CLASS = {"name": "train", "gpus": "1", "gpu_memory": "32 GB", "memory": "64G", "disk": "0,5T"}


def row(index, **changes):
    return {f"job_classes-{index}-{part}": value for part, value in (CLASS | changes).items()}


def filled(site, **changes):
    terms = site.profile.accounts.version_of_terms
    return {"project": " Folding ", "tutor_email": "Tutor@Example.edu", "terms_version": terms} | row(0) | changes


def change_profile(site, old, new):
    assert old in site.profile_text
    site.profile_text = site.profile_text.replace(old, new)
    site.save()


@pytest.fixture
def visitor(site, student, tutor):
    visitor = Visitor(student)
    visitor.open(NEW)
    return visitor


def test_a_request_is_stored_with_the_accepted_terms_and_says_who_is_next(site, visitor):
    assert "8 \N{MULTIPLICATION SIGN} v100, 32G each" in visitor.page.text
    page = visitor.send(NEW, filled(site, description="One\r\ntwo"))
    made = AccountRequest.objects.get()
    assert (made.project, made.description, made.tutor_email) == ("Folding", "One\ntwo", "tutor@example.edu")
    assert (made.classes[0].gpu_memory, made.classes[0].disk) == (32 << 10, 512 << 10)
    assert made.terms_version == site.profile.accounts.version_of_terms
    assert "The tutor is next" in page.text


def test_every_problem_shows_at_once_at_its_field_and_nothing_typed_is_lost(site, visitor):
    typed = filled(site, project="", personal_data="on", tutor_email="student@example.edu", description="Why")
    typed |= row(0, gpu_memory="40G") | row(1, name="other", memory="64")
    page = visitor.send(NEW, typed, 422)
    assert page.notes.keys() == {
        *("project", "personal_data", "tutor_email", "job_classes-0-gpu_memory", "job_classes-1-memory")
    }
    assert "has no unit" in page.notes["job_classes-1-memory"]
    assert typed.items() <= page.forms[NEW].items()
    assert not AccountRequest.objects.exists()


@pytest.mark.parametrize("change", [{"gpu_memory": "40G"}, {"gpus": 9}, {"memory": "600G"}, {"memory": "128G"}])
def test_a_half_filled_form_is_checked_in_the_apis_words(visitor, student, change):
    page = visitor.send(NEW, {"step": "check"} | {f"job_classes-0-{part}": value for part, value in change.items()})
    assert not AccountRequest.objects.exists()
    job_class = {"gpus": 1, "memory": "1G", "disk": "1G"} | change
    answer = student.post("/account-requests", APPLICATION.value | {"job_classes": [job_class]}).json()
    [problem] = answer.get("errors") or answer["warnings"]
    [(field, words)] = page.notes.items()
    assert field == problem["field"].replace(".", "-")
    assert words.endswith(f"{problem['detail']} {problem['fix']}")


def test_classes_are_added_and_removed_without_losing_the_others(visitor):
    visitor.send(NEW, row(0, name="first") | {"step": "add", "project": "Kept"})
    visitor.send(NEW, row(1, name="second") | {"step": "add"})
    form = visitor.send(NEW, row(2, name="third") | {"step": "remove-1"}).forms[NEW]
    assert [value for name, value in form.items() if name.endswith("-name")] == ["first", "third"]
    assert form["project"] == "Kept"
    assert not visitor.page.notes


def test_terms_must_be_accepted_and_again_if_they_change_meanwhile(site, visitor):
    assert visitor.send(NEW, filled(site, terms_version=None), 422).notes.keys() == {"terms_version"}
    typed = filled(site)
    change_profile(site, "[accounts]", '[accounts]\nterms = "Be kind."\nterms_version = "2"')
    page = visitor.send(NEW, typed, 422)
    assert "Be kind." in page.text
    assert "terms_version" not in page.forms[NEW]
    visitor.send(NEW, {"terms_version": "2"})
    assert AccountRequest.objects.get().terms_version == "2"


@pytest.mark.parametrize("name", ["magdeburg", "manchester", "toronto", "vsc5", "wynton"])
def test_choosing_another_site_shows_its_offer_and_keeps_the_input(site, visitor, name):
    other = Site.objects.create(name=name, profile_text=f'format = 1\nbased_on = "{name}"', hosts=[], port=1)
    page = visitor.send(NEW, filled(site) | {"site": name, "step": "site"})
    assert all(model in page.text for model, gpu in other.profile.gpus.items() if not gpu.retired)
    assert (page.forms[NEW]["site"], page.forms[NEW]["job_classes-0-disk"]) == (name, "0,5T")


def test_an_employee_names_no_tutor_and_can_paste_a_course(site, tutor):
    visitor = Visitor(tutor)
    assert "tutor_email" not in visitor.open(NEW).forms[NEW]
    pasted = "Name\tMail\r\nA One\tA@example.edu\r\nB Two <b@example.edu>\r\n"
    assert "Line 4" in visitor.send(NEW, filled(site, students=f"{pasted}C Three"), 422).notes["students"]
    assert "2 addresses were read: a@example.edu b@example.edu" in visitor.send(NEW, {"students": pasted}, 422).text
    assert not AccountRequest.objects.exists()
    assert "An administrator is next" in visitor.send(NEW).text
    made = AccountRequest.objects.get()
    assert (made.kind, made.students) == ("course", ["a@example.edu", "b@example.edu"])


def test_a_gateway_without_a_site_says_so(student):
    assert "No cluster yet" in Visitor(student).open(NEW).text


def test_new_words_keep_the_tutors_consent_and_a_larger_class_asks_again(waiting, asked, student, tutor):
    ok(tutor.post(f"{asked}/approve"))
    visitor, edit = Visitor(student), f"/requests/{waiting.pk}/edit"
    visitor.open(edit)
    assert "An administrator is next" in visitor.send(edit, {"description": ""}).text
    assert ok(student.get(asked))["description"] == ""
    visitor.open(edit)
    assert "The tutor is next" in visitor.send(edit, {"job_classes-0-gpus": 2}).text
    assert ok(student.get(asked))["job_classes"][0]["gpus"] == 2


def test_a_question_is_answered_and_a_request_withdrawn(waiting, asked, student, tutor):
    ok(tutor.post(f"{asked}/ask", {"note": "Why so much disk?"}))
    visitor, path = Visitor(student), f"/requests/{waiting.pk}"
    assert "You are next: there is a question Why so much disk?" in visitor.open(path).text
    assert "too long" in visitor.send(f"{path}/answer", {"note": "x" * 2001}, 422).notes["note"]
    assert "The tutor is next" in visitor.send(f"{path}/answer", {"note": "The data set."}).text
    assert Mail.objects.filter(to="tutor@example.edu").count() == 2
    assert "The request was withdrawn" in visitor.send(f"{path}/withdraw").text
    assert "The request is withdrawn. A new request is needed" in visitor.post(f"{path}/withdraw").text


def test_asking_for_more_sends_only_what_differs_from_the_grant(account, student):
    visitor, path = Visitor(student), f"/accounts/{account.pk}/extend"
    visitor.open(path)
    assert "asks for nothing" in visitor.send(path, status=422).notes["duration_months"]
    visitor.send(path, {"duration_months": 3})
    more = AccountRequest.objects.get(kind="extension")
    assert (more.duration_months, more.job_classes) == (3, [])

    visitor.open(edit := f"/requests/{more.pk}/edit")
    visitor.send(edit, {"duration_months": "", "gpu_hours": 50})
    more.refresh_from_db()
    assert (more.duration_months, more.gpu_hours, more.job_classes) == (0, 50, [])
    visitor.open(edit)
    visitor.send(edit, {"job_classes-0-disk": "1T"})
    more.refresh_from_db()
    assert (more.gpu_hours, more.classes[0].disk) == (50, 1 << 20)


def test_an_edit_shows_the_question_and_does_not_overwrite_a_newer_one(waiting, asked, student, tutor):
    ok(tutor.post(f"{asked}/ask", {"note": "Why so much memory?"}))
    visitor, edit = Visitor(student), f"/requests/{waiting.pk}/edit"
    assert "Why so much memory?" in visitor.open(edit).text
    ok(student.post(f"{asked}/revise", {"description": "From another tab."}))
    assert "has changed since" in visitor.send(edit, {"project": "Kept"}, 422).text
    assert ok(student.get(asked))["description"] == "From another tab."
    visitor.send(edit)
    assert ok(student.get(asked))["project"] == "Kept"


def test_asking_anew_keeps_the_input(waiting, asked, student, tutor, outsider):
    ok(tutor.post(f"{asked}/reject", {"note": "Too vague."}))
    [anew] = [href for href in Visitor(student).open(f"/requests/{waiting.pk}").links if "like=" in href]
    form = Visitor(student).open(anew).forms[NEW]
    assert (form["project"], form["job_classes-0-memory"]) == (waiting.project, waiting.job_classes[0]["memory"])
    assert Visitor(outsider).open(anew).forms[NEW]["project"] == ""


def test_a_mended_error_leaves_the_summary_and_the_others_stay(site, visitor):
    form = visitor.send(NEW, filled(site, project="") | row(0, memory="64"), 422).forms[NEW]
    check = form | {"step": "check", "was_sent": "yes", "job_classes-0-memory": "64G"}
    summary = visitor.post(NEW, check).text.partition("That did not go through.")[2]
    assert ("Project" in summary, "no unit" in summary) == (True, False)
    assert "did not go through" not in visitor.post(NEW, check | {"project": "Mended"}).text
