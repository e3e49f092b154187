"""Apps in real jobs, through the real proxy: JupyterLab, TensorBoard, code-server, the terminal, and a site's own."""

import json
import os
import re
from importlib.resources import files

import httpx
import pytest
from playwright.sync_api import expect

from sites.profiles.apps import with_bundled_apps
from tests.support.browser import DESK, chromium, inspect
from tests.support.clusters import cluster_for
from tests.support.gateway import PLAIN_HTTP, ROOMY
from tests.support.programs import from_conda_forge, from_pypi
from tests.support.signing_in import PASSWORD
from tests.support.terminal import Terminal
from tests.support.waiting import eventually

SMALL = {"gpus": 1, "memory": "4G"}
ECHO = """
import json, os

def application(request, start):
    if request.get("HTTP_X_KEY") != os.environ["JOBGATE_APP_SECRET"]:
        start("403 Forbidden", [])
        return []
    cookies = ["own=1; Domain=localhost; Path=/", "sessionid=stolen", "jobgate-app-1=x"]
    start("200 OK", [*(("Set-Cookie", each) for each in cookies), ("Access-Control-Allow-Origin", "*")])
    seen = {name: value for name, value in request.items() if name.startswith(("HTTP_", "REQUEST_URI", "SERVER_PORT"))}
    return [json.dumps(seen | {"bytes": len(request["wsgi.input"].read())}).encode()]
"""
OWN_APP = """
[apps.echo]
title = "Echo"
program = "waitress-serve"
packages = ["waitress"]
listens_on = "port"
secret_header = "X-Key: {secret}"
command = 'exec waitress-serve --listen "127.0.0.1:$JOBGATE_APP_PORT" echo:application'
"""


@pytest.fixture(scope="module")
def cluster(gateway, tmp_path_factory):
    bundled = with_bundled_apps({})
    programs = [from_pypi(*bundled["jupyter"]["packages"], *bundled["tensorboard"]["packages"])]
    programs.append(from_conda_forge("code-server"))
    # The jobs get pip's settings from here, as a site would give its own mirror.
    lines = [f"PATH=$PATH:{':'.join(map(str, programs))}"]
    lines += [f"{name}='{value}'" for name, value in os.environ.items() if name.startswith(("PIP_", "SSL_CERT"))]
    profile = files("gateway.demo").joinpath("profile.toml").read_text()
    profile += f'{OWN_APP}[environment]\nsample_interval = "1s"\nbefore = {json.dumps(lines)}\n'
    with cluster_for(tmp_path_factory.mktemp("slurm"), profile) as cluster:
        gateway.add_site("demo", cluster)
        yield cluster


@pytest.fixture(scope="module")
def account(gateway, cluster):
    account = gateway.account("demo", ROOMY)
    gateway.cli("user", "password", "researcher@example.edu", input=PASSWORD)
    (account.workspace / "echo.py").write_text(ECHO)
    return account


@pytest.fixture(autouse=True)
def no_apps_left(account):
    yield
    account.owner.post("/jobs/cancel?state=running")


@pytest.fixture(scope="module")
def page(gateway, account):
    with chromium() as new_page:
        page = new_page(viewport=DESK)
        page.goto(f"{gateway.url}/sign-in/password")
        page.get_by_label("Email").fill("researcher@example.edu")
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page.get_by_role("link", name="Apps")).to_be_visible()
        yield page


def look_at(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png", full_page=True)


def start_and_open(page, title):
    page.get_by_role("link", name="Apps").click()
    page.get_by_role("radio", name=re.compile(f"^{title}")).check()
    page.get_by_label("Main memory").fill("4G")
    expect(page.get_by_text("your grant allow this job")).to_be_visible()
    if title == "VS Code":  # by then the page lists an app too
        inspect(page, "Apps")
    page.get_by_role("button", name="Start the app").click()
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Open", exact=True).click()
    opened.value.set_default_timeout(120_000)
    return opened.value


def running_app(account, name):
    return account.wait(account.owner.make("/apps", {"app": name, "resources": SMALL}), "running")


def ask(origin, path="/", method="GET", **options):
    """Ask as a program does whose resolver knows no names under `localhost`."""
    host = origin.removeprefix("http://")
    headers = {"Host": host} | options.pop("headers", {})
    return httpx.request(
        method, f"http://127.0.0.1:{host.split(':')[1]}{path}", headers=headers, **PLAIN_HTTP, **options
    )


def test_a_cell_runs_in_jupyterlab(page, account):
    lab = start_and_open(page, "JupyterLab")
    lab.locator('.jp-LauncherCard[data-category="Notebook"]').first.click()
    expect(lab.get_by_text("| Idle")).to_be_visible()
    lab.locator(".jp-Cell .cm-content").click()
    lab.keyboard.type('import os; print("GPU", os.environ["CUDA_VISIBLE_DEVICES"], 6 * 7)')
    lab.keyboard.press("Shift+Enter")
    expect(lab.locator(".jp-OutputArea-output")).to_have_text(re.compile(r"GPU \d 42"))
    assert re.fullmatch(rf"http://{page.url.rpartition('/')[2]}\.localhost:\d+/lab.*", lab.url)
    look_at(lab, "jupyterlab")
    expect(page.get_by_text("CPUs busy,")).to_be_visible()
    inspect(page, "JupyterLab")
    lab.close()


def test_tensorboard_and_code_server_open(page):
    board = start_and_open(page, "TensorBoard")
    expect(board.get_by_text("No dashboards are active")).to_be_visible()
    look_at(board, "tensorboard")
    board.close()
    editor = start_and_open(page, "VS Code")
    expect(editor.get_by_role("treeitem", name="echo.py")).to_be_visible()
    look_at(editor, "code-server")
    editor.close()


def test_the_terminal_is_there_again_after_a_reload(page, account):
    terminal = start_and_open(page, "Terminal")
    expect(terminal.locator("main")).to_contain_text("$")
    terminal.keyboard.type("echo '<b>é'$((6 * 7))\n")
    terminal.reload()
    expect(terminal.locator("main")).to_contain_text("<b>é42")
    look_at(terminal, "terminal")
    terminal.keyboard.type("exit\n")
    expect(terminal.get_by_role("status")).to_contain_text("The shell has ended")
    assert account.wait({"id": page.url.rpartition("/")[2]})["state"] == "completed"


def test_a_sites_own_app_is_installed_once_and_guarded_by_the_proxy(gateway, account, tmp_path):
    job = running_app(account, "echo")
    assert (account.workspace / ".jobgate/apps/echo/bin/waitress-serve").exists()
    link = account.owner.make(f"/jobs/{job['id']}/open")
    origin, bearer = link["origin"], {"Authorization": account.owner.headers["Authorization"]}

    eventually(lambda: ask(origin, headers=bearer).status_code == 200)
    reply = ask(origin, "/a%2Fb/?c=%20", "POST", headers=bearer, content=bytes(3 << 20))
    seen = reply.json()
    assert (seen["REQUEST_URI"], seen["bytes"], seen["HTTP_HOST"]) == ("/a%2Fb/?c=%20", 3 << 20, origin[7:])
    assert "HTTP_AUTHORIZATION" not in seen
    assert reply.headers.get_list("Set-Cookie") == ["own=1; Path=/"]
    assert "Access-Control-Allow-Origin" not in reply.headers
    assert httpx.get(f"http://127.0.0.1:{seen['SERVER_PORT']}", **PLAIN_HTTP).status_code == 403
    assert ask(origin).status_code == 401
    assert ask(origin, headers={"Authorization": gateway.admin.headers["Authorization"]}).status_code == 403

    cookie = ask(origin, link["path"]).headers["Set-Cookie"].partition(";")[0]
    assert ask(origin, link["path"]).status_code == 401
    browser = {"Cookie": f"{cookie}; sessionid=portal; own=1"}
    assert ask(origin, headers=browser | {"Origin": origin}).json()["HTTP_COOKIE"] == "own=1"
    for foreign in ({"Origin": gateway.url}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        assert ask(origin, headers=browser | foreign).status_code == 403
    as_session = {"Cookie": f"sessionid={cookie.partition('=')[2]}"}
    assert httpx.get(f"{gateway.url}/api/v1/me", headers=as_session, **PLAIN_HTTP).status_code == 401

    notebook = Terminal.of(tmp_path, gateway, account).start(
        "notebook", "--app", "echo", "--gpus", "1", "--memory", "4G", "--no-browser", "--port", "0"
    )
    with httpx.Client(follow_redirects=True, **PLAIN_HTTP) as local:
        url = notebook.stdout.readline().strip()
        root = url.partition("/.jobgate")[0]
        assert local.get(root, headers=browser).status_code == 401  # the cookie is for the other app
        local.get(url)
        assert eventually(lambda: local.get(root).is_success)
    notebook.kill()
    notebook.communicate()
    assert len(account.owner.read("/jobs?name=Install Echo")["results"]) == 1


def test_an_idle_app_is_ended_after_a_warning_and_a_working_one_is_not(gateway, cluster, account):
    profile = gateway.folder / "impatient.toml"
    profile.write_text(cluster.profile_text.replace("enabled = true", 'enabled = true\nidle_timeout = "8s"'))
    gateway.cli("site", "update", "demo", "--profile", profile)
    # The site has no GPU monitor, so the CPUs tell.
    working = account.wait(account.submit("while :; do :; done", app="echo"), "running")
    idle = account.submit("sleep 600", app="echo", name="Idle one")
    assert account.wait(idle, "cancelled", reason="idle")
    assert gateway.mail("Idle, and about to be ended: Idle one")
    kinds = [event["kind"] for event in account.owner.read(f"/events?subject={idle['id']}")["results"]]
    assert kinds.index("job.idle") < kinds.index("job.cancel_requested")
    assert account.job(working)["state"] == "running"
