"""`./run generate`: remake every generated file. Tests fail while one of them is out of date."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from gateway.variables import table
from sites.profiles.loading import ProfileFile

ROOT = Path(__file__).parents[1]


def output_of(*command):
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "tests.settings", "PYTHONPATH": str(ROOT)}
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout


def main():
    (ROOT / "openapi/schema.yaml").write_text(output_of("django-admin", "spectacular"))
    output_of(sys.executable, ROOT / "openapi/client/generate")  # the client's models, from the schema
    (ROOT / "docs/codes.md").write_text(output_of("jobgate", "codes"))
    (ROOT / "docs/profile.schema.json").write_text(json.dumps(ProfileFile.model_json_schema(), indent=2) + "\n")
    page, heading = ROOT / "docs/operating.md", table().splitlines()[0]
    page.write_text(re.sub(rf"{re.escape(heading)}\n(\|.*\n)+", lambda _: table(), page.read_text()))


if __name__ == "__main__":
    main()
