"""The shell code's refusals, and the GNU tools' complaints, in jobgate's terms."""

from core.codes import InputCode
from core.errors import Code, Conflict, Forbidden, Malformed, Problem, Refusal, Unavailable
from core.validation import quote_value
from jobs.codes import FileCode, JobCode
from jobs.files.paths import readable


class IsFolder(Conflict):
    """An operation on a file has met a folder."""


_REFUSALS: dict[str, tuple[type[Refusal], Code, str, str]] = {
    "missing": (Refusal, FileCode.FILE_NOT_FOUND, "{} does not exist.", "List its folder, and check the name."),
    "dangling": (Refusal, FileCode.FILE_NOT_FOUND, "A link in {} leads nowhere.", "Delete or replace the link."),
    "outside": (
        Malformed,
        InputCode.PATH_OUTSIDE_WORKSPACE,
        "A link in {} leads outside the workspace.",
        "Have a job copy the files into the workspace.",
    ),
    "forbidden": (Forbidden, FileCode.FILE_FORBIDDEN, "The cluster denies access to {}.", "Run `chmod` in a job."),
    "members_only": (
        Forbidden,
        FileCode.FILE_FORBIDDEN,
        "{} is a file of the workspace that is not named for this job, so only the account's members can read it.",
        "Ask one of them for it.",
    ),
    "teachers": (
        Forbidden,
        FileCode.FILE_FORBIDDEN,
        "{} is in the course's folder, which only the teacher may change.",
        "Copy it into your own workspace.",
    ),
    "common": (Forbidden, FileCode.FILE_FORBIDDEN, "`common` is the course's folder, and stays.", "Use another name."),
    "exists": (Conflict, FileCode.FILE_EXISTS, "{} exists.", "Use another name, or set `overwrite`."),
    "taken": (Conflict, FileCode.FILE_EXISTS, "{} exists.", "Use another name, or choose to replace it."),
    "changed": (
        Conflict,
        FileCode.FILE_CHANGED,
        "{} has been changed or deleted since you read it.",
        "Look at it again before you replace it.",
    ),
    "link": (Conflict, FileCode.WRONG_FILE_KIND, "{} is a link.", "Change the file that it leads to."),
    "folder": (IsFolder, FileCode.WRONG_FILE_KIND, "{} is a folder.", "Name a file, or delete the folder first."),
    "not_folder": (
        Conflict,
        FileCode.WRONG_FILE_KIND,
        "{} needs a folder where there is a file or a link.",
        "Use another name, or delete what is in the way.",
    ),
    "special": (Conflict, FileCode.WRONG_FILE_KIND, "{} is a pipe, a socket or a device.", "Name a file."),
    "not_empty": (Conflict, FileCode.FOLDER_NOT_EMPTY, "{} is not empty.", "Add `recursive=true`."),
    "itself": (Malformed, FileCode.INVALID_PATH, "{} is inside the folder that is moved.", "Use another target."),
    "too_long": (Malformed, FileCode.INVALID_PATH, "{} is too long for the cluster.", "Use shorter names."),
    "overtaken": (
        Conflict,
        FileCode.UPLOAD_OFFSET,
        "Another request has taken over the upload of {}.",
        "Send it once.",
    ),
    "full": (
        Refusal,
        FileCode.DISK_FULL,
        "The cluster's disk or quota has no room for {}.",
        "Delete files, or ask the site's administrators.",
    ),
}
_COMPLAINTS = {
    "No space left on device": "full",
    "Disk quota exceeded": "full",
    "File too large": "full",
    "Wrote only": "full",  # tar, when part of a block did fit
    "Permission denied": "forbidden",
    "Operation not permitted": "forbidden",
    "Read-only file system": "forbidden",
    "Directory not empty": "not_empty",
    "Not a directory": "not_folder",
    "File name too long": "too_long",
    "No such file or directory": "missing",
    "not replacing": "exists",
}


def refusal(record: str, path: str) -> Refusal:
    """Turn a failure on the cluster into a refusal.

    `record` is a word, and then the tool's complaint or a more exact path.
    """
    word, _, rest = record.partition(" ")
    if word == "failed":
        word = next((word for complaint, word in _COMPLAINTS.items() if f": {complaint}" in f": {rest}"), word)
    else:
        path = rest or path
    if word not in _REFUSALS:
        return unavailable(f"It says {quote_value(readable(rest).strip()[-70:])}.")
    kind, code, detail, fix = _REFUSALS[word]
    return kind(Problem(code, detail.format(quote_value(readable(path) or ".")), fix))


def unavailable(cause: str) -> Unavailable:
    detail = f"The files are on the cluster. {cause}"
    return Unavailable(Problem(JobCode.SITE_UNAVAILABLE, detail, "Try again shortly."))
