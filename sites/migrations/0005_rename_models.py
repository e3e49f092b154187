import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("clusters", "0004_queue_full")]

    operations = [
        migrations.RenameModel("Census", "NodeSnapshot"),
        migrations.RenameModel("Link", "LoginStatus"),
        migrations.AlterField(
            model_name="loginstatus",
            name="site",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="login_statuses", to="clusters.site"
            ),
        ),
    ]
