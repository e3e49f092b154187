"""A job's folder on the cluster: the shell code that fills it, runs in it and reads it. No Django here.

script, launch     the user's script, and all else that the user typed
launch.*           the agent, and requests to enter the job
secrets            the secret variables, with mode 600, until the job has ended
attempt-N/         the marker that attempt N has begun; holds its `wrapper` and its `receipt`
claim              the run lock: a symbolic link whose target is the scheduler's id of the one job that may run,
                   or, once the folder is pruned, the job's outcome
status[.TASK]      lines that the wrapper appends: started, limit, signal, ended
use[.TASK]         what the sampler has measured so far: a line of totals, and one for the plot
stdout[.TASK], stderr[.TASK]   the output, or a link to the file that the script's directives name or imply
scheduler.log      what the scheduler and the login shell printed
"""
