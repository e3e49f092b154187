import io

from django.core.management import call_command

from tests.support.people import ok


def test_the_committed_schema_is_the_generated_one(pytestconfig):
    generated = io.StringIO()
    call_command("spectacular", validate=True, fail_on_warn=True, stdout=generated)
    committed = (pytestconfig.rootpath / "openapi/schema.yaml").read_text()
    assert generated.getvalue() == committed, "run: ./run generate"


def test_every_operation_describes_its_errors_and_every_body_with_fields_to_fill_has_an_example(client):
    schema = ok(client.get("/api/schema", headers={"accept": "application/json"}))
    for methods in schema["paths"].values():
        for operation in methods.values():
            assert "application/problem+json" in operation["responses"]["401"]["content"]
            if operation.get("requestBody", {}).get("required"):
                assert operation["requestBody"]["content"]["application/json"]["examples"]
