"""Signing in with a real browser, at a real gateway, identity provider and mail server."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.browser import chromium
from tests.support.gateway import Gateway
from tests.support.signing_in import PASSWORD, MailServer, app_code, identity_provider, tell_provider
from tests.support.waiting import eventually

pytestmark = pytest.mark.filterwarnings("ignore:get_jwt_config")

WCAG = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]}


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    folder = tmp_path_factory.mktemp("signing-in")
    with MailServer(folder) as smtp, identity_provider() as issuer:
        oidc = {"issuer": f"{issuer}/", "client_id": "jobgate", "client_secret": "secret", "name": "Example Login"}
        oidc |= {"claim": "roles", "employees": "Professor, lecturer"}
        settings = {f"oidc_{name}": value for name, value in oidc.items()}
        with Gateway(folder, email_url=f"smtp://127.0.0.1:{smtp.port}", networks="127.0.0.1", **settings) as gateway:
            gateway.smtp, gateway.issuer = smtp, issuer
            gateway.serve()
            gateway.cli("user", "password", "admin@example.edu", input=PASSWORD)
            yield gateway


@pytest.fixture(scope="module")
def new_page():
    with chromium() as new_page:
        yield new_page


@pytest.fixture
def page(gateway, new_page):
    with new_page(base_url=gateway.url, viewport={"width": 360, "height": 740}) as page:
        # The provider's own page would fetch a stylesheet from the internet.
        page.route(lambda url: not url.startswith((gateway.url, gateway.issuer)), lambda route: route.abort())
        page.violations = []
        page.on("console", lambda line: "Content Security Policy" in line.text and page.violations.append(line.text))
        yield page
        assert not page.violations


def check(page, heading):
    expect(page.get_by_role("heading", level=1)).to_have_text(heading)
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        results = Axe().run(page, options=WCAG)
        assert not results.violations_count, results.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def give(page, code):
    page.get_by_label("Code").fill(code)
    page.get_by_role("button", name="Sign in").click()


def test_at_the_provider(gateway, page):
    tell_provider(gateway.issuer, "one", email="one@example.edu", email_verified=True, roles=["professor"])
    page.goto("/sign-in?next=/api/docs")
    check(page, "Sign in")
    page.get_by_role("link", name="Continue with Example Login").click()
    page.locator("input[name=sub]").first.fill("one")
    page.get_by_role("button", name="Authorize").click()

    # Not the path beside it: that is a link whose navigation Swagger UI cancels, and Playwright may wait for it.
    page.locator("#operations-me-me_retrieve .opblock-control-arrow").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("401")  # only a token counts there
    assert page.request.get("/api/v1/me").json().items() >= {"email": "one@example.edu", "employee": True}.items()
    page.get_by_role("button", name="Authorize").first.click()
    expect(page.get_by_text("Available authorizations")).to_be_visible()
    expect(page.get_by_text("cookieAuth")).to_have_count(0)


def test_an_administrator_sets_up_a_factor_then_comes_back_by_mail(gateway, page):
    page.goto("/admin/accounts/user/")
    page.get_by_role("link", name="Sign in another way").click()
    page.get_by_role("link", name="Use a password").click()
    for password, heading in (("wrong", "Sign in with a password"), (PASSWORD, "Set up a second factor")):
        page.get_by_label("Email").fill("admin@example.edu")
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Sign in").click()
        check(page, heading)
    assert page.get_by_alt_text("QR code").evaluate("image => image.naturalWidth")
    give(page, app_code(page.locator("#key").inner_text()))
    check(page, "Keep these recovery codes")
    recovery = page.locator("pre").inner_text().split()
    page.get_by_role("link", name="I have kept them").click()
    page.get_by_role("link", name="admin@example.edu").first.click()
    page.get_by_role("button", name="Log out").click()

    page.goto("/sign-in?next=/admin/")
    page.get_by_label("Email").fill("admin@example.edu")
    page.get_by_role("button", name="Mail me a code").click()
    give(page, "wrong")
    expect(page.get_by_role("alert")).to_be_visible()
    check(page, "Check your mail")
    give(page, eventually(lambda: gateway.smtp.codes_for("admin@example.edu"))[0])
    check(page, "One more step")
    give(page, recovery[0])
    expect(page.get_by_role("button", name="Log out")).to_be_visible()


def test_the_policy_binds_the_browser_and_an_error_is_a_page(page):
    page.set_extra_http_headers({"X-Forwarded-For": "192.0.2.7"})
    assert page.goto("/sign-in").status == 403
    check(page, "Not from this network")
    assert not page.violations
    with page.expect_console_message(lambda line: "Content Security Policy" in line.text):
        page.evaluate("document.head.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))")
    assert page.evaluate("window.ran") is None
    page.violations.clear()
