from accounts.models.account import Account, Membership
from accounts.models.auth import Identity, RecoveryCode, SecondFactor, SignInAttempt
from accounts.models.backup import Backup, RestoreCheck, awaits_restore_check
from accounts.models.cluster import Lease, SyncTask
from accounts.models.event import Event, EventCounter, EventGap, Mail
from accounts.models.form import SentForm
from accounts.models.handover import Handover
from accounts.models.request import AccountRequest
from accounts.models.user import Token, User
from accounts.models.webhook import Delivery, Webhook

__all__ = [
    "Account",
    "AccountRequest",
    "Backup",
    "Delivery",
    "Event",
    "EventCounter",
    "EventGap",
    "Handover",
    "Identity",
    "Lease",
    "Mail",
    "Membership",
    "RecoveryCode",
    "RestoreCheck",
    "SecondFactor",
    "SentForm",
    "SignInAttempt",
    "SyncTask",
    "Token",
    "User",
    "Webhook",
    "awaits_restore_check",
]
