from core.errors import Code


class EventKind(Code):
    """An event's `kind`, in `/events` and in webhooks."""

    JOB_AWAITING_APPROVAL = (
        "job.awaiting_approval",
        "The job is over a threshold of its site, and waits for an administrator.",
    )
    JOB_ACCEPTED = "job.accepted", "The job is stored, or is back in the gateway to be sent again."
    JOB_SUBMITTING = "job.submitting", "The job is being handed to the scheduler."
    JOB_QUEUED = "job.queued", "The scheduler has the job."
    JOB_HELD = "job.held", "The job is on hold in the scheduler."
    JOB_RUNNING = "job.running", "The job has started."
    JOB_COMPLETED = "job.completed", "The job has ended with status 0."
    JOB_FAILED = "job.failed", "The job has failed."
    JOB_CANCELLED = "job.cancelled", "The job is cancelled."
    JOB_LOST = "job.lost", "Nothing says how the job ended."
    JOB_CANCEL_REQUESTED = "job.cancel_requested", "Someone has asked to cancel the job."
    JOB_HOLD_REQUESTED = "job.hold_requested", "Someone has asked to hold the job."
    JOB_RELEASE_REQUESTED = "job.release_requested", "Someone has asked to release the job."
    JOB_HOLD_REFUSED = "job.hold_refused", "The scheduler has refused to hold the job."
    JOB_RELEASE_REFUSED = "job.release_refused", "The scheduler has refused to release the job."
    JOB_CONNECTED = "job.connected", "The job's owner has connected to it. `to` says to what."
    JOB_IDLE = "job.idle", "The job is an idle app, and will be ended at `ends_at` unless it is used."
    JOB_UPDATED = "job.updated", "The waiting job's time limit or name has changed."
    JOB_LABELLED = "job.labelled", "The job's labels have changed."
    REQUEST_CREATED = "account_request.created", "The request was sent."
    REQUEST_REVISED = "account_request.revised", "The applicant has answered, or has changed the request."
    REQUEST_WITHDRAWN = "account_request.withdrawn", "The request is withdrawn."
    REQUEST_TUTOR_CHANGED = "account_request.tutor_changed", "The request's tutor has left, or has a successor."
    REQUEST_TUTOR_REMINDED = "account_request.tutor_reminded", "The tutor has had a reminder."
    REQUEST_TUTOR_APPROVED = "account_request.tutor_approved", "The tutor has agreed."
    REQUEST_NEEDS_INFO = "account_request.asked_back", "The tutor or an administrator has requested more information."
    REQUEST_APPROVED = "account_request.approved", "The request is approved."
    REQUEST_APPROVED_WITH_CHANGES = (
        "account_request.approved_with_changes",
        "Follows the approval if what is granted differs from what was asked. `changes` lists how.",
    )
    REQUEST_REJECTED = "account_request.rejected", "The request is rejected."
    ACCOUNT_CREATED = "account.created", "An approval or an import has made the account."
    ACCOUNT_CHANGED = "account.changed", "The account's grant or end date has changed."
    ACCOUNT_PROVISIONING = "account.provisioning", "The account was resumed before its workspace was made."
    ACCOUNT_ACTIVE = "account.active", "The account takes jobs."
    ACCOUNT_SUSPENDED = "account.suspended", "The account is suspended."
    ACCOUNT_ENDS_SOON = "account.ends_soon", "The account ends within 30 or 7 days."
    ACCOUNT_EXPIRED = "account.expired", "The account has ended. Its results can still be read."
    ACCOUNT_CLOSED = "account.closed", "The account is closed for good."
    ACCOUNT_LEASED = "account.leased", "The account has got a service account of the pool."
    ACCOUNT_RELEASED = "account.released", "Its service account is back in the pool."
    ACCOUNT_USES_PERSONAL_USER = "account.tied", "The account now runs as its owner's own Unix account."
    ACCOUNT_MEMBER_ADDED = "account.member_added", "Someone has joined the account."
    ACCOUNT_MEMBER_REMOVED = "account.member_removed", "Someone has left the account."
    HANDOVER_ASKED = "account.handover_asked", "`successor` is asked to take the `role` of tutor or owner."
    HANDOVER_DECLINED = "account.handover_declined", "That person has declined."
    HANDOVER_WITHDRAWN = "account.handover_withdrawn", "That person is no longer asked."
    ACCOUNT_HANDED_OVER = "account.handed_over", "The account has a new tutor or owner."
    ACCOUNT_DISK_EXCEEDED = "account.disk_exceeded", "The account's files take more than its grant allows."
    ACCOUNT_EXTERNAL_JOBS = (
        "account.stray_jobs",
        "Its service account has jobs that were submitted outside the gateway.",
    )
    MAINTENANCE_ANNOUNCED = "account.maintenance_announced", "A maintenance of the account's site is announced."
    MAINTENANCE_ENDED = "account.maintenance_ended", "That maintenance has ended early, or is called off."
    SITE_CHANGED = "site.changed", "A site's name, connection or profile has changed. `changes` lists how."
    SITE_RETIRED = "site.retired", "A site is retired."
    SITE_REINSTATED = "site.reinstated", "A retired site is in service again."
    USER_ADDED = "user.added", "A person is added."
    USER_CHANGED = "user.changed", "A person's roles, affiliation, name or institute have changed."
    USER_TERMS_ACCEPTED = "user.terms_accepted", "An imported person has accepted a site's terms of use."
    USER_BLOCKED = "user.blocked", "A person is blocked."
    USER_UNBLOCKED = "user.unblocked", "A person is no longer blocked."
    USER_EXPORTED = "user.exported", "An administrator has downloaded a person's data."
    USER_ERASED = "user.erased", "A person is erased."
    USER_PASSWORD_SET = "user.password_set", "A person's password is set."
    USER_CREDENTIALS_RESET = (
        "user.credentials_reset",
        "A person's password, second factor and link to the identity provider are removed.",
    )
    USER_SECOND_FACTOR_ADDED = "user.second_factor_added", "A person has set up a second factor."
    USER_RECOVERY_CODE_USED = "user.recovery_code_used", "A person has used a recovery code."
    TOKEN_ADDED = "token.added", "A token is made."
    TOKEN_REVOKED = "token.revoked", "A token is revoked."
    WEBHOOK_ADDED = "webhook.added", "A webhook is added."
    WEBHOOK_DELETED = "webhook.deleted", "A webhook is deleted."
