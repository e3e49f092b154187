import json
import re
from pathlib import Path

import pytest

from core.errors import Malformed
from sites.profiles.loading import ProfileFile, bundled_names, load_profile, parse_profile, profile_text
from tests.sites.checking import accepted

DOCS = Path(__file__).parents[3] / "docs"


def faults(text):
    with pytest.raises(Malformed) as caught:
        parse_profile(text)
    return caught.value.problems


@pytest.mark.parametrize("name", bundled_names())
def test_a_bundled_profile_takes_a_plain_job_and_says_that_it_is_an_example(name):
    profile = load_profile(name)
    assert profile.name == name
    assert "not endorsed" in profile.notes[0]
    assert accepted(profile, gpus=1, walltime="1h").placement.gpus == 1


def test_no_site_is_named_in_code():
    root = DOCS.parent / "sites"
    sources = [path for folder in ("policy", "profiles", "scripts") for path in (root / folder).glob("*.py")]
    assert sources
    assert [path for path in sources if re.search("|".join(bundled_names()), path.read_text().lower())] == []


def test_a_profile_overrides_the_one_it_is_based_on():
    profile = parse_profile(
        'based_on = "magdeburg"\npoll_interval = "0.5s"\naccounts.student_domains = ["St.Example.edu"]'
    )
    assert (profile.poll_interval, profile.accounts.student_domains) == (0.5, ["st.example.edu"])
    assert profile.accounts.members_only
    assert profile.queues == load_profile("magdeburg").queues


def test_a_choice_may_have_any_letter_case_and_spaces_around_it():
    choices = {"scheduler": "sge", "environment.gpu_monitor": "dcgm", "sge.gpus_as": "slots", "sge.memory_per": "job"}
    clean, typed = (
        parse_profile(
            'based_on = "wynton"\n' + "\n".join(f'{key} = "{spell(value)}"' for key, value in choices.items())
        )
        for spell in (str, lambda value: f" {value.upper()} ")
    )
    assert typed == clean


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    file = tmp_path / "site.toml"
    file.write_bytes(profile_text("vsc5").replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_profile(str(file)) == load_profile(" VSC5")


@pytest.mark.parametrize(
    ("change", "field", "fix"),
    [
        ('limits.max_waltime = "1d"', "limits.max_waltime", "max_walltime"),
        ('gpus.a40.usable = "1G"', "gpus.a40.usable", "usable_memory"),
        ("gpus.a40.memory = 48", "gpus.a40.memory", "48G"),
        ('gpus.a40.usable_memory = "49G"', "gpus.a40.usable_memory", "Lower"),
        ("gpus.h100 = {}", "gpus.h100.memory", "Add `memory`"),
        ('queues.new.nodes = [{ gpu = "A-100", gpus = 1 }]', "queues.new.nodes.0.gpu", "a100"),
        ('queues.new.nodes = [{ gpu = "a100" }]', "queues.new.nodes.0", "both"),
        ("queues.new.nodes = [{ cpu = 4 }]", "queues.new.nodes.0.cpu", "`cpus`"),
        ('defaults.walltime = "4d"', "defaults.walltime", "Shorten"),
        ('workspace_root = "/scratch/$(id)"', "workspace_root", "$USER"),
        ('workspace_root = "relative"', "workspace_root", "~"),
        ("format = 2", "format", "1"),
        ("limits.max_walltime = 3d", None, "quotes"),
    ],
)
def test_a_fault_names_its_key_and_the_fix(change, field, fix):
    (problem,) = faults(f'based_on = "vsc5"\n{change}')
    assert problem.field == field
    assert fix in problem.fix


def test_a_grid_engine_site_must_say_how_gpus_are_asked_for():
    assert {problem.field for problem in faults('based_on = "vsc5"\nscheduler = "sge"')} == {"sge.gpu_resource"}


def test_a_misspelt_name_gets_the_nearest_bundled_one():
    with pytest.raises(Malformed, match="Use `wynton`"):
        load_profile("winton")
    assert "toronto" in faults('based_on = "torono"')[0].fix


def test_the_committed_schema_is_the_models():
    assert json.loads((DOCS / "profile.schema.json").read_text()) == ProfileFile.model_json_schema()


def test_the_manual_names_every_key_and_its_example_works():
    manual = (DOCS / "profiles.md").read_text()
    schema = ProfileFile.model_json_schema()
    keys = {key for table in (schema, *schema["$defs"].values()) for key in table["properties"]}
    assert {key for key in keys if not re.search(rf"[`\[.]{key}[`\].]", manual)} == set()
    profiles = [parse_profile(text) for text in re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)]
    assert "--gres=gpu:a100:1" in accepted(profiles[0], gpu_memory="30G").directives
