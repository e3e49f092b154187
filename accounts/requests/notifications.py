"""Who gets mail when an account request changes."""

from accounts.mail.messages import mail_admins, mail_to
from accounts.models import AccountRequest
from accounts.requests.tutor_links import LIFETIME, tutor_link

State = AccountRequest.State


def notify_of_state(request: AccountRequest) -> None:
    if request.state == State.PENDING_TUTOR:
        ask_tutor(request)
    elif request.state == State.PENDING_ADMIN:
        mail_admins(request.site_id, "request_to_decide", request=request)
    elif request.state in (State.NEEDS_INFO, State.REJECTED):  # an approval is mailed with what it has granted
        mail_to(request.applicant.email, f"request_{request.state}", request=request)


def ask_tutor(request: AccountRequest, *, is_reminder: bool = False) -> None:
    values = {"request": request, "link": tutor_link(request), "days": LIFETIME.days, "is_reminder": is_reminder}
    mail_to(request.tutor_email, "request_to_tutor", **values)
