"""Common GPUs, and finding one in a name that a site chose, such as `nvidia_a100_80gb_pcie` or `Tesla V100-SXM2`."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from sites.profiles.model import MIG_SLICE

# For each compute capability, the cards and the GB in which they are sold. AMD's have none.
_CARDS: dict[str | None, dict[str, tuple[int, ...]]] = {
    "3.5": {"k20": (5,), "k20x": (6,), "k40": (12,)},
    "3.7": {"k80": (12,)},  # each of a board's two GPUs
    "5.2": {"m40": (12, 24), "m60": (8,), "gtx980": (4,), "gtx980ti": (6,)},
    "6.0": {"p100": (12, 16)},
    "6.1": {"p4": (8,), "p40": (24,), "p4000": (8,), "p5000": (16,), "p6000": (24,), "titanxp": (12,)}
    | {"gtx1050ti": (4,), "gtx1060": (3, 6), "gtx1070": (8,), "gtx1080": (8,), "gtx1080ti": (11,)},
    "7.0": {"v100": (16, 32), "v100s": (32,), "gv100": (32,), "titanv": (12,)},
    "7.5": {"t4": (16,), "rtx4000": (8,), "rtx5000": (16,), "rtx6000": (24,), "rtx8000": (48,), "titanrtx": (24,)}
    | {"rtx2060": (6, 12), "rtx2070": (8,), "rtx2080": (8,), "rtx2080ti": (11,)},
    "8.0": {"a30": (24,), "a100": (40, 80)},
    "8.6": {"a10": (24,), "a16": (16,), "a40": (48,), "a4000": (16,), "a4500": (20,), "a5000": (24,), "a6000": (48,)}
    | {"rtx3060": (8, 12), "rtx3070": (8,), "rtx3080": (10, 12), "rtx3080ti": (12,), "rtx3090": (24,)},
    "8.9": {"l4": (24,), "l40": (48,), "l40s": (48,), "rtx4000ada": (20,), "rtx5000ada": (32,), "rtx6000ada": (48,)}
    | {"rtx4070": (12,), "rtx4080": (16,), "rtx4090": (24,)},
    "9.0": {"h100": (80, 94), "h100nvl": (94,), "h200": (141,), "gh200": (96, 144)},
    "10.0": {"b200": (180,)},
    "12.0": {"rtx5080": (16,), "rtx5090": (32,), "rtxpro6000": (96,)},
    None: {"mi50": (16, 32), "mi100": (32,), "mi210": (64,), "mi250": (64,), "mi300a": (128,), "mi300x": (192,)},
}
_BRANDS = re.compile("nvidia|geforce|tesla|quadro|instinct|gpu|[gr]tx(?=a[0-9])")
_STATED_GB = re.compile(r"(?<!\d)([1-9]\d{0,2}) ?gb|(?<![a-z\d])([1-9]\d{0,2})g(?![a-z.])")
_MOST_GB = 300  # of a card that is not in the table
UNKNOWN_MIB = 1024  # so that no job is promised more than the card has


@dataclass(frozen=True)
class Model:
    name: str  # empty if the card is not in the table
    memory: int
    compute_capability: str | None = None
    vendor: str = "nvidia"
    doubt: str = ""  # about the memory


def card_in(text: str) -> str:
    """Return the table's name of the card that the text names, or nothing."""
    plain = _BRANDS.sub(" ", text.lower())
    found = [name for cards in _CARDS.values() for name in cards if re.search(_pattern(name), plain)]
    return max(found, key=len, default="")


def identify(text: str, *, hints: Sequence[str] = (), reported_mib: int | None = None) -> Model:
    """Identify a GPU model.

    `hints` are further names that may tell the memory. A card reports a little less than its nominal memory.
    """
    name = card_in(text)
    capability, sizes = next(((key, cards[name]) for key, cards in _CARDS.items() if name in cards), (None, ()))
    is_amd = name.startswith("mi") if name else re.search("amd|radeon", text.lower())  # in `amd_a100`, the CPU is
    if part := MIG_SLICE.search(text):  # it is not the card that it is a part of
        return Model("", int(part[1]) * 1024, capability)
    # More than the card is sold with is the main memory, as in `GH200 480GB`.
    figures = (int(found[1] or found[2]) for found in _STATED_GB.finditer(text.lower()))
    stated = next((gb for gb in figures if gb <= max(sizes, default=_MOST_GB)), None)
    hinted = [gb for gb in sizes if re.search(rf"(?<!\d){gb}g|{name}[-_]{gb}\b", " ".join([text, *hints]).lower())]
    doubt = ""
    if stated:
        gb = stated
    elif reported_mib and (large_enough := [gb for gb in sizes if gb * 1024 >= reported_mib]):
        gb = large_enough[0]
    elif reported_mib:
        gb = math.ceil(reported_mib / 1024)
        doubt = f"Rounded up from the {reported_mib} MiB that the hosts report."
    elif sizes:
        gb = (hinted or sizes)[0]
        if not hinted and len(sizes) > 1:
            doubt = f"The {name} comes with {' or '.join(f'{each}G' for each in sizes)}."
    else:
        gb = UNKNOWN_MIB // 1024
        doubt = "The card is unknown, so this is a placeholder. `nvidia-smi` in a job shows it."
    return Model(name, gb * 1024, capability, "amd" if is_amd else "nvidia", doubt)


def _pattern(name: str) -> str:
    """Build the regex for a card's name.

    Any punctuation may part its words, and a GeForce may lack its letters: `2080ti`.
    """
    parts = re.findall(r"titan|rtx|[a-z]+|\d+", re.sub(r"^[gr]tx(?=\d0[5-9]0)", "", name))
    before = r"(?<![a-z])" if parts[0].isalpha() else r"(?:(?<![a-z\d])|(?<=[gr]tx))"
    return before + "[-_ ]*".join(parts) + (r"(?![a-z])" if parts[-1].isalpha() else r"(?!\d)")
