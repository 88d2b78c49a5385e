"""The whole table of timings: `python -m benchmarks.run [PART ...]`."""

import importlib
import sys

PARTS = ("aligner", "detector", "window", "data", "photo", "long_scan", "training", "fine_tuning")


def main(parts: list[str]) -> None:
    print("| Work | Measured | Target | Measured ÷ target |\n|---|---|---|---|")
    for part in parts or PARTS:
        for row in importlib.import_module(f"benchmarks.{part}").measure():
            cells = [row.work, f"{float(f'{row.value:.3g}'):g} {row.unit}".strip(), "", ""]
            if row.target:
                ratio = row.value / row.target
                met = ratio >= 1 if row.higher_is_better else ratio <= 1
                bound = "≥" if row.higher_is_better else "≤"
                cells[2:] = f"{bound} {row.target:g}", f"{ratio:.2f}" + ", missed" * (not met)
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
