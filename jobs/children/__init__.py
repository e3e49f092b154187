"""Jobs that an account's jobs submit themselves. They run as sbatch or qsub starts them, without the wrapper."""
