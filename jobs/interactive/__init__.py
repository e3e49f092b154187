"""Working inside a running job: who gets in, apps, and ending idle ones."""
