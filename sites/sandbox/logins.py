"""Homes and login shells. As on a real cluster, only a login shell knows of the scheduler and of `module`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from sites.profiles.model import Profile
from sites.sandbox.errors import SandboxUnavailable
from sites.sandbox.launching import SYSTEM_PATH, Launch
from sites.sandbox.machine import Machine

PACKAGES = ["environment-modules", "tcl8.6", "libtcl8.6"]
ACL_PACKAGES = ["acl"]


def create_accounts(machine: Machine, users: Sequence[str], shell_name: str) -> dict[str, Launch]:
    """Make the homes, and return for each user the launch of a login shell, which lacks only its command."""
    homes = {user: machine.folder / "home" / user for user in users}
    shell = "/bin/bash"
    if shell_name != "bash":
        # Not a script: it would lose the dash by which a login shell knows that it is one.
        shell = str(machine.link(f"libexec/{shell_name}", machine.find(f"usr/bin/{shell_name}", f"bin/{shell_name}")))
    machine.set_accounts(homes, shell=shell)
    shells = {}
    for user, uid in machine.uids.items():
        machine.directory(f"home/{user}", owner=uid, mode=0o700)
        machine.write_once(f"home/{user}/.profile", f". {machine.base}/etc/profile\n", owner=uid)
        machine.write_once(f"home/{user}/.login", f"source {machine.base}/etc/csh.login\n", owner=uid)
        home = str(homes[user])
        env = machine.accounts_env | {"PATH": SYSTEM_PATH, "HOME": home, "USER": user, "LOGNAME": user, "SHELL": shell}
        shells[user] = replace(machine.launch("bash", "-l", "-c"), uid=uid, env=env, cwd=home)
    return shells


def write_acl_commands(machine: Machine) -> None:
    """Put setfacl and getfacl on the accounts' PATH. A course's folder is shared with them."""
    for name in ("setfacl", "getfacl"):
        machine.command(f"bin/{name}", machine.find(f"usr/bin/{name}", f"bin/{name}"), env={})


def write_profiles(machine: Machine, scheduler_env: Mapping[str, str], modulecmd: Path | None) -> None:
    # The accounts are set again for a job that starts with an empty environment.
    env = {**machine.accounts_env, **scheduler_env, "PATH": f"{machine.base}/bin:${{PATH}}"}
    sh = []
    csh = []
    if modulecmd:
        env["MODULEPATH"] = f"{machine.base}/modulefiles"
        sh = [f'module() {{ eval "$({modulecmd} sh "$@")"; }}', '[ -z "${BASH_VERSION-}" ] || export -f module']
        csh = [f"alias module 'eval \"`{modulecmd} tcsh \\!*`\"'"]
    sh += [f'export {name}="{value}"' for name, value in env.items()]
    csh += [f'setenv {name} "{value}"' for name, value in env.items()]
    machine.write("etc/profile", "\n".join(sh) + "\n")
    machine.write("etc/csh.login", "\n".join(csh) + "\n")


def write_modules(machine: Machine, profile: Profile) -> Path | None:
    """Write stand-ins for the site's modules, and return the program behind `module`, if the site has one.

    Each sets a variable: `libs/cuda/11.2` sets SANDBOX_MODULE_LIBS_CUDA=11.2.
    """
    if not profile.environment.has_modules:
        return None
    machine.empty_directory("modulefiles")
    for module, described in profile.modules.items():
        if any(other.startswith(f"{module}/") for other in profile.modules):
            continue  # a name without a version loads the newest one
        if module.startswith("/") or ".." in Path(module).parts:
            raise SandboxUnavailable(f"The module {module} is a path. Name it as `module avail` does.")
        name, _, version = module.rpartition("/") if "/" in module else (module, "", "default")
        lines = ["#%Module", *([f"prereq {' '.join(described.requires)}"] if described.requires else [])]
        lines.append(f"setenv SANDBOX_MODULE_{re.sub(r'[^A-Za-z0-9]', '_', name).upper()} {{{version}}}")
        machine.write(f"modulefiles/{module}", "\n".join(lines) + "\n")
    env = {
        "TCL_LIBRARY": str(machine.find("usr/share/tcltk/tcl8.6")),
        "MODULES_PAGER": "cat",
        "MODULES_AUTO_HANDLING": "0",  # as on older sites, a prerequisite has to be loaded by hand
    }
    script = machine.find("usr/lib/*-linux-*/modulecmd.tcl", "usr/**/modulecmd.tcl")
    return machine.command("libexec/modulecmd", machine.find("usr/bin/tclsh8.6"), script, env=env)
