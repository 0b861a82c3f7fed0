"""Results as Markdown, ready for the docs."""

from collections.abc import Iterable, Sequence


def print_table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for cells in (heads, ["---"] * len(heads), *rows):
        print("|", " | ".join(map(str, cells)), "|")
    print(flush=True)
