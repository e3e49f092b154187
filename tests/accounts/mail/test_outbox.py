from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import transaction
from django.utils import timezone

from accounts.mail.outbox import deliver_mail, queue_mails
from accounts.models import Mail
from accounts.requests.submit import request_account
from accounts.schemas import Application
from gateway.api.examples import APPLICATION
from tests.support.people import refused
from tests.support.waiting import eventually
from worker.due_work import EVERY_SWEEP
from worker.sweep import start_due_work

BREAKS = ["\n", "\r", "\r\n", "\x0b", "\x85", "\u2028"]


@pytest.fixture
def apply(site, student, tutor):
    def apply(project):
        application = Application.model_validate(APPLICATION.value).model_copy(update={"project": project})
        request_account(applicant=student.user, application=application)

    return apply


def subjects_after_a_while(smtp):
    Mail.objects.update(due_at=timezone.now())
    deliver_mail()
    return sorted(mail["Subject"].strip().removeprefix("Your consent is needed: ") for mail in smtp)


def test_none_is_lost_or_doubled_while_the_server_is_down_or_defers(smtp, apply):
    smtp.stop()
    for project in "ABC":
        apply(project)
        assert subjects_after_a_while(smtp) == []
    smtp.start()
    smtp.answers = ["451 Try again later", "421 Closing"]
    assert len(subjects_after_a_while(smtp)) == 1
    assert subjects_after_a_while(smtp) == subjects_after_a_while(smtp) == ["A", "B", "C"]


@pytest.mark.parametrize("answer", ["550 Looks like spam", "552 Too large", "554 Refused"])
def test_mail_that_is_refused_for_good_after_data_is_dropped(smtp, apply, answer):
    smtp.answers = [answer]
    apply("A")
    apply("B")
    assert subjects_after_a_while(smtp) == ["B"]
    assert not Mail.objects.exists()


def test_mail_that_cannot_be_written_is_dropped_and_holds_up_no_other(smtp, apply):
    queue_mails([Mail(to="two@example.edu, addresses@example.edu", subject="Odd")])
    apply("A")
    assert subjects_after_a_while(smtp) == ["A"]
    assert not Mail.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_a_code_is_sent_while_the_server_sits_on_a_backlog(smtp, student, client, monkeypatch):
    queue_mails([Mail(to="tutor@example.edu", subject="Bulk") for _ in range(3)])
    smtp.stalls_on = "Bulk"
    mail_work = [work for work in EVERY_SWEEP if work.name in ("deliver_mail", "deliver_urgent_mail")]
    with ThreadPoolExecutor() as pool:  # leaving it waits for the tasks, which must not write into the next test
        monkeypatch.setattr("worker.sweep._own_pool", pool)
        try:
            start_due_work(mail_work, use_broker=False)
            assert smtp.has_stalled.wait(60)
            client.post("/sign-in", {"email": student.user.email})
            start_due_work(mail_work, use_broker=False)
            eventually(lambda: smtp.codes_for(student.user.email))
            assert len(smtp) == 1
        finally:
            smtp.stalls_on = None
    assert (len(smtp), Mail.objects.count()) == (4, 0)


def test_a_code_that_has_expired_is_not_sent(smtp, student, client):
    client.post("/sign-in", {"email": student.user.email})
    assert Mail.objects.update(expires_at=timezone.now())
    assert subjects_after_a_while(smtp) == []
    assert not Mail.objects.exists()


def test_none_is_sent_for_a_change_that_was_rolled_back(smtp, apply):
    with transaction.atomic():
        apply("Undone")
        assert Mail.objects.exists()
        transaction.set_rollback(True)
    apply("Kept")
    assert subjects_after_a_while(smtp) == ["Kept"]


def test_line_breaks_in_a_projects_name_stay_out_of_the_headers(smtp, apply, student):
    refused(student.post("/account-requests", APPLICATION.value | {"project": "Zoë\nBcc: x@example.org"}), 400)
    for each in BREAKS:  # past that check, as a second line of defence
        apply(f"Zoë{each}Bcc: x@example.org")
    assert subjects_after_a_while(smtp) == ["Zoë Bcc: x@example.org"] * len(BREAKS)
    assert all((mail["Bcc"], mail.recipients) == (None, ["tutor@example.edu"]) for mail in smtp)
