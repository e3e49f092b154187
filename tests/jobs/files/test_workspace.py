import random
import re
import tarfile
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from urllib.parse import quote

import pytest
from django.utils import timezone
from pydantic import SecretStr

from accounts.models import Account, Mail
from core.errors import Unavailable
from gateway.api.examples import JOB, TOKEN
from jobs.files import folders, limits
from jobs.logs import follow
from jobs.logs.excerpts import add_logs_to_mail
from jobs.logs.read import QUOTED_BYTES, last_lines
from jobs.models import Job, Payload
from jobs.secrets import encrypt_secrets
from sites import connections
from sites.models import LoginStatus
from sites.ssh import streams
from tests.support.people import Caller, ok
from tests.support.visitors import Visitor
from tests.support.waiting import eventually
from tests.support.workspaces import code, content, link, member, members_of, tar_of

MIB = 1 << 20
NAMES = [
    "-rf",
    " a b ",
    "new\nline\n",
    "$(touch x)`id`",
    'it\'s "so"',
    "*",
    "ü漢🙂",
    "100%FF",
    "a\\nb",
    "?#&+",
    "~",
    "x" * 255,
]
DATA = random.Random(1).randbytes(MIB + 17)


def test_any_name_can_be_uploaded_listed_downloaded_packed_copied_moved_and_deleted(workspace):
    for name in NAMES:
        entry = ok(workspace.put(f"{name}/{name}", name.encode()), 201)
        assert (entry["name"], entry["quoted_path"]) == (name, quote(f"{name}/{name}"))
        assert content(workspace.get(f"{name}/{name}")) == name.encode()
    assert workspace.listed() == sorted(NAMES, key=str.encode)
    before, packed = workspace.tree(), content(workspace.pack())
    ok(workspace.unpack("unpacked", packed))
    ok(workspace.post("copies", source="unpacked", target="copied", only=[f"{name}/{name}" for name in NAMES]))
    assert members_of(content(workspace.pack("copied", "tar"))) == members_of(packed)
    assert members_of(packed) == {path: held or "" for path, held in before.items()}
    for name in NAMES:
        ok(workspace.post("moves", source=name, target=f"moved/{name}"))
        assert workspace.delete(f"moved/{name}/{name}").status_code == 204
    assert workspace.listed("path=moved&recursive=true") == [f"moved/{name}" for name in sorted(NAMES, key=str.encode)]


def test_a_listing_comes_in_pages_in_the_order_of_the_bytes(workspace):
    workspace.shell("mkdir -p d/a d/a.b; touch d/a/{1,2} d/a.b/1 d/B d/$'\\xff' d/$'\\xfe'; ln -s a d/l; mkfifo d/p")
    url, entries = f"{workspace.url}/files/d?recursive=true&limit=2", []
    while url:
        page = ok(workspace.caller.get(url))
        entries += [(entry["quoted_path"][2:], entry["kind"]) for entry in page["results"]]
        url = page["next"] and page["next"].partition("/api/v1")[2]
    assert [name for name, _ in entries] == ["B", "a", "a.b", "a.b/1", "a/1", "a/2", "l", "p", "%FE", "%FF"]
    assert [dict(entries)[name] for name in "Balp"] == ["file", "folder", "link", "other"]
    assert workspace.listed("path=./d//B") == ["d/B"]
    assert workspace.listed("path=d/%FF") == ["d/�"]
    assert code(workspace.get("d/none"), 404) == code(workspace.get("d/B/none"), 404) == "file_not_found"
    ok(workspace.post("moves", source="d/\udcff", target="plain"))
    assert "plain" in workspace.tree()


def test_a_download_is_an_attachment_and_takes_a_range(workspace):
    workspace.put("page.html", DATA)
    whole = workspace.get("page.html")
    assert content(whole) == DATA
    assert (whole["Content-Type"], whole["X-Content-Type-Options"]) == ("application/octet-stream", "nosniff")
    assert whole["Content-Disposition"].startswith('attachment; filename="page.html"')
    assert whole["Content-Security-Policy"].startswith("sandbox")
    for asked, part in [("5-9", DATA[5:10]), ("1000-", DATA[1000:]), ("-3", DATA[-3:]), ("7-99999999", DATA[7:])]:
        reply = workspace.get("page.html", range=f"bytes={asked}", if_range=whole["ETag"])
        assert (content(reply, 206), int(reply["Content-Length"])) == (part, len(part))
    assert reply["Content-Range"] == f"bytes 7-{len(DATA) - 1}/{len(DATA)}"
    assert content(workspace.get("page.html", range="bytes=1-2,4-5")) == DATA
    past = workspace.get("page.html", range=f"bytes={len(DATA)}-")
    assert (code(past, 416), past["Content-Range"]) == ("range_not_satisfiable", f"bytes */{len(DATA)}")
    assert workspace.get("page.html", if_none_match=whole["ETag"]).status_code == 304


def test_a_file_that_is_replaced_is_never_mixed_with_the_old_one(workspace):
    workspace.put("file", DATA * 8, "mtime=5")
    reading = workspace.get("file")
    ok(workspace.put("file", DATA[::-1] * 8, "mtime=5"))
    assert content(reading) == DATA * 8
    assert content(workspace.get("file", range="bytes=9-", if_range=reading["ETag"])) == DATA[::-1] * 8


def test_a_download_that_cannot_be_finished_does_not_end_well(workspace):
    workspace.shell("truncate -s 100M shrinks; mkdir d; echo x >d/closed; chmod 0 d/closed")
    reading = workspace.get("shrinks")
    workspace.shell(": >shrinks")
    for reply in (reading, workspace.pack("d")):
        with pytest.raises(Unavailable):
            content(reply)
    assert code(workspace.get("d/closed"), 403) == "file_forbidden"


def test_an_upload_keeps_the_mode_and_takes_an_mtime(workspace):
    entry = ok(workspace.put("run", b"1", "executable=true&mtime=86400"), 201)
    assert (entry["executable"], entry["mtime"], entry["modified_at"]) == (True, 86400, "1970-01-02T00:00:00Z")
    assert ok(workspace.put("run", b""))["executable"]
    assert not ok(workspace.put("run", b"3", "executable=false"))["executable"]
    assert code(workspace.put("run/x", b"4"), 409) == "wrong_file_kind"
    assert workspace.tree() == {"run": b"3"}


def test_an_upload_in_parts_appears_only_when_it_is_whole(workspace):
    def send(span, data=b"", version="a"):
        return workspace.put("file", data, f"upload={version}", content_range=f"bytes {span}/10")

    workspace.put("file", b"old")
    assert ok(send("*"), 202) == {"received": 0}
    assert ok(send("0-3", b"0123"), 202) == ok(send("*"), 202) == {"received": 4}
    assert ok(send("*", version="b"), 202) == {"received": 0}
    assert code(send("5-9", b"56789"), 409) == code(send("4-9", b"456789", "b"), 409) == "upload_offset"
    for span, data in [("4-9", b"4"), ("4-10", b"4567890"), ("*", b"4"), ("x", b"")]:
        assert code(send(span, data), 400) == "invalid_value"
    assert workspace.tree() == {"file": b"old"}
    assert ok(send("2-9", b"23456789"))["size"] == 10
    assert (workspace.tree(), workspace.aside()) == ({"file": b"0123456789"}, [])


def test_folders_are_made_moved_and_deleted(workspace):
    assert ok(workspace.post("folders", path="a/b/"), 201) == ok(workspace.post("folders", path="a/b"))
    workspace.shell("echo 1 >a/one; echo 2 >two; mkdir -p a/b/c; touch a/b/c/x; chmod 500 a/b/c; ln -s a l")
    for source, target, overwrite, status, expected in [
        ("two", "a/one", False, 409, "file_exists"),
        ("two", "a", True, 409, "wrong_file_kind"),
        ("a", "two", True, 409, "wrong_file_kind"),
        ("a", "l/b/in", False, 400, "invalid_path"),
        ("none", "x", False, 404, "file_not_found"),
        (".", "x", False, 400, "invalid_path"),
    ]:
        assert code(workspace.post("moves", source=source, target=target, overwrite=overwrite), status) == expected
    ok(workspace.post("moves", source="two", target="a/one", overwrite=True))
    assert code(workspace.post("folders", path="a/one"), 409) == code(workspace.put("a"), 409) == "wrong_file_kind"
    assert code(workspace.delete("a"), 409) == "folder_not_empty"
    assert code(workspace.delete("./", "recursive=true"), 400) == "invalid_path"
    assert workspace.delete("l/", "recursive=true").status_code == 204
    assert workspace.tree()["a/one"] == b"2\n"
    assert workspace.delete("a", "recursive=true").status_code == 204
    assert workspace.tree() == {}


def test_no_path_or_link_leads_outside(workspace):
    workspace.shell(
        'ln -s .. up; ln -s "$PWD/../outside" out; ln -s ../nothing gone; ln -s loop/x loop; mkfifo pipe; echo 1 >in; '
        "mkdir ../workspace2; ln -s ../workspace2 beside; ln -s in fine"
    )
    before = workspace.shell("find .. ! -name uploads -printf '%p %s\n' | sort")
    for path in ["../outside", "a/../../outside", "/etc/hostname", "up/outside", "up/new", "beside/new"]:
        for reply in [
            workspace.get(path),
            workspace.put(path, b"x"),
            workspace.delete(path),
            workspace.pack(path),
            workspace.unpack(path, tar_of(member("x"))),
            workspace.post("folders", path=path),
            *(workspace.post(route, source=path, target="new") for route in ("moves", "copies")),
            *(workspace.post(route, source="in", target=path) for route in ("moves", "copies")),
        ]:
            assert code(reply, 400) == "path_outside_workspace", path
    assert code(workspace.get("out"), 400) == code(workspace.get("up"), 400) == "path_outside_workspace"
    assert code(workspace.get("loop"), 404) == code(workspace.put("gone/x"), 404) == "file_not_found"
    assert code(workspace.get("pipe"), 409) == "wrong_file_kind"
    assert code(workspace.unpack("", tar_of(member("new"), member("up/outside"))), 409) == "wrong_file_kind"
    assert content(workspace.get("fine")) == b"1\n"
    assert b"secret" not in content(workspace.pack(form="tar"))
    eventually(lambda: not workspace.aside())
    assert workspace.shell("find .. ! -name uploads -printf '%p %s\n' | sort") == before

    ok(workspace.post("copies", source="", target="copy", only=["up/outside", "in"]))
    assert workspace.listed("path=copy&recursive=true") == ["copy/in"]
    ok(workspace.put("out", b"replaces the link"))
    ok(workspace.unpack("", tar_of(member("gone", b"so does this"))))
    assert workspace.shell("cat ../outside; ls ../nothing 2>/dev/null; ls ../workspace2") == "secret\n"


def test_an_archive_is_merged_into_the_folder(workspace):
    workspace.shell("mkdir -p d/sub; echo old >d/sub/a; echo stays >d/sub/b")
    members = [
        member("./", type=tarfile.DIRTYPE, mode=0),
        member("sub/a", DATA, mode=0o4777, mtime=1000),
        link("sub/same", "sub/a", tarfile.LNKTYPE),
        link("new/l", "../sub/b"),
    ]
    assert ok(workspace.unpack("d", tar_of(*members, mode="w:gz")))["kind"] == "folder"
    files = {"d/sub/a": DATA, "d/sub/same": DATA, "d/sub/b": b"stays\n", "d/new/l": "../sub/b"}
    assert workspace.tree() == files | dict.fromkeys(["d", "d/sub", "d/new"])
    assert workspace.shell("stat -c '%a %Y' d/sub/a; stat -c %a d") == "755 1000\n755\n"


def test_an_archive_that_is_refused_changes_nothing(workspace):
    workspace.shell("mkdir folder; echo old >a")
    before, good = workspace.tree(), member("a", DATA)
    for data, status, expected in [
        (tar_of(good, member("../x")), 400, "path_outside_workspace"),
        (tar_of(good, member("b", DATA))[: len(DATA) + 1007], 400, "bad_archive"),
        (tar_of(good, member("folder")), 409, "wrong_file_kind"),
        (tar_of(good)[: len(DATA) + 1007] + member("bomb", size=2 << 30)[0].tobuf(), 413, "disk_grant_exceeded"),
    ]:
        assert code(workspace.unpack("", data), status) == expected
        assert workspace.tree() == before
    eventually(lambda: not workspace.aside())


def test_a_copy_shares_nothing_with_its_source(workspace):
    workspace.shell("mkdir -p code/lib; echo 1 >code/lib/a; echo 2 >code/b; chmod +x code/b; touch -d @7 code/b")
    assert code(workspace.post("copies", source="none", target="run", only=[]), 404) == "file_not_found"
    ok(workspace.post("copies", source="code", target="runs/1", only=["b", "gone", "lib"]))
    ok(workspace.post("copies", source="code", target="runs/2", only=[]))
    ok(workspace.post("copies", source="code", target="code/lib/itself"))
    ok(workspace.post("copies", source="code/b", target="c"))
    assert code(workspace.post("copies", source="code", target="runs/1"), 409) == "file_exists"
    workspace.shell("echo 3 >>code/b")
    assert workspace.listed("path=runs&recursive=true") == ["runs/1", "runs/1/b", "runs/2"]
    assert ok(workspace.get("runs/1"))["results"][0].items() >= {"size": 2, "mtime": 7, "executable": True}.items()
    ok(workspace.post("copies", source="code", target="runs/1", overwrite=True, only=["lib/a"]))
    expected = {"runs/1/b": b"2\n", "runs/1/lib/a": b"1\n", "code/lib/itself/b": b"2\n", "c": b"2\n"}
    assert workspace.tree().items() >= expected.items()


def test_the_grant_counts_what_has_come_and_gone_since_the_disk_was_measured(workspace):
    row = Account.objects.filter(pk=workspace.account.pk)
    row.update(disk_used_mib=1021)
    ok(workspace.put("a", bytes(2 * MIB)), 201)
    ok(workspace.put("a", b"1" * 2 * MIB))
    for name in "bc":
        ok(workspace.put(name, bytes(400_000)), 201)
    for reply in [
        workspace.put("d", bytes(400_000)),
        workspace.put("a", bytes(3 * MIB)),
        workspace.put("d", b"1", content_range=f"bytes 0-0/{MIB}"),
        workspace.post("copies", source="a", target="d"),
    ]:
        assert code(reply, 413) == "disk_grant_exceeded"
    assert (workspace.listed(), workspace.tree()["a"]) == (list("abc"), b"1" * 2 * MIB)
    workspace.delete("a")
    assert row.get().disk_used_mib == 1021
    ok(workspace.put("d", bytes(2 * MIB)), 201)


def test_a_full_disk_leaves_the_old_file(workspace, cluster):
    workspace.shell("echo old >a; truncate -s 9M big")
    before, rc_file = workspace.tree(), cluster.home / ".bashrc"
    usual = rc_file.read_text()
    rc_file.write_text("ulimit -f 1000\n")  # the one limit on space that needs no root
    try:
        replies = [
            workspace.put("a", DATA * 8),
            workspace.unpack("", tar_of(member("a", DATA * 8))),
            workspace.post("copies", source="big", target="a", overwrite=True),
        ]
    finally:
        rc_file.write_text(usual)
    assert [code(reply, 507) for reply in replies] == ["disk_full"] * 3
    assert workspace.tree() == before
    eventually(lambda: not workspace.aside())


def test_only_the_teacher_writes_the_common_folder(open_workspace):
    teacher = open_workspace(is_teachers=True)
    student = open_workspace(course=teacher.account)
    teacher.shell("mkdir ../common; ln -s ../common common; touch private; chmod 600 private")
    student.shell(f'ln -s "{teacher.account.common_folder}" common; ln -s "{teacher.root}" teachers; touch own')
    ok(teacher.put("common/data/a", b"task"), 201)
    ok(teacher.post("moves", source="private", target="common/b"))
    assert teacher.shell("stat -c %a common/{data,data/a,b}").split() == ["755", "644", "644"]
    assert content(student.get("common/data/a")) == b"task"
    assert student.listed("path=common") == ["common/b", "common/data"]
    ok(student.post("copies", source="common", target="mine"))
    for reply in [
        student.put("common/data/a"),
        student.delete("common/b"),
        student.unpack("common", tar_of(member("x"))),
        student.unpack("", tar_of(member("common/x"))),
        student.post("folders", path="common/x"),
        student.post("moves", source="common/b", target="b"),
        student.post("copies", source="own", target="common/own"),
        student.delete("common"),
        teacher.delete("common", "recursive=true"),
    ]:
        assert code(reply, 403) == "file_forbidden"
    assert code(student.get("teachers"), 400) == "path_outside_workspace"
    assert "common" not in members_of(content(student.pack()))


def test_who_may_read_and_write(workspace, open_workspace, student, administrator, outsider):
    def token(**fields):
        return Caller(token=ok(student.post("/tokens", TOKEN.value | {"read_only": False} | fields), 201)["token"])

    workspace.put("a", b"1")
    url, own, other = f"{workspace.url}/files/a", str(workspace.account.pk), str(open_workspace().account.pk)
    for caller, statuses in [
        (token(name="own", account=own), (200, 200)),
        (token(name="reads", read_only=True), (200, 403)),
        (token(name="other", account=other), (404, 404)),
        (administrator, (404, 404)),
        (outsider, (404, 404)),
    ]:
        assert (caller.call("HEAD", url).status_code, caller.call("PUT", url, b"1").status_code) == statuses

    row, now = Account.objects.filter(pk=own), timezone.now()
    for change, expected in [({"state": "suspended"}, "account_suspended"), ({"expires_at": now}, "account_expired")]:
        row.update(**change)
        assert (content(workspace.get("a")), code(workspace.put("a"), 409)) == (b"1", expected)
    row.update(state="closed")
    assert code(workspace.get("a"), 409) == code(workspace.put("a"), 409) == "account_closed"
    row.update(state="provisioning", folder="", expires_at=now + timedelta(days=1))
    assert code(workspace.get("a"), 409) == code(workspace.put("a"), 409) == "workspace_not_ready"


@pytest.fixture
def running(workspace, student):
    """A job's path and its folder. Nothing is submitted: the tests write the folder."""
    job = ok(student.post("/jobs", JOB.value), 202)["id"]
    Job.objects.update(state="running", scheduler_job_id="1")
    workspace.shell(f"mkdir ../jobs/{job}")
    return f"/jobs/{job}", workspace.root.parent / "jobs" / job


def test_a_jobs_folder_hides_its_settings_and_secrets(workspace, running, student, administrator):
    job, folder = running
    workspace.shell(
        f'echo out >log; cd "{folder}"; echo x >script; echo hidden | tee launch secrets; ln -s secrets stderr; '
        "ln -s ../../workspace/log stdout; ln -s ../../outside status"
    )
    names = ["script", "status", "stderr", "stdout"]
    assert [entry["name"] for entry in ok(student.get(f"{job}/files?recursive=true"))["results"]] == names
    assert sorted(members_of(content(student.get(f"{job}/archive")))) == names
    assert content(student.get(f"{job}/files/stdout")) == content(student.get(f"{job}/logs")) == b"out\n"
    for route in ["files/launch", "files/./secrets", "files/stderr", "files?path=secrets"]:
        assert code(student.get(f"{job}/{route}"), 404) == "file_not_found"
    assert content(student.get(f"{job}/logs?stream=stderr")) == b""
    assert code(student.get(f"{job}/files/status"), 400) == "path_outside_workspace"
    assert code(administrator.get(f"{job}/files/script"), 404) == "not_found"


def name_log(pattern):
    Payload.objects.update(launch_json=Payload.objects.get().launch_json | {"stdout": pattern})


def test_a_log_that_is_a_link_opens_no_other_file_to_those_outside_the_account(
    workspace, running, student, administrator
):
    job, folder = running
    name_log("slurm-{job_id}.out")
    link = f'ln -s "$PWD/slurm-1.out" "{folder}/stdout"'

    def lay_out(commands):
        workspace.shell(f'rm -f ./* "{folder}/stdout"; echo private >data; {commands}')

    for commands in [f'echo log >"{folder}/stdout"', f"echo log >slurm-1.out; {link}"]:
        lay_out(commands)
        assert content(administrator.get(f"{job}/logs")) == b"log\n"
    for commands in [
        f'ln -s "$PWD/data" "{folder}/stdout"',
        f'ln data "{folder}/stdout"',
        f'mv data slurm-2.out; ln -s "$PWD/slurm-2.out" "{folder}/stdout"',
        f"ln -s data slurm-1.out; {link}",
        f"ln data slurm-1.out; {link}",
    ]:
        lay_out(commands)
        assert content(student.get(f"{job}/logs")) == b"private\n"
        assert code(administrator.get(f"{job}/logs"), 403) == "file_forbidden", commands
        assert "private" not in Visitor(administrator).open(f"{job}/log").text

    name_log("data")  # as `-o data` does: any later job may write there
    lay_out(f'ln -s "$PWD/data" "{folder}/stdout"')
    assert code(administrator.get(f"{job}/logs"), 403) == "file_forbidden"


@pytest.mark.django_db(transaction=True)
def test_a_member_who_leaves_stops_reading_a_file_through_a_log(workspace, running, administrator, outsider):
    job, folder = running
    members = f"{workspace.url}/members"
    ok(administrator.post(members, {"email": outsider.user.email}), 201)
    Job.objects.update(owner=outsider.user)
    workspace.shell(f'echo shared >data; ln -s "$PWD/data" "{folder}/stdout"')
    followed = outsider.get(f"{job}/logs?follow=true").streaming_content
    assert next(followed) == b"shared\n"
    assert administrator.call("DELETE", f"{members}/{outsider.user.email}").status_code == 204
    workspace.shell("echo private >>data")
    Job.objects.update(state="completed")
    assert b"".join(followed) == b""
    assert code(outsider.get(f"{job}/logs"), 403) == "file_forbidden"
    assert "private" not in mailed_quote()


def mailed_quote():
    job = Job.objects.get()
    mail = Mail.objects.create(to=job.owner.email, subject="Ended", awaits_log_of=job.pk)
    add_logs_to_mail(job.site, job.account_id)
    return Mail.objects.get(pk=mail.pk, awaits_log_of=None).body


def test_mail_holds_no_part_of_a_secret(running):
    _job, folder = running
    lines = [f"ZZ{number:02}\tQQ{number * 7919:08}XX" for number in range(30)]
    secret = "\r\n".join([*lines, "ZZ9"])
    Payload.objects.update(secrets=encrypt_secrets({"KEY": SecretStr(secret)}))
    for log in [
        secret,  # more lines than are quoted
        secret.replace("\r", ""),
        " ".join(secret.split()),  # echo $KEY
        lines[1].replace("QQ", "\x1b[31mQ\x1b[0mQ"),  # as grep marks a match
        lines[1].replace("QQ", "Q\0Q"),
        "." * 295 + lines[1],  # the quote ends within it
        lines[1][:-3],  # the job ended within it
        lines[1] + "." * (QUOTED_BYTES - 10),  # the tail begins within it
    ]:
        (folder / "stdout").write_text(f"{log}\nDone\n")
        quote = mailed_quote()
        assert quote.endswith("> Done\n")
        assert not re.search("[ZQX0-9]", quote), quote

    Payload.objects.update(secrets={"KEY": "encrypted under a key that is lost"})
    assert mailed_quote() == ""


def test_a_log_from_an_offset_or_its_last_lines(running, student):
    job, folder = running
    long = b"".join(b"line %d\n" % number for number in range(30_000))
    for text in [b"", b"\n", b"a\n\nb", b"a\rb\nc\n", long]:
        (folder / "stdout").write_bytes(text)
        lines = [line + b"\n" for line in text.split(b"\n")]
        lines = [line for line in [*lines[:-1], lines[-1][:-1]] if line]
        for count in (0, 1, 2, 20_000):
            reply = student.get(f"{job}/logs?tail={count}")
            expected = b"".join(lines[-count:] if count else [])
            assert content(reply) == expected
            assert (int(reply["X-Offset"]), int(reply["X-Next-Offset"])) == (len(text) - len(expected), len(text))
    assert content(student.get(f"{job}/logs?offset=7")) == long[7:]
    assert reply["X-Log-Complete"] == "false"
    assert last_lines(Job.objects.get(), 2) == "line 29998\nline 29999\n"
    assert len(last_lines(Job.objects.get(), 20_000)) == QUOTED_BYTES


@pytest.mark.django_db(transaction=True)
def test_a_crowd_of_followers_costs_the_cluster_one_read_for_each_piece(running, student, monkeypatch):
    job, folder = running
    reads, run = [], connections.run

    def counting(site, user, steps, prelude=""):
        reads.extend(step for step in steps.values() if "jg_copy_out" in step)
        return run(site, user, steps, prelude)

    def append(data):
        with (folder / "stdout").open("ab") as file:
            file.write(data)

    monkeypatch.setattr(connections, "run", counting)
    append(b"first\n")
    replies = [student.get(f"{job}/logs?follow=true").streaming_content for _ in range(20)]
    assert {next(reply) for reply in replies} == {b"first\n"}
    with ThreadPoolExecutor(len(replies)) as threads:
        rests = [threads.submit(b"".join, reply) for reply in replies]
        eventually(lambda: sum(map(len, follow._followers.values())) == len(replies))
        append(b"second\n")
        eventually(lambda: reads)
        append(DATA * 2)
        Job.objects.update(state="completed")
    assert {rest.result() for rest in rests} == {b"second\n" + DATA * 2}
    assert len(reads) < len(replies)
    eventually(lambda: not follow._followers)
    assert student.get(f"{job}/logs?follow=true")["X-Log-Complete"] == "true"


def test_more_transfers_than_sshd_has_sessions_flow_at_once_up_to_the_cap(workspace, open_workspace, outsider):
    other = open_workspace(owner=outsider.user)
    other.caller = outsider
    workspace.shell("truncate -s 50M big")
    replies = [workspace.get("big") for _ in range(limits.TRANSFERS.per_site // 2)]
    assert {next(reply.streaming_content)[:1] for reply in replies} == {b"\0"}
    assert code(workspace.get("big"), 503) == "too_many_transfers"
    assert other.listed() == []
    assert connections.run(other.account.site, other.account.unix_user, {"poll": "echo ran"})["poll"].text == "ran\n"
    for reply in replies:
        content(reply) if reply is replies[0] else reply._resource_closers.pop()()
    assert workspace.listed() == ["big"]


def test_a_step_that_hangs_ends_alone_and_does_not_hold_up_the_sites_jobs(workspace, monkeypatch):
    workspace.put("a", DATA * 8)
    reading = workspace.get("a")
    with monkeypatch.context() as patch:
        patch.setattr("sites.connections.Stream", lambda channel, _: streams.Stream(channel, patience=1))
        patch.setattr(folders, "SHELL_CODE", "read -r _")
        assert code(workspace.get("a"), 503) == "site_unavailable"
    assert not LoginStatus.objects.filter(failures__gt=0)
    assert content(reading) == DATA * 8
