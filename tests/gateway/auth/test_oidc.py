import json
from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from django.test import Client

from accounts.auth.oidc import affiliation_in
from accounts.auth.passwords import reset_credentials
from accounts.models import Identity, User
from accounts.users.users import is_employee, mark_as_employee
from jobs.control.blocking import block
from jobs.retention.personal_data import erase, export
from sites.sandbox.ports import Ports
from tests.support.signing_in import identity_provider, signed_in_as, tell_provider

pytestmark = pytest.mark.filterwarnings("ignore:get_jwt_config")  # of the provider's own use of Authlib

EMAIL = "person@example.edu"


@pytest.fixture(scope="module")
def issuer():
    with identity_provider() as address:
        yield address


@pytest.fixture(autouse=True)
def configured(db, settings, issuer):
    settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = issuer, "jobgate", "secret"


def way_back(link, **answer):
    return requests.post(link, answer, allow_redirects=False, timeout=30).headers["Location"]


@pytest.fixture
def visit(issuer):
    """Sign in at the provider with a new browser, and return the gateway's answer."""

    def visit(affiliation, subject="one", **claims):
        claims = {"email": EMAIL, "email_verified": True, "eduperson_affiliation": affiliation} | claims
        tell_provider(issuer, subject, **claims)
        client = Client()
        return client.get(way_back(client.get("/sign-in/oidc?next=/jobs").url, sub=subject))

    return visit


def standing(response):
    me = response.client.get("/api/v1/me").json()
    return me["member"], me["employee"]


def refusal(response, status=403):
    assert (response.status_code, signed_in_as(response.client)) == (status, None)
    return response.text


def test_each_sign_in_updates_the_standing_and_leaves_an_administrators_mark(visit, site, administrator):
    response = visit(["student"], email="Person@Example.edu")
    assert (response.url, signed_in_as(response.client), standing(response)) == ("/jobs", EMAIL, (True, False))
    assert standing(visit(["member", "staff"])) == (True, True)
    assert is_employee(User.objects.get(email=EMAIL), site.profile)
    assert standing(visit(["alum"])) == (False, False)
    mark_as_employee(email=EMAIL, admin=administrator.user)
    assert standing(visit(["student"])) == (True, True)


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("Student; Staff", "employee"),
        ("alum,member", "member"),
        ("member staff", "employee"),
        ("former staff", ""),
        ([" FACULTY "], "employee"),
        (["staff@elsewhere.edu", "former-employee"], ""),
        ({"staff": False}, ""),
        (None, ""),
    ],
)
def test_the_claim_as_providers_spell_it(claim, expected):
    assert affiliation_in({"eduperson_affiliation": claim}) == expected


@pytest.mark.parametrize("claims", [{"email_verified": False}, {"email_verified": "false"}, {"email": ""}])
def test_an_unverified_address_takes_over_nobody(visit, student, claims):
    assert "no verified mail address" in refusal(visit(["staff"], **{"email": student.user.email} | claims))
    assert not Identity.objects.exists()


def test_the_name_and_the_institute_follow_the_claims_and_stay_without_them(visit):
    visit("student", name="An\nExample", ou=["Physics", "Other"])
    visit("student")
    assert User.objects.values_list("name", "institute").get(email=EMAIL) == ("An Example", "Physics")


def test_a_provider_that_does_not_say_email_verified(visit, settings):
    assert "no verified mail address" in refusal(visit("student", email_verified=None))
    assert signed_in_as(visit("student", email_verified=None, xms_edov=True).client) == EMAIL
    settings.OIDC_TRUSTED_DOMAINS = ["Example.edu"]
    assert signed_in_as(visit("student", "two", email="two@example.edu", email_verified=None).client)
    for claims in (
        {"email": "x@example.edu", "email_verified": False},
        {"email": "x@a.example.edu", "email_verified": None},
    ):
        assert "no verified mail address" in refusal(visit("student", "three", **claims))


def test_a_login_at_the_provider_is_no_sign_up(visit):
    assert "does not name you as a member" in refusal(visit(["alum"]))
    assert not User.objects.exists()


def test_a_person_is_their_subject_and_not_their_address(visit):
    visit(["student"])
    assert signed_in_as(visit(["student"], email="married@example.edu").client) == EMAIL
    assert "Someone else" in refusal(visit(["student"], subject="two"))
    reset_credentials(user=User.objects.get())
    assert signed_in_as(visit(["student"], subject="two").client) == EMAIL


def test_the_tie_is_exported_and_erased_and_the_blocked_stay_out(visit, administrator):
    client = visit(["staff"]).client
    user = User.objects.get(email=EMAIL)
    assert json.loads("".join(export(user)))["identities"][0]["subject"] == "one"
    block(user=user, admin=administrator.user)
    assert signed_in_as(client) is None
    assert "blocked" in refusal(visit(["staff"]))
    erase(user=user, admin=administrator.user)
    assert not Identity.objects.exists()


def test_an_administrator_needs_no_factor_here(visit, admin):
    assert visit(["staff"], email=admin.email).client.get("/admin/").status_code == 200


def test_but_one_who_has_a_factor_gives_it(visit, admin, enrolled):
    response = visit(["staff"], email=admin.email)
    assert (response.url, signed_in_as(response.client)) == ("/sign-in/second-factor", None)


def test_an_answer_counts_only_for_the_request_that_it_belongs_to(client, issuer):
    tell_provider(issuer, "one", email=EMAIL, email_verified=True, eduperson_affiliation="staff")
    link = client.get("/sign-in/oidc").url
    query = parse_qs(urlsplit(link).query)
    assert query["code_challenge_method"] == ["S256"]
    refusal(Client().get(way_back(link, sub="one")), 400)
    refusal(client.get(way_back(link.replace(query["nonce"][0], "another"), sub="one")), 400)
    assert "cancelled" in refusal(client.get(way_back(client.get("/sign-in/oidc").url, action="deny")), 400)
    refusal(client.get("/sign-in/oidc/callback"), 400)


def test_a_token_of_another_issuer_is_refused(visit, settings, issuer):
    settings.OIDC_ISSUER = f"{issuer}/elsewhere/.."
    refusal(visit(["staff"]), 400)


def test_a_provider_that_is_down_or_not_set(client, settings, tmp_path):
    ports = Ports(tmp_path / "ports.json")
    settings.OIDC_ISSUER = f"http://127.0.0.1:{ports.of('unused')}"
    assert "does not answer" in refusal(client.get("/sign-in/oidc"), 502)
    ports.release()
    assert "Continue with" in client.get("/sign-in").text
    settings.OIDC_ISSUER = ""
    assert "Continue with" not in client.get("/sign-in").text
    refusal(client.get("/sign-in/oidc"), 404)
