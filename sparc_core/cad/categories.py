"""The nine classes of the ScanNet25k benchmark."""

SYNSETS = {
    "bathtub": "02808440",
    "bed": "02818832",
    "bin": "02747177",
    "bookshelf": "02871439",
    "cabinet": "02933112",
    "chair": "03001627",
    "display": "03211117",
    "sofa": "04256520",
    "table": "04379243",
}
CATEGORIES = tuple(SYNSETS)

# Width, height and depth in metres: where a refinement starts.
TYPICAL_SIZES = {
    "bathtub": (1.55, 0.52, 0.76),
    "bed": (1.45, 0.9, 2.05),
    "bin": (0.36, 0.48, 0.32),
    "bookshelf": (0.95, 1.6, 0.34),
    "cabinet": (0.9, 0.9, 0.52),
    "chair": (0.56, 0.86, 0.58),
    "display": (0.6, 0.46, 0.18),
    "sofa": (1.85, 0.83, 0.92),
    "table": (1.25, 0.72, 0.74),
}

_SPELLINGS = {
    **{name: name for name in CATEGORIES},
    **{synset.lstrip("0"): name for name, synset in SYNSETS.items()},
    "bookcase": "bookshelf",
    "couch": "sofa",
    "monitor": "display",
    "trashbin": "bin",
    "tv": "display",
}


def find_category(text: str) -> str | None:
    """The class that a name or a synset (with or without its zero) stands for, if it is ours."""
    return _SPELLINGS.get(text.strip().lower().lstrip("0"))
