"""People, tokens and keys as release 0.1.0 stored them."""

import pytest
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from accounts.models import SecondFactor, Token, User, Webhook
from core.encryption import decrypt
from gateway.backups.tables import opened


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory, django_db_blocker):
    """The alias of a database of its own, migrated as a backup is."""
    with django_db_blocker.unblock(), opened(tmp_path_factory.mktemp("old") / "old.sqlite3") as database:
        old = MigrationExecutor(database).migrate([("accounts", "0001_initial")]).apps

        def add(model, **fields):
            return old.get_model(model).objects.using(database.alias).create(**fields)

        site = add("clusters.Site", name="demo", hosts=[], port=22)
        for name in ("all", "limited", "student"):
            user = add("accounts.User", email=f"{name}@example.edu", is_staff=name != "student")
            user.sites.set([site.pk] if name == "limited" else [])
            add("accounts.Token", user_id=user.pk, name=name, digest=name, expires_at=timezone.now())
            add("accounts.Webhook", user_id=user.pk, url=name, secret="whsec_c2VjcmV0")
        add("accounts.SecondFactor", user_id=user.pk, secret="A" * 32, last_step=1)
        executor = MigrationExecutor(database)
        executor.migrate([node for node in executor.loader.graph.leaf_nodes() if node[0] == "accounts"])
        yield database.alias


def test_administrators_keep_their_rights(upgraded):
    assert sorted(Token.objects.using(upgraded).filter(admin=True).values_list("name", flat=True)) == ["all", "limited"]
    assert sorted(Webhook.objects.using(upgraded).filter(admin=True).values_list("url", flat=True)) == [
        "all",
        "limited",
    ]
    assert [user.email for user in User.objects.using(upgraded).filter(limited_to_sites=True)] == [
        "limited@example.edu"
    ]


def test_keys_are_encrypted(upgraded):
    assert decrypt(SecondFactor.objects.using(upgraded).get().secret) == "A" * 32
    assert {decrypt(webhook.secret) for webhook in Webhook.objects.using(upgraded)} == {"whsec_c2VjcmV0"}
