from core.errors import Code


class AccountCode(Code):
    """People, account requests and accounts."""

    USER_EXISTS = "user_exists", "Someone has this address already, or is a member already."
    UNKNOWN_SITE = "unknown_site", "The gateway has no such site. The fix names the nearest one."
    MEMBERS_ONLY = "members_only", "The site gives accounts to members of its university only."
    PERSONAL_DATA_FORBIDDEN = "personal_data_forbidden", "The site does not allow personal data."
    DURATION_TOO_LONG = "duration_too_long", "The site does not grant accounts for that long."
    TUTOR_REQUIRED = "tutor_required", "A student's request must name a tutor."
    TUTOR_IS_APPLICANT = "tutor_is_applicant", "Nobody can be their own tutor."
    TUTOR_NOT_EMPLOYEE = "tutor_not_employee", "The tutor is not an employee."
    TUTOR_UNCONFIRMED = "tutor_unconfirmed", "The administrator has yet to confirm that the tutor is an employee."
    TERMS_CHANGED = "terms_changed", "The site's terms of use are no longer the version that was accepted."
    TOO_MANY_ACCOUNT_REQUESTS = (
        "too_many_account_requests",
        "The applicant has sent or changed too many requests today.",
    )
    EXTENSION_OPEN = "extension_open", "The account has a request for more that is not decided yet."
    REQUEST_CHANGED = "request_changed", "The request has changed since the decider read it."
    LINK_INVALID = "link_invalid", "The tutor's link is incomplete or forged."
    LINK_EXPIRED = "link_expired", "The tutor's link is too old or used, or its request was changed or withdrawn."
    UNIX_USER_TAKEN = "unix_user_taken", "The Unix account is a service account, or someone else's."
    UNKNOWN_ON_CLUSTER = (
        "unknown_on_cluster",
        "The cluster has no such Unix account, scheduler account or QoS, or the gateway cannot log in as that account.",
    )
    TERMS_NOT_ACCEPTED = "terms_not_accepted", "An imported person has yet to accept the site's terms of use."
    HAS_DEPENDANTS = "has_dependants", "Others depend on the person who is to be blocked or erased."
    ADDRESS_FORBIDDEN = "address_forbidden", "A webhook's address is private, and no administrator has allowed it."
    TOO_MANY_WEBHOOKS = "too_many_webhooks", "The person has as many webhooks as the gateway allows."
    TOO_MANY_WAITING = "too_many_waiting", "Too many requests with `wait` are open. See `Retry-After`."
    EVENTS_PRUNED = "events_pruned", "Events that came after the one in `after` are no longer kept."
    NOT_ALLOWED = "not_allowed", "Only someone else may do this, or the token does not allow it."
    WRONG_STATE = "wrong_state", "The request, account or job is not in a state that allows this."
    ACCOUNT_REQUIRED = "account_required", "The sender has no account, or several and names none."
    UNKNOWN_ACCOUNT = "unknown_account", "The sender has no account with this id."
    ACCOUNT_SUSPENDED = "account_suspended", "An administrator has suspended the account."
    ACCOUNT_EXPIRED = "account_expired", "The account has run out or was closed."
    ACCOUNT_CLOSED = "account_closed", "The time in which the account's results could be read is over."
    BUDGET_EXCEEDED = "budget_exceeded", "The job's time limit does not fit into what is left of the GPU hours."
    DISK_EXCEEDED = "disk_exceeded", "The account's files take more than its grant allows."
