"""What the two papers report, in %, and the settings that each of their rows stands for."""

from typing import Any, NamedTuple

DATASETS = ["bhsig-b", "cedar", "bhsig-h", "utsig", "chisig"]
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
LEAKING = {"cedar", "bhsig-b", "chisig"}  # even after the papers' preprocessing, by the shortcut check
NAMES = {"cedar": "CEDAR", "bhsig-b": "BHSig-B", "bhsig-h": "BHSig-H", "utsig": "UTSig", "chisig": "ChiSig"}


class Ablation(NamedTuple):
    name: str
    choices: dict[str, Any]
    eer: float


class Published(NamedTuple):
    name: str
    model: str
    choices: dict[str, Any]
    figures: dict[str, str]  # by dataset; ChiSig has those of the IDN paper's own Chinese set


_PLAIN = {"attention": "none", "guiding": "none"}
_BASELINE = _PLAIN | {"pairs": 2}

MODELS = [
    Published(
        "MSN", "msn", {}, {"cedar": "EER 1.12", "bhsig-b": "EER 8.11", "bhsig-h": "EER 10.17", "utsig": "EER 18.08"}
    ),
    Published(
        "IDN", "idn", {}, {"cedar": "EER 3.62", "bhsig-b": "ACC 95.32", "bhsig-h": "ACC 93.04", "chisig": "EER 10.83"}
    ),
]
BASELINES = [
    Published("MSN's baseline", "msn", _BASELINE, {"cedar": "EER 3.98", "bhsig-h": "EER 13.45", "utsig": "EER 25.81"}),
    Published(
        "Double Stream",
        "idn",
        {"variant": "double_stream"},
        {"cedar": "EER 4.86", "bhsig-b": "ACC 91.14", "bhsig-h": "ACC 90.62", "chisig": "EER 15.78"},
    ),
    Published(
        "Single Stream",
        "idn",
        {"variant": "single_stream"},
        {"cedar": "EER 10.0", "bhsig-b": "ACC 88.76", "bhsig-h": "ACC 87.44", "chisig": "EER 15.57"},
    ),
]

# MSN on BHSig-B. For Tables 5 and 7 the paper does not say what else is on; we turn the other part off.
COMBINATIONS = "Table 8, combinations"
ABLATIONS = {
    COMBINATIONS: [
        Ablation("baseline", _BASELINE, 12.75),
        Ablation("CP+MA", {"guiding": "none"}, 8.43),
        Ablation("CP+PRG", {"attention": "none"}, 8.96),
        Ablation("MA+PRG", {"pairs": 2}, 8.80),
        Ablation("CP+MA+PRG", {}, 8.11),
    ],
    "Table 4, contrastive pairs": [
        Ablation("2 pairs", _BASELINE, 12.75),
        Ablation("3 pairs", _PLAIN | {"pairs": 3}, 12.62),
        Ablation("4 pairs", _PLAIN, 11.77),
    ],
    "Table 5, attention": [
        Ablation("none", _PLAIN, 11.71),
        Ablation("IDN's", _PLAIN | {"attention": "idn"}, 11.06),
        Ablation("mutual", {"guiding": "none"}, 10.52),
    ],
    "Table 6, direction": [
        Ablation("inverse to original", {"direction": "inverse_to_original"}, 9.11),
        Ablation("original to inverse", {}, 8.11),
    ],
    "Table 7, guiding": [
        Ablation("original branches", {"attention": "none"}, 10.11),
        Ablation("inverse branches", {"attention": "none", "guiding": "inverse"}, 10.18),
        Ablation("both", {"attention": "none", "guiding": "both"}, 10.61),
    ],
}

# IDN's Table 5: accuracy, trained on the key and tested on each in the keys' order.
LANGUAGES = {
    "chisig": (90.17, 50.0, 57.96, 64.53),
    "cedar": (50.03, 95.98, 50.36, 50.01),
    "bhsig-h": (50.0, 50.0, 93.04, 74.12),
    "bhsig-b": (50.0, 50.0, 74.30, 95.32),
}
