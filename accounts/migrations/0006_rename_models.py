import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("accounts", "0005_unix_users_data")]

    operations = [
        migrations.RenameModel("Attempt", "SignInAttempt"),
        migrations.RenameModel("Errand", "SyncTask"),
        migrations.RenameModel("Recheck", "RestoreCheck"),
        migrations.AlterField(
            model_name="synctask",
            name="account",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="sync_tasks", to="accounts.account"
            ),
        ),
    ]
