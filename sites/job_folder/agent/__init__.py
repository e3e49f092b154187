"""What lets a job's owner into it. It is sent to the job's folder as a zip file, and runs on the cluster.

So it uses only the standard library of Python 3.6, and imports its own modules by relative names.
"""
