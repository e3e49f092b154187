"""jobgate and each baseline in turn, on one real Slurm and sshd. `docs/performance.md` has the method."""

import argparse
import tempfile
from pathlib import Path

from tests.bench import endurance, fairness, history, inside, projects, submitting, transfers, watching
from tests.bench.figures import HEAD, Figure
from tests.bench.rig import rig_in

PARTS = {
    "near": submitting.near,
    "far": submitting.far,
    "status": watching.status,
    "listing": watching.listing,
    "fifty": watching.fifty_clients,
    "crowd": watching.crowd,
    "news": watching.news,
    "backlog": submitting.backlog,
    "fairness": fairness.fairness,
    "transfers": transfers.transfers,
    "inside": inside.inside,
    "projects": projects.projects,
    "endurance": endurance.endurance,
    "poll": watching.poll,
    "history": history.history,
    "import": projects.importing,
}
USUAL = [name for name in PARTS if name != "endurance"]


def measure(database, parts, rounds):
    print(f"\n{'PostgreSQL and Redis' if database == 'postgres' else 'The embedded default'}\n\n{HEAD}", flush=True)
    with tempfile.TemporaryDirectory(prefix="jobgate-bench-") as folder:
        Path(folder).chmod(0o755)
        with rig_in(Path(folder), database, rounds) as rig:
            assert parts == ["history"] or rig.near
            print(Figure("Memory when idle", [rig.memory_mib()], None, 300, unit="MiB"), flush=True)
            for part in parts:
                with rig.memory_watched() as samples:
                    for figure in PARTS[part](rig):
                        print(figure, flush=True)
                peak = max([*samples, rig.memory_mib()])
                print(Figure(f"Memory at its peak in `{part}`", [peak], None, 500, unit="MiB"), flush=True)


def main():
    parser = argparse.ArgumentParser("./run bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all but endurance")
    parser.add_argument("--database", choices=["postgres", "embedded"], help="by default both, in turn")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    if unknown := set(given.parts) - PARTS.keys():
        parser.error(f"there is no part {min(unknown)}")
    for database in [given.database] if given.database else ["postgres", "embedded"]:
        measure(database, [name for name in PARTS if name in (given.parts or USUAL)], max(1, given.rounds))


main()
