"""Scripts with #SBATCH lines."""
