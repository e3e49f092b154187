"""Work out what release 0.1.0 did not store, and have the worker repair what it left on the clusters."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from sites.profiles.loading import parse_profile


def remember_suspensions(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    accounts = apps.get_model("accounts", "Account").objects.using(schema_editor.connection.alias)
    events = apps.get_model("accounts", "Event").objects.using(schema_editor.connection.alias)
    accounts.filter(state="suspended").update(is_suspended=True)
    moves = events.filter(kind__in=["account.suspended", "account.active", "account.provisioning"]).order_by("-pk")
    for pk in list(accounts.filter(state="expired").values_list("pk", flat=True)):
        if moves.filter(subject=str(pk)).values_list("kind", flat=True).first() == "account.suspended":
            accounts.filter(pk=pk).update(is_suspended=True)


def close_courses(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    accounts = apps.get_model("accounts", "Account").objects.using(schema_editor.connection.alias)
    errands = apps.get_model("accounts", "Errand").objects.using(schema_editor.connection.alias)
    for course in list(accounts.filter(is_teachers=True).exclude(folder="").select_related("site")):
        # Logging in as Unix users that are long gone could bring a ban.
        if course.state != "closed" or course.unix_user in (course.site.user, *course.site.pool):
            accounts.filter(pk=course.pk).update(common_is_public=True)
            errands.create(account_id=course.pk, occasion="sharing")


def claim_limits(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Note the values that the gateway may have written to Slurm, so that they are not taken for the site's."""
    leases = apps.get_model("accounts", "Lease").objects.using(schema_editor.connection.alias)
    events = apps.get_model("accounts", "Event").objects.using(schema_editor.connection.alias)
    errands = apps.get_model("accounts", "Errand").objects.using(schema_editor.connection.alias)
    mirrored = leases.exclude(account__scheduler_limits="").select_related("account", "site").order_by("pk")
    latest = {(lease.site_id, lease.unix_user): lease for lease in mirrored}
    for lease in latest.values():
        if "privilege" in lease.account.scheduler_limits:  # the control account is not an operator
            continue
        history = events.filter(subject=str(lease.account_id), kind__in=["account.created", "account.changed"])
        grants = [lease.account.grant_json, *(event.data["grant"] for event in history if "grant" in event.data)]
        most_jobs = parse_profile(lease.site.profile_text).max_running_jobs
        written = {
            "MaxTRESPerJob": {max(each["gpus"] for each in grant["job_classes"]) for grant in grants},
            "GrpTRES": {grant.get("max_gpus_in_use") for grant in grants},
            "MaxJobs": {min(filter(None, [each.get("max_running_jobs"), most_jobs]), default=None) for each in grants},
            "MaxSubmitJobs": {0},
        }
        overrides = {name: {"original": None, "written": sorted(values - {None})} for name, values in written.items()}
        holder = leases.filter(site=lease.site_id, unix_user=lease.unix_user).latest("pk")
        leases.filter(pk=holder.pk).update(limit_overrides={"*": overrides})
        errands.create(account_id=holder.account_id, occasion="limits")


class Migration(migrations.Migration):
    dependencies = [("accounts", "0004_unix_users")]

    operations = [
        migrations.RunPython(remember_suspensions, migrations.RunPython.noop),
        migrations.RunPython(close_courses, migrations.RunPython.noop),
        migrations.RunPython(claim_limits, migrations.RunPython.noop),
    ]
