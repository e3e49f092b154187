"""Whether a job or an account request keeps a site's rules, and where the job goes. All of it is pure."""
