"""The Markdown table that the benchmark prints."""

from __future__ import annotations

from .cases import Measures
from .titles import titles

HEADER = """\
| Engine | Job | dimsnap, s | MB | dbt, s | MB | Times faster | Compared with | s | dimsnap takes |
|---|---|--:|--:|--:|--:|--:|---|--:|--:|"""


def table_row(name: str, measures: Measures) -> str:
    ours, dbt = measures.pop("dimsnap"), measures.pop("dbt", None)
    cells = [*titles(name), f"{ours.seconds:.2f}", f"{ours.peak_megabytes:.0f}"]
    if dbt:
        cells += [f"{dbt.seconds:.1f}", f"{dbt.peak_megabytes:.0f}"]
        cells.append(f"{dbt.seconds / ours.seconds:.1f}")
    cells += [""] * (7 - len(cells))
    for label, other in measures.items():
        cells += [label, f"{other.seconds:.2f}", f"{ours.seconds / other.seconds:.2f}x"]
    return f"| {' | '.join(cells + [''] * (10 - len(cells)))} |"
