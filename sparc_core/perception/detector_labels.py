"""Detectors' words for our classes."""

from collections.abc import Iterable

from sparc_core.cad.categories import CATEGORIES, find_category

# What an open-vocabulary detector is asked for.
PROMPTS = (
    *("bathtub", "bed", "trash can", "bookshelf", "cabinet", "dresser", "nightstand"),
    *("chair", "monitor", "television", "sofa", "table", "desk"),
)

# From COCO, Pascal VOC, Objects365, LVIS and Open Images; letters only.
_LABELS = {
    "bin": "trash trashcan trashbincan wastecontainer",
    "bookshelf": "shelf",
    "cabinet": "cabinetshelf cabinetry cupboard dresser nightstand wardrobe chestofdrawers",
    "chair": "armchair stool",
    "display": "television televisionset tvmonitor monitortv computermonitor",
    "sofa": "loveseat studiocouch",
    "table": "desk diningtable dinningtable coffeetable sidetable kitchentable",
}
_CATEGORY_OF = {label: name for name, labels in _LABELS.items() for label in labels.split()}


def category_of(label: str) -> str | None:
    letters = "".join(filter(str.isalpha, label.lower()))
    return find_category(letters) or _CATEGORY_OF.get(letters)


def missing_from(labels: Iterable[str]) -> tuple[str, ...]:
    """Our classes that a detector with these labels cannot find."""
    known = set(map(category_of, labels))
    return tuple(name for name in CATEGORIES if name not in known)


DEFAULT_MISSING = missing_from(["bed", "chair", "couch", "dining table", "tv"])
