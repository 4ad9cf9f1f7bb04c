"""What the two papers report, in %, and the settings that each of their rows stands for."""

from typing import Any, NamedTuple

SIZE, CEDAR_FOLDS = "155x220", 5
JOINT = "bhsig-b+bhsig-h+utsig"
# The task, what inknet is trained on, and what it is tested on.
INKNET_TASKS = [
    ("joint", JOINT, ["bhsig-b", "bhsig-h", "utsig"]),
    ("joint, then fine-tuned", f"{JOINT} then cedar", ["cedar"]),
    ("BHSig-B alone", "bhsig-b", ["bhsig-b"]),
    ("BHSig-H alone", "bhsig-h", ["bhsig-h"]),
    ("UTSig alone", "utsig", ["utsig"]),
    ("left out, from BHSig-H", "bhsig-h", ["bhsig-b"]),
    ("left out, from BHSig-B", "bhsig-b", ["bhsig-h"]),
    ("left out, from the joint model", JOINT, ["cedar"]),
    ("BHSig-B and -H, genuine only", "bhsig-b+bhsig-h", ["bhsig-b", "bhsig-h"]),
]
# The best published EERs of systems that also have validation writers.
RECORDS = {"cedar": 8.55, "bhsig-b": 2.23, "bhsig-h": 3.65, "utsig": 27.39}
GREY = {"cedar", "utsig"}  # BHSig's scans are black and white
NAMES = {"cedar": "CEDAR", "bhsig-b": "BHSig-B", "bhsig-h": "BHSig-H", "utsig": "UTSig", "chisig": "ChiSig"}


class Ablation(NamedTuple):
    name: str
    choices: dict[str, Any]
    error: float
    model: str = "msn"


# The mean of FAR and FRR, which MSN's paper calls the EER. For IDN on BHSig it is 100 less the accuracy.
PUBLISHED = {
    "msn": {"cedar": 1.12, "bhsig-b": 8.11, "bhsig-h": 10.17, "utsig": 18.08},
    "idn": {"cedar": 3.62, "bhsig-b": 4.68, "bhsig-h": 6.96},
}

_PLAIN = {"attention": "none", "guiding": "none"}
_BASELINE = _PLAIN | {"pairs": 2}

# On BHSig-B, the paper's best row first. For Tables 5 and 7 it does not say what else is on: we turn the rest off.
ABLATIONS = {
    "MSN 4, pairs": [
        Ablation("4 pairs", _PLAIN, 11.77),
        Ablation("3 pairs", _PLAIN | {"pairs": 3}, 12.62),
        Ablation("2 pairs", _BASELINE, 12.75),
    ],
    "MSN 5, attention": [
        Ablation("mutual", {"guiding": "none"}, 10.52),
        Ablation("IDN's", _PLAIN | {"attention": "idn"}, 11.06),
        Ablation("none", _PLAIN, 11.71),
    ],
    "MSN 6, direction": [
        Ablation("original to inverse", {}, 8.11),
        Ablation("inverse to original", {"direction": "inverse_to_original"}, 9.11),
    ],
    "MSN 7, guiding": [
        Ablation("original branches", {"attention": "none"}, 10.11),
        Ablation("inverse branches", {"attention": "none", "guiding": "inverse"}, 10.18),
        Ablation("both", {"attention": "none", "guiding": "both"}, 10.61),
    ],
    "MSN 8, parts": [
        Ablation("CP+MA+PRG", {}, 8.11),
        Ablation("CP+MA", {"guiding": "none"}, 8.43),
        Ablation("MA+PRG", {"pairs": 2}, 8.80),
        Ablation("CP+PRG", {"attention": "none"}, 8.96),
        Ablation("baseline", _BASELINE, 12.75),
    ],
    "IDN, baselines": [
        Ablation("IDN", {}, 4.68, "idn"),
        Ablation("Double Stream", {"variant": "double_stream"}, 8.86, "idn"),
        Ablation("Single Stream", {"variant": "single_stream"}, 11.24, "idn"),
    ],
}

# IDN's Table 5: accuracy, trained on the key and tested on each in the keys' order.
LANGUAGES = {
    "chisig": (90.17, 50.0, 57.96, 64.53),
    "cedar": (50.03, 95.98, 50.36, 50.01),
    "bhsig-h": (50.0, 50.0, 93.04, 74.12),
    "bhsig-b": (50.0, 50.0, 74.30, 95.32),
}
