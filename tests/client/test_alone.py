"""The client with no gateway."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from jobgate_client import JobgateError, NotLoggedIn
from jobgate_client.client import Client
from jobgate_client.login import Login, login_file, store
from jobgate_client.projects.files import scan_project
from jobgate_client.transfers.downloads import place
from jobgate_client.transfers.send import plain
from sites.sandbox.ports import Ports
from tests.support.terminal import Terminal, uv

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def no_settings(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    for name in ("URL", "TOKEN", "ACCOUNT"):
        monkeypatch.delenv(f"JOBGATE_{name}", raising=False)


@pytest.fixture
def closed_url(tmp_path):
    ports = Ports(tmp_path / "ports.json")
    yield f"http://127.0.0.1:{ports.of('closed')}"
    ports.release()


def test_the_models_match_the_schema():
    subprocess.run([sys.executable, ROOT / "openapi/client/generate", "--check"], check=True)


def test_it_installs_without_django_and_loads_little_for_its_help(tmp_path):
    uv(ROOT, "venv", "--python", sys.executable, tmp_path / "venv")
    uv(ROOT, "pip", "install", "--python", tmp_path / "venv", ROOT / "openapi/client")
    assert not list(tmp_path.glob("venv/lib/*/site-packages/django"))
    terminal = Terminal(tmp_path, PYTHONPROFILEIMPORTTIME="1")
    loaded = terminal.run(tmp_path / "venv/bin/jg", "--help").stderr
    assert "argparse" in loaded
    assert not [name for name in ("httpx", "rich", "msgspec") if name in loaded]
    assert "jg login" in terminal.run(tmp_path / "venv/bin/jg", "ls", code=77).stderr


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_it_leaves_out_what_git_does(tmp_path, line_end):
    rules = ["*.log", "!keep.log", "/build", "cache/", "!cache/back", "docs/**/*.pdf", "\\#odd", "spaced  ", "# no"]
    names = ["a.log", "keep.log", "build/x", "sub/build/x", "cache/back", "sub/cache", "docs/a/b.pdf", "b.pdf"]
    names += ["#odd", "spaced", "# no", "sub/a.log", "sub/own", "own", "A.LOG"]
    terminal = Terminal(tmp_path)
    terminal.write(dict.fromkeys(names, "") | {".gitignore": "\ufeff" + line_end.join(rules)})
    terminal.write({"sub/.gitignore": f"own{line_end}!a.log"})
    by_git = terminal.run("sh", "-c", "git init -q && git ls-files -oz --exclude-standard").stdout
    assert sorted(plain(scan_project(terminal.folder, [], 1000, print).files)) == sorted(by_git.split("\0")[:-1])


def scanned(folder, *inputs):
    """Return the names of the files that a run would send, its links, and what it says."""
    said = []
    project = scan_project(folder, inputs, 10_000, said.append)
    return set(plain(project.files)), project.links, "\n".join(said)


def test_tracked_files_are_sent_whatever_gitignore_says_in_submodules_too(tmp_path):
    terminal = Terminal(tmp_path)
    terminal.write({".gitignore": "*.csv\nbuild/\nvendor/\n", ".jgignore": "large.csv\n"})
    tracked = {"table.csv", "build/deep/kept", "vendor/lib/sub.csv", "vendor/lib/build/x"}
    terminal.write(dict.fromkeys([*tracked, "large.csv", "new.csv", "build/deep/made", "vendor/lib/new.csv"], ""))
    terminal.run(
        "sh",
        "-ec",
        "git init -q vendor/lib; git -C vendor/lib add sub.csv build/x;"
        "git -C vendor/lib -c user.name=A -c user.email=a@example.edu commit -qm first;"
        "git init -q; git submodule -q add -f ./vendor/lib vendor/lib; git add -f table.csv large.csv build/deep/kept",
    )
    assert scanned(terminal.folder) == (tracked | {".gitignore", ".jgignore", ".gitmodules"}, {}, "")
    assert scanned(terminal.folder / "build")[0] == {"deep/kept"}


def test_untracked_secrets_are_named_and_sent_only_when_asked_for(tmp_path):
    terminal = Terminal(tmp_path)
    terminal.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "deploy")
    key = (terminal.folder / "deploy").read_text()
    secrets = {".env": "A=1", "conf/.env.local": "A=1", "deploy": key, "cloud.json": json.dumps({"private_key": key})}
    harmless = {".env.example": "", "tracked/.env": "", "venv/.env/x": "", "parse.py": repr(key.partition("\n")[0])}
    terminal.write(secrets | harmless)
    (terminal.folder / "link").symlink_to(".env")
    terminal.run("sh", "-c", "git init -q && git add tracked")
    files, _, said = scanned(terminal.folder, "conf")
    assert files == {*harmless, "deploy.pub"}
    assert {line.rpartition("-i ")[2] for line in said.splitlines()} == {f"{name}`." for name in secrets}
    terminal.write({".jgignore": "!deploy\ncloud.json\n"})
    files, _, said = scanned(terminal.folder, ".env", "conf/.env.local")
    assert (files & secrets.keys(), said) == (secrets.keys() - {"cloud.json"}, "")


def test_links_inside_the_project_stay_links_and_others_are_named(tmp_path):
    terminal = Terminal(tmp_path)
    terminal.write({".gitignore": "*.pt\ndata/\n", "src/a.py": "", "5.pt": "", "data/x": "", "../outside/y": ""})
    written = {"lib": "src", "src/up": "../lib/../lib", "whole": terminal.folder / "src/a.py", "latest": "5.pt"}
    written |= {"later": "out/log", "set": "data", "away": "../outside"}
    for name, target in written.items():
        (terminal.folder / name).symlink_to(target)
    files, links, said = scanned(terminal.folder)
    assert files == {".gitignore", "src/a.py", "5.pt"}
    assert links == {"lib": "src", "src/up": "../lib", "whole": "src/a.py", "latest": "5.pt"} | {
        "later": "out/log",
        "set": "data",
    }
    assert [line.partition(":")[0] for line in said.splitlines()] == ["away is not sent", "data is not sent"]
    assert scanned(terminal.folder, "away", "set/x") == (files | {"away/y", "data/x"}, links, "")


def test_shell_with_a_jobs_name_fails_before_it_asks_for_a_job(tmp_path, closed_url):
    terminal = Terminal(tmp_path, JOBGATE_URL=closed_url, JOBGATE_TOKEN="jg_x", JOBGATE_PATIENCE="0")
    assert "jg shell --job train" in terminal.jg("shell", "--gpus", "1", "train", code=2).stderr
    terminal.jg("shell", "--gpus", "1", "--", "train", code=69)


def test_a_folder_that_is_too_large_is_refused(tmp_path):
    (tmp_path / "data").write_bytes(bytes(1001))
    with pytest.raises(JobgateError, match=r"With data.*jg cp"):
        scan_project(tmp_path, [], 1000, print)


@pytest.mark.parametrize("name", ["../x", "/x", "a/../../x", "link/x"])
def test_no_name_from_the_gateway_leads_outside_the_target(tmp_path, name):
    (tmp_path / "link").symlink_to(tmp_path.parent)
    with pytest.raises(JobgateError, match="outside"):
        place(tmp_path, name)


def test_a_stored_token_is_private_and_goes_only_to_its_own_gateway():
    store(Login(" jobgate.example.edu/api/v1/ ", "jg_secret\n"))
    assert login_file().stat().st_mode & 0o777 == 0o600
    assert Client().login == Login("https://jobgate.example.edu", "jg_secret")
    with pytest.raises(NotLoggedIn):
        Client("https://other.example.edu")


def test_an_empty_key_does_not_pass_for_none(closed_url):
    with Client(closed_url, "jg_x", patience=0) as client, pytest.raises(JobgateError, match="not empty"):
        client.jobs.submit(script="true", key="")


def test_it_gives_up_on_a_gateway_that_stays_down(tmp_path, closed_url):
    done = Terminal(tmp_path, JOBGATE_URL=closed_url, JOBGATE_TOKEN="jg_x", JOBGATE_PATIENCE="0.3").jg("ls", code=69)
    assert "Trying again" in done.stderr
