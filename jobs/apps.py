from django.apps import AppConfig


class JobsConfig(AppConfig):
    name = "jobs"

    def ready(self) -> None:
        # Models can be imported only now.
        from accounts.account_jobs import set_job_source
        from jobs.usage.account_totals import AccountJobs

        set_job_source(AccountJobs())
