import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.errors import Malformed
from core.validation import MAX_PROBLEMS, validate
from sites.specs.grant import Grant
from sites.specs.job import JobSpec, Resources
from tests.sites.checking import grant_of


def problems(**fields):
    with pytest.raises(Malformed) as caught:
        validate(JobSpec, {"script": "true", **fields})
    return caught.value.problems


@pytest.mark.parametrize(
    ("fields", "code", "field", "fix"),
    [
        ({"resources": {"gpu_mem": "8G"}}, "unknown_field", "resources.gpu_mem", "gpu_memory"),
        ({"gpus": 1}, "unknown_field", "gpus", "into `resources`"),
        ({"resources": {"gpus": True}}, "invalid_value", "resources.gpus", "whole number"),
        ({"resources": {"gpus": 2**31}}, "invalid_value", "resources.gpus", "at most"),
        ({"resources": {"cpus": 0}}, "invalid_value", "resources.cpus", "at least 1"),
        ({"resources": {"memory": "0G"}}, "invalid_value", "resources.memory", "4G"),
        ({"hold": 1}, "invalid_value", "hold", "true or false"),
        ({"name": "a\0b"}, "invalid_value", "name", "Remove it"),
        ({"name": "n" * 201}, "invalid_value", "name", "200 characters"),
        ({"args": ["ok", "\ud800"]}, "invalid_value", "args.1", "UTF-8"),
        ({"args": ["x" * 2**16, "x"]}, "invalid_value", "args", "file"),
        ({"env": {"A B": "1"}}, "invalid_value", "env.A B", "letters"),
        ({"env": {"CUDA_VISIBLE_DEVICES": "0,1"}}, "invalid_value", "env.CUDA_VISIBLE_DEVICES", "Leave it out"),
        ({"labels": {"a": "b\nc"}}, "invalid_value", "labels.a", "one plain line"),
        ({"modules": ["cuda; reboot"]}, "invalid_value", "modules.0", "one module"),
        ({"array": "9-1"}, "invalid_value", "array", "1-10"),
        ({"array": "1-999999999"}, "invalid_value", "array", "Split"),
        ({"after": ["7"]}, "invalid_value", "after.0", "id"),
        ({"notify": ["always"]}, "invalid_value", "notify.0", "'end'"),
        ({"script": " \n"}, "invalid_value", "script", "commands"),
        ({"script": "é" * (2**19 + 1)}, "script_too_large", "script", "workspace"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named_with_its_field_and_fix(fields, code, field, fix):
    (problem,) = problems(**fields)
    assert (problem.code, problem.field) == (code, field)
    assert fix in problem.fix


def test_every_fault_is_reported_up_to_a_limit():
    assert [problem.field for problem in problems(hold="x", resources={"gpus": -1})] == ["resources.gpus", "hold"]
    assert len(problems(**{f"field{number}": 1 for number in range(500)})) == MAX_PROBLEMS


def test_requests_and_grants_survive_being_stored():
    resources = {"memory": "1,5 GiB", "walltime": "PT90M", "compute_capability": 6.1}
    spec = validate(JobSpec, {"script": "true", "name": "two\nlines", "resources": resources})
    grant = grant_of({"gpu_model": "k20"}, qos="high", restricted=["k20"])
    assert validate(JobSpec, spec.model_dump(mode="json")) == spec
    assert validate(Grant, grant.model_dump(mode="json")) == grant


TEXT = st.text(st.characters(), max_size=5)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)


@given(
    st.dictionaries(st.sampled_from(list(JobSpec.model_fields)) | TEXT, JSON, max_size=3),
    st.dictionaries(st.sampled_from(list(Resources.model_fields)), JSON, max_size=3),
)
def test_any_json_gets_an_answer_that_can_be_sent(fields, resources):
    try:
        answer = validate(JobSpec, {"script": "true", "resources": resources, **fields}).model_dump(mode="json")
    except Malformed as malformed:
        answer = [problem.as_json() for problem in malformed.problems]
    assert b"\0" not in json.dumps(answer, ensure_ascii=False, allow_nan=False).encode()
