"""The portal in a real Chromium, before a real gateway, mail server and Slurm."""

import os
import re
from importlib.resources import files
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import DESK, chromium, inspect
from tests.support.clusters import cluster_for
from tests.support.gateway import Gateway
from tests.support.signing_in import PASSWORD, MailServer, app_code
from tests.support.waiting import eventually

WATCH_POLICY = "addEventListener('securitypolicyviolation', e => console.error('CSP', e.violatedDirective))"
SCRIPT = """#!/bin/bash
#SBATCH --gres=gpu:1 --mem=8G --time=10
echo "<b>on GPU $CUDA_VISIBLE_DEVICES</b>"
until [ -e more ]; do sleep 0.2; done
seq 300
until [ -e go-on ]; do sleep 0.2; done
echo finished
"""
TRAIN = r"""import os
task = int(os.environ["JOBGATE_TASK_ID"])
print("50%\r100%")
rate = 1 / (task % 2)
points = " ".join(f"{40 * step},{230 - 200 / (1 + rate * step):.0f}" for step in range(13))
with open(f"loss-{task}.svg", "w") as plot:
    plot.write(f'<svg xmlns="http://www.w3.org/2000/svg" width="480" height="240">')
    plot.write(f'<polyline points="{points}" fill="none" stroke="navy"/><script>top.document.title = 1</script></svg>')
"""
DROP = """text => {
    const dropped = new DataTransfer();
    dropped.items.add(new File([text], "rates.csv"));
    return dropped;
}"""
SELECT_LOG = """() => {
    getSelection().selectAllChildren([...document.querySelectorAll(".log span")].find(part => part.textContent));
    return getSelection().toString();
}"""


@pytest.fixture(scope="module")
def mails(tmp_path_factory):
    with MailServer(tmp_path_factory.mktemp("smtp")) as server:
        yield server


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, mails):
    profile = files("gateway.demo").joinpath("profile.toml").read_text()
    with (
        cluster_for(tmp_path_factory.mktemp("slurm"), profile) as cluster,
        Gateway(tmp_path_factory.mktemp("gateway"), email_url=f"smtp://127.0.0.1:{mails.port}") as gateway,
    ):
        gateway.serve()
        gateway.add_site("demo", cluster)
        gateway.cli("user", "password", "admin@example.edu", input=PASSWORD)
        yield gateway
    assert "Traceback" not in gateway.log_file.read_text()


@pytest.fixture(scope="module")
def new_browser(gateway):
    """Each has its own cookies. None may break the content security policy, or fail in a script."""
    faults = []
    with chromium() as new_page:

        def new(**options):
            page = new_page(base_url=gateway.url, viewport=DESK, **options)
            page.add_init_script(WATCH_POLICY)
            page.on("console", lambda said: said.text.startswith("CSP") and faults.append((page.url, said.text)))
            page.on("pageerror", lambda error: faults.append((page.url, error)))
            return page

        yield new
    assert not faults


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name).first.click()


def sign_in(page, mails, address):
    earlier = len(mails.codes_for(address))
    page.get_by_label("Email").fill(address)
    press(page, "Mail me a code")
    page.get_by_label("Code").fill(eventually(lambda: mails.codes_for(address)[earlier:])[-1])
    press(page, "Sign in")


def mailed_link(mails, address, subject):
    mail = eventually(lambda: [each for each in mails if each["To"] == address and subject in each["Subject"]])[-1]
    return re.search(r"http://\S+", mail.get_content())[0]


def fill_class(page, number, values):
    group = page.get_by_role("group", name=f"Class {number}")
    for label, value in values.items():
        group.get_by_label(label, exact=True).fill(value)
    return group


def ask_for_an_account(student, mails):
    student.goto("/")
    inspect(student, "GPUs")
    follow(student, "Ask for an account")
    sign_in(student, mails, "student@students.example.edu")
    student.get_by_label("Project", exact=True).fill("Protein folding")
    first = fill_class(student, 1, {"GPU memory": "40G"})
    expect(first).to_contain_text("32G")
    expect(first.get_by_label("GPU memory")).to_be_focused()
    press(student, "Add a job class")
    second = fill_class(student, 2, {"Name": "train", "GPU memory": "32 GB", "Main memory": "128G", "Disk": "100G"})
    expect(second).to_contain_text("fair share")
    inspect(student, "Ask for an account")
    press(student, "Remove class 1")
    expect(second).to_have_count(0)
    expect(first.get_by_label("Name")).to_have_value("train")
    student.get_by_label("tutor's mail").fill("tutor@staff.example.edu")
    student.get_by_label("I accept").check()
    student.get_by_label("Months").press("Enter")
    inspect(student, "With the tutor")


def agree_by_link(tutor, mails):
    link, referrers = mailed_link(mails, "tutor@staff.example.edu", "consent"), []
    tutor.on("request", lambda request: referrers.append(request.headers.get("referer", "")))
    tutor.goto(link)
    inspect(tutor, "Protein folding")
    press(tutor, "Agree")
    expect(tutor.get_by_role("status")).to_contain_text("Your consent is recorded")
    inspect(tutor, "Protein folding")
    assert any(referrers)
    assert not any("key" in referrer for referrer in referrers)
    tutor.goto(link)
    expect(tutor.get_by_role("status")).to_contain_text("Your consent is recorded")


def approve_in_the_admin(admin, mails):
    admin.goto(mailed_link(mails, "admin@example.edu", "To decide"))
    admin.locator("#id_username").fill("admin@example.edu")
    admin.locator("#id_password").fill(PASSWORD)
    admin.locator("#id_password").press("Enter")
    admin.locator("#code").fill(app_code(admin.locator("main code").first.inner_text()))
    press(admin, "Sign in")
    follow(admin, "I have kept them")
    press(admin, "Approve")


def run_a_job(student):
    account = student.url.rpartition("/")[2]
    follow(student, "Submit a job")
    student.get_by_label("Name", exact=True).fill("first-run")
    student.get_by_label("Script", exact=True).fill(SCRIPT)
    expect(student.get_by_role("complementary")).to_contain_text("--gres=gpu:1")
    inspect(student, "Submit a job")
    student.get_by_label("Hold it").check()
    press(student, "Submit the job")
    state, log = student.get_by_role("region", name="State"), student.get_by_role("group", name="log")
    expect(state).to_contain_text("Held")
    press(student, "Release")
    expect(state).to_contain_text("Running")
    expect(log).to_contain_text(re.compile(r"<b>on GPU \d</b>"))
    assert student.evaluate(SELECT_LOG).startswith("<b>on GPU")
    workspace = student.request.get(f"/api/v1/accounts/{account}").json()["workspace"]
    Path(workspace, "more").touch()
    expect(log).to_contain_text("300")
    assert student.evaluate("getSelection().toString()").startswith("<b>on GPU")
    assert log.evaluate("log => log.scrollHeight > log.clientHeight && log.scrollTop === 0")
    inspect(student, "first-run")
    Path(workspace, "go-on").touch()
    expect(state).to_contain_text("Completed")
    expect(log).to_contain_text("finished")


def upload_a_project(student, account, folder):
    (folder / "birds/data").mkdir(parents=True)
    (folder / "birds/train.py").write_text(TRAIN)
    (folder / "birds/data/big.bin").write_bytes(big := os.urandom(20 << 20))
    student.goto(account)
    follow(student, "Files")
    parts = []

    def cut_the_second_part(route):
        parts.append(route.request.headers.get("content-range", "").split()[-1].partition("/")[0])
        route.abort() if len(parts) == 3 else route.continue_()

    student.route("**/big.bin?*", cut_the_second_part)
    student.get_by_label("A folder").set_input_files(folder / "birds")
    expect(student.get_by_role("link", name="birds/")).to_be_visible()
    assert parts == ["*", "0-8388607", "8388608-16777215", "*", "8388608-16777215", "16777216-20971519"]
    assert (
        student.request.get(f"{account.replace('/accounts', '/api/v1/accounts')}/files/birds/data/big.bin").body()
        == big
    )
    follow(student, "birds/")
    for text in ("seed,rate\n1,0.1", "seed,rate\n1,0.2"):
        student.wait_for_load_state()
        student.dispatch_event("body", "drop", {"dataTransfer": student.evaluate_handle(DROP, text)})
        expect(student.get_by_role("link", name="rates.csv", exact=True)).to_be_visible()
    expect(student.get_by_role("main")).to_contain_text("A file of this name is there already.")
    inspect(student, "birds")
    with student.expect_response(lambda reply: reply.request.method == "GET" and "/files?" in reply.url):
        press(student, "Replace it")
    student.get_by_role("link", name="rates.csv", exact=True).click()
    expect(student.get_by_role("cell", name="0.2")).to_be_visible()
    inspect(student, "rates.csv")
    follow(student, "birds")
    student.get_by_role("link", name="train.py", exact=True).click()
    inspect(student, "train.py")


def run_a_sweep(student):
    follow(student, "Run it as a job")
    student.get_by_label("GPUs", exact=True).fill("1")
    student.get_by_label("Array of tasks").fill("1-4")
    expect(student.locator(".line-numbers")).to_contain_text("1\n2\n3")
    student.get_by_role("button", name="Submit the job").dblclick()
    counts, log = student.get_by_role("list", name="Tasks by state"), student.get_by_role("group", name="log")
    expect(counts).to_have_text(re.compile(r"2 Completed\s*2 Failed"))
    expect(log).to_contain_text("ZeroDivisionError")
    expect(student.get_by_role("group", name="Tasks").get_by_role("rowheader")).to_have_text(["2", "4", "1", "3"])
    inspect(student, "train.py")
    sweep = student.url
    follow(student, "Files of its folder")
    student.get_by_role("link", name="train.py", exact=True).click()
    follow(student, "Edit")
    student.get_by_label("Text").fill(TRAIN.replace("task % 2", "task"))
    inspect(student, "Edit train.py")
    press(student, "Save")
    expect(student.get_by_role("status")).to_contain_text("saved")
    student.goto(sweep)
    press(student, "Rerun the failed tasks")
    expect(counts).to_have_text(re.compile(r"^\s*2 Completed\s*$"))
    expect(log).to_have_text(re.compile(r"^\s*100%\s*$"))
    follow(student, "Files of its folder")
    student.get_by_role("link", name="loss-4.svg", exact=True).click()
    student.wait_for_function("() => document.querySelector('img.preview')?.naturalWidth === 480")
    inspect(student, "loss-4.svg")
    assert student.title().startswith("loss-4.svg")  # the picture's script has not run
    assert len(student.request.get("/api/v1/jobs").json()["results"]) == 3


def lose_the_session_while_typing(student, mails):
    student.goto("/jobs/new")
    follow(student, "One GPU")
    student.get_by_label("Name", exact=True).fill("typed")
    check = student.get_by_role("complementary")
    expect(check).to_contain_text("allow this job")
    student.context.clear_cookies(name="sessionid")
    student.get_by_label("Name", exact=True).fill("typed too late")
    expect(check).to_contain_text("could not run")
    expect(check).not_to_contain_text("allow this job")
    press(student, "Submit the job")
    inspect(student, "Your session has ended")
    with student.expect_popup() as opened:
        follow(student, "Sign in, in a new tab")
    sign_in(opened.value, mails, "student@students.example.edu")
    expect(opened.value.get_by_role("heading", level=1)).to_have_text("Overview")
    opened.value.close()
    press(student, "Continue")
    press(student, "Send the form")
    expect(student.get_by_role("heading", level=1)).to_have_text("typed too late")


@pytest.mark.timeout(600)  # a whole day of pages, on cores that six other tests share
def test_from_the_empty_form_to_a_plot(new_browser, mails, tmp_path):
    student, tutor, admin = new_browser(), new_browser(), new_browser()
    ask_for_an_account(student, mails)
    agree_by_link(tutor, mails)
    approve_in_the_admin(admin, mails)
    student.goto(mailed_link(mails, "student@students.example.edu", "Approved"))
    follow(student, "Go to the account")
    student.wait_for_url("**/accounts/*")
    account = student.url
    run_a_job(student)
    upload_a_project(student, account, tmp_path)
    run_a_sweep(student)
    lose_the_session_while_typing(student, mails)

    follow(student, "Jobs")
    inspect(student, "Jobs")
    follow(student, "Tokens")
    student.get_by_label("What is it for?").fill("laptop")
    press(student, "Make the token")
    expect(student.get_by_role("main")).to_contain_text("jg_")
    inspect(student, "Tokens")
    follow(student, "Overview")
    inspect(student, "Overview")
    follow(student, "Protein folding")
    student.get_by_text("As a table").click()
    inspect(student, "Active")
    follow(student, "Ask for more")
    press(student, "Send the request")
    expect(student.get_by_role("alert")).to_contain_text("asks for nothing")
    inspect(student, "Ask for more")
    student.get_by_label("Further months").fill("3")
    press(student, "Send the request")
    follow(student, "Change the request")
    inspect(student, "Change your request")

    tutor.goto("/students")
    sign_in(tutor, mails, "tutor@staff.example.edu")
    inspect(tutor, "Your students")
    tutor.get_by_role("checkbox").check()
    press(tutor, "Agree to those ticked")
    expect(tutor.get_by_role("status")).to_contain_text("agreed to 1 request")
    admin.goto("/report")
    expect(admin.get_by_role("row", name="Up to 32G")).to_be_visible()
    inspect(admin, "Demand")


def test_the_form_works_without_javascript(new_browser, mails):
    page = new_browser(java_script_enabled=False)
    page.goto("/requests/new")
    sign_in(page, mails, "teacher@staff.example.edu")
    page.get_by_label("Project", exact=True).fill("Deep learning 101")
    press(page, "Add a job class")
    fill_class(page, 2, {"Name": "exercise", "Main memory": "16", "Disk": "10G"})
    press(page, "Remove class 1")
    expect(page.get_by_role("group", name="Class 2")).to_have_count(0)
    page.get_by_text("Is this for a course?").click()
    page.get_by_label("mail addresses").fill("One\tone@students.example.edu\nTwo\ttwo@students.example.edu")
    page.get_by_label("I accept").check()
    press(page, "Send the request")
    expect(page.get_by_role("alert")).to_contain_text("has no unit")
    fill_class(page, 1, {"Main memory": "16G"})
    press(page, "Send the request")
    for words in ("An administrator is next", "2 addresses", "exercise"):
        expect(page.get_by_role("main")).to_contain_text(words)
