import re

from core.errors import Code
from gateway.cli.commands.codes import SECTIONS, codes
from gateway.variables import VARIABLES, table


def test_the_table_of_codes_is_the_generated_one(pytestconfig, capsys):
    codes()
    assert capsys.readouterr().out == (pytestconfig.rootpath / "docs/codes.md").read_text(), "run: ./run generate"
    assert set(SECTIONS.values()) == set(Code.__subclasses__())


def test_the_table_of_settings_is_the_generated_one(pytestconfig):
    assert f"\n\n{table()}\n" in (pytestconfig.rootpath / "docs/operating.md").read_text(), "run: ./run generate"
    source = (pytestconfig.rootpath / "gateway/settings.py").read_text()
    assert set(
        re.findall(r'(?:text|filled|words|number|networks|matching|existing_path|time_zone)\("(\w+)"', source)
    ) == set(VARIABLES)


def test_links_lead_somewhere(pytestconfig):
    for page in [*pytestconfig.rootpath.glob("*.md"), *pytestconfig.rootpath.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_files_that_the_docs_name_exist(pytestconfig):
    root = pytestconfig.rootpath
    packages = ("gateway", "worker", "jobs", "accounts", "sites", "core", "tests", "openapi")
    files = [str(file) for package in packages for file in (root / package).rglob("*.[ps][yh]")]
    for page in [root / "CONTRIBUTING.md", *root.glob("docs/*.md")]:
        for name in re.findall(r"`([\w/]+\.(?:py|sh))`", page.read_text()):
            if name.startswith(packages) or page.name == "CONTRIBUTING.md":
                assert any(file.endswith(f"/{name}") for file in files), f"{page.name}: {name}"
