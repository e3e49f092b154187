"""The demo's site and people."""

import secrets

from accounts.models import User
from accounts.users.tokens import TokenSpec, add_token
from accounts.users.users import add_user
from sites.models import Site
from sites.registry import save_site
from sites.sandbox import Cluster

ROLES = ("student", "tutor", "admin", "outsider")


def connect_site(cluster: Cluster, profile_text: str) -> None:
    name = cluster.profile.name
    save_site(
        Site.objects.filter(name=name).first() or Site(name=name),
        profile_text=profile_text,
        hosts=[cluster.host],
        port=cluster.port,
        user=cluster.user,
        shared_user=True,
        key_file=str(cluster.key),
        known_hosts_file=str(cluster.known_hosts),
    )


def person(role: str) -> dict[str, str]:
    """Add a demo user if need be, and give them a new password and a further token."""
    email = f"{role}@example.edu"
    user = User.objects.filter(email=email).first()
    user = user or add_user(email=email, employee=role in ("tutor", "admin"), admin=role == "admin")
    password = secrets.token_urlsafe(12)
    user.set_password(password)
    user.save(update_fields=["password"])
    _token, secret = add_token(user=user, spec=TokenSpec(name="demo", admin=user.is_staff))
    return {"email": email, "password": password, "token": secret}
