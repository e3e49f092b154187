"""The portal's pages for files and logs, before a real sshd."""

import html
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from core.errors import Conflict
from gateway.api.examples import JOB
from gateway.portal.views import job_log
from jobs.files.upload import Upload, receive
from jobs.models import Job
from tests.support.people import ok
from tests.support.visitors import Visitor
from tests.support.waiting import eventually
from tests.support.workspaces import code


@pytest.fixture
def visitor(workspace, student):
    return Visitor(student)


@pytest.fixture
def files(workspace):
    return f"/accounts/{workspace.account.pk}/files"


def test_upload_make_rename_and_delete_without_javascript(workspace, visitor, files):
    def upload(data, **fields):
        chosen = [SimpleUploadedFile("train.py", data), SimpleUploadedFile("empty", b"")]
        return visitor.post(f"{files}/upload?path=code", {"files": chosen, **fields}).text

    visitor.post(f"{files}/new-folder", {"name": "code"})
    assert "2 files are uploaded" in upload(b"one")
    assert "'code/train.py' exists" in upload(b"two")
    assert workspace.tree()["code/train.py"] == b"one"
    upload(b"two", replace="on")
    notes = visitor.post(f"{files}/rename?path=code/train.py", {"target": "code/empty"}, 422).text
    assert "set “Replace a file of that name”" in notes
    visitor.post(f"{files}/rename?path=code/train.py", {"target": "main.py"})
    assert "outside the workspace" in visitor.post(f"{files}/new-folder", {"name": "../x"}, 422).notes["name"]
    visitor.open(files)
    visitor.send(f"{files}/delete?path=", {"name": "code"})
    assert "code/empty" in workspace.tree()
    visitor.send(f"{files}/delete?path=")
    assert workspace.tree() == {"main.py": b"two"}


def test_names_that_are_markup_or_not_utf_8_can_be_opened_and_deleted(workspace, visitor, files):
    workspace.shell("echo one >$'caf\\xe9 & #?%41'; echo '<blink>' >'<blink>.html'")
    links = [href for href in visitor.open(files).links if href.startswith(f"{files}?path=")]
    names = re.findall(r'name="name" value="(.*?)"', visitor.page.response.text)
    pages = [visitor.open(href) for href in links]
    assert ("<blink>" in pages[0].text, "blink" in pages[0].tags, " one " in pages[1].text) == (True, False, True)
    visitor.post(f"{files}/delete", {"name": names, "confirmed": "yes"})
    assert workspace.tree() == {}


def test_a_hundred_thousand_entries_are_paged(workspace, visitor, files):
    workspace.shell("seq -w 100000 | xargs touch")
    page = visitor.open(files)
    [following] = [href for href in page.links if "after=" in href]
    assert ("000200" in page.text, "000201" in page.text, "000201" in visitor.open(following).text) == (
        True,
        False,
        True,
    )
    assert not any("after=" in href for href in visitor.open(f"{files}?after=099900").links)


def test_previews(workspace, visitor, files):
    workspace.put("a.csv", '\ufeffname;loss\r\n"x;y";0,5\r\n'.encode())
    workspace.put("model.pt", b"\x80\x02\0")
    workspace.put("long.txt", "é".encode() * 200_000 + b"x")
    workspace.put("plot.SVG", b"<svg><script>alert(1)</script></svg>")
    assert "name loss x;y 0,5" in visitor.open(f"{files}?path=a.csv").text
    assert "no preview" in visitor.open(f"{files}?path=model.pt").text
    page = visitor.open(f"{files}?path=long.txt")
    assert ("only its start" in page.text, "Edit" in page.text) == (True, False)
    assert "alert" not in visitor.open(f"{files}?path=plot.SVG").response.text
    image = visitor.client.get(f"{files}/image?path=plot.SVG")
    assert (image["Content-Type"], image["Content-Disposition"]) == ("image/svg+xml", "attachment")
    assert image["Content-Security-Policy"].startswith("sandbox")
    assert image.getvalue().startswith(b"<svg>")
    visitor.open(f"{files}?path=missing", 404)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_edit_keeps_the_line_ends_and_never_overwrites_a_newer_file(workspace, visitor, files, line_end):
    edit = f"{files}/edit?path=job.sh"
    workspace.put("job.sh", f"{line_end}one{line_end}".encode(), "executable=true")
    visitor.open(edit)
    visitor.send(edit)
    assert workspace.tree()["job.sh"] == f"{line_end}one{line_end}".encode()
    visitor.open(edit)
    workspace.put("job.sh", b"newer")
    page = visitor.send(edit, {"text": "mine\r\n"}, 422)
    assert ("newer" in page.text, workspace.tree()["job.sh"]) == (True, b"newer")
    visitor.send(edit)
    assert workspace.tree()["job.sh"] == f"mine{line_end}".encode()
    assert ok(workspace.caller.get(f"{workspace.url}/files"))["results"][0]["executable"]
    assert "exists" in visitor.post(f"{files}/new", {"name": "job.sh", "text": "x"}, 422).text


def test_an_upload_can_be_conditional_even_on_what_happens_meanwhile(workspace, student):
    version = ok(workspace.put("a", b"1", if_none_match="*"), 201)["version"]
    assert code(workspace.put("a", b"2", if_none_match="*"), 409) == "file_exists"
    newer = ok(workspace.put("a", b"2", if_match=f'"{version}"'))["version"]
    assert code(workspace.put("a", b"3", if_match=f'"{version}"'), 409) == "file_changed"

    def read(size):
        workspace.shell("printf meanwhile >a")
        return b"4"

    with pytest.raises(Conflict, match="changed"):
        receive(
            account=workspace.account, upload=Upload(student.user, "a", 1, replaces=newer), start=0, end=1, read=read
        )
    assert workspace.tree() == {"a": b"meanwhile"}
    eventually(lambda: not workspace.aside())  # it is removed after the refusal is sent


def test_a_script_of_the_workspace_fills_the_job_form(workspace, visitor, files):
    workspace.put("code/my train.py", b"print(1)\n")
    [link] = [href for href in visitor.open(f"{files}?path=code/my%20train.py").links if href.startswith("/jobs/new")]
    visitor.open(link)
    page = visitor.send("/jobs/new", {"gpus": 1})
    launch = Job.objects.get().payload.launch
    assert (launch.workdir, launch.script.splitlines()[1]) == ("code", "python3 './my train.py'")
    assert f"{files}?path=code" in page.links


def test_a_live_log_comes_in_parts_that_add_up_to_what_a_terminal_shows(workspace, visitor, student, monkeypatch):
    monkeypatch.setattr(job_log, "PART_BYTES", 40)
    job = ok(student.post("/jobs", JOB.value), 202)["id"]
    Job.objects.update(state="running", scheduler_job_id="1")
    workspace.shell(f"mkdir ../jobs/{job}")

    def write(text):
        workspace.shell(f"printf '{text}' >>../jobs/{job}/stdout")

    def part(url):
        body = visitor.client.get(html.unescape(url), headers={"HX-Request": "true"}).text
        return re.findall("<span[^>]*>(.*?)</span>", body, re.S), re.findall('hx-get="(.*?)"', body)

    write("".join(f"line {number}\\n" for number in range(9)) + "10%%\\r20")
    (lines, last), (earlier, poll) = part(f"/jobs/{job}/log")
    assert (lines, last) == ("line 5\nline 6\nline 7\nline 8\n", "20")
    assert part(earlier)[0][0] == "".join(f"line {number}\n" for number in range(5))
    assert part(poll) == ([], [])
    write("%%\\r100%%\\ndone")
    assert part(poll)[0] == ["100%\n", "done"]
    Job.objects.update(state="failed")
    assert "It wrote no errors" in visitor.open(f"/jobs/{job}/log?or_output=yes").text
