# Sample Prometheus rules for /metrics. The scrape job is assumed to be named "jobgate".
groups:
  - name: jobgate
    rules:
      - alert: JobgateDown
        expr: up{job="jobgate"} == 0
        for: 2m
        annotations:
          summary: The web process or its database does not answer.
      - alert: JobgateWorkerSilent
        expr: jobgate_sweep_age_seconds > 60
        for: 2m
        annotations:
          summary: No worker looks for work. Check beat, the workers and the broker.
      - alert: JobgateDataFolderFull
        expr: jobgate_data_folder_full == 1
        annotations:
          summary: "The data folder of {{ $labels.instance }} is full."
      - alert: JobgateSecretKeysDiffer
        expr: jobgate_secret_keys_match == 0
        for: 2m
        annotations:
          summary: "A worker has another secret key than {{ $labels.instance }}. Give all the same JOBGATE_SECRET_KEY."
      - alert: JobgateSiteDown
        expr: jobgate_site_up == 0 unless jobgate_site_in_maintenance == 1
        for: 10m
        annotations:
          summary: "Logins or polls fail on {{ $labels.site }}. `jobgate site list` says why."
      - alert: JobgateJobsStuck
        expr: jobgate_oldest_unsent_job_seconds > 900
        for: 5m
        annotations:
          summary: "Jobs do not get to {{ $labels.site }}. Their `detail` says why."
      - alert: JobgateJobsLost
        expr: jobgate_jobs{state="lost"} > 0
        annotations:
          summary: "Jobs on {{ $labels.site }} ended without a trace. Settle them in the admin."
      - alert: JobgateMailStuck
        expr: jobgate_outbox_mails > 0
        for: 30m
        annotations:
          summary: The mail server does not take the gateway's mail.
