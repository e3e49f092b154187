"""Files on the cluster. Each operation is one function of the shell code here, run as the account's Unix user.

The shell code answers in records that end with NUL. One that starts with `!` is a refusal. What is on its way in
stays in `uploads`, beside the workspace, and is renamed into place when it is whole.
"""
