"""The guide's project. It only counts epochs."""

import argparse
import json
import os
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("--epochs", type=int, default=1)
parser.add_argument("--rate", default="0.1")
parser.add_argument("--out", type=Path, default="model.pt")
parser.add_argument("--resume", action="store_true")
given = parser.parse_args()

done = int(given.out.read_text().split()[0]) if given.resume and given.out.exists() else 0
given.out.parent.mkdir(exist_ok=True)
given.out.write_text(f"{done + given.epochs} epochs at {given.rate}\n")
Path("metrics.json").write_text(json.dumps({"loss": float(given.rate) / given.epochs}))
print(f"{done + given.epochs} epochs on GPU {os.environ['CUDA_VISIBLE_DEVICES']}")
