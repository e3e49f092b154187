"""What import-linter cannot see: a lower app that reaches a higher one through the ORM's reverse relations."""

import ast

from django.apps import apps


def names_used(source):
    """Yield the attributes, and the parts of keywords such as `account__jobs__state`."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute):
            yield node.attr
        elif isinstance(node, ast.keyword) and node.arg and "__" in node.arg:
            yield from node.arg.split("__")


def test_accounts_does_not_reach_into_jobs(pytestconfig):
    relations = [
        relation
        for model in apps.get_models()
        for relation in model._meta.related_objects
        if model._meta.app_label != "jobs" and relation.related_model._meta.app_label == "jobs"
    ]
    forbidden = {name for relation in relations for name in (relation.name, relation.get_accessor_name())}
    assert forbidden & set(names_used("Account.objects.filter(jobs__state='running')"))
    for file in (pytestconfig.rootpath / "accounts").rglob("*.py"):
        assert not forbidden & set(names_used(file.read_text())), file
