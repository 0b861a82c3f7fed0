"""Scores laid out as tables, for the terminal and the report alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple

Summary = dict[str, Any]


class Table(NamedTuple):
    title: str
    heads: list[str]
    rows: list[list[Any]]


def detection_tables(summaries: Sequence[Summary]) -> list[Table]:
    figures = ("labels", "precision", "recall", "f1", "ap50", "ap50_95")
    by_class = [
        [summary["model"], kind, *(scores[figure] for figure in figures)]
        for summary in summaries
        for kind, scores in summary["classes"].items()
    ]
    by_size = [
        [summary["model"], size, part["pictures"]]
        + [part["classes"].get("person", {}).get(figure) for figure in ("precision", "recall", "f1", "ap50")]
        + [part["count_error"], _percent(part["count_error_pct"])]
        for summary in summaries
        for size, part in {"all": summary, **summary["by_crowd_size"]}.items()
    ]
    overall = [
        [summary[figure] for figure in ("model", "map50", "map50_95", "confidence", "best_confidence")]
        + [f"{summary['empty_with_false_person']} of {summary['empty_pictures']}"]
        for summary in summaries
    ]
    quality = ["Precision", "Recall", "F1", "AP@0.5"]
    return [
        Table("Overall", ["Model", "mAP@0.5", "@0.5:0.95", "Confidence", "Best for counts", "Empty, not 0"], overall),
        Table("By class", ["Model", "Class", "Labels", *quality, "@0.5:0.95"], by_class),
        Table("People, by crowd size", ["Model", "People", "Pictures", *quality, "Count off by", "%"], by_size),
        *(_confusion_table(summary) for summary in summaries),
    ]


def tracking_table(summaries: Sequence[Summary]) -> Table:
    rows = [
        [summary["model"], summary["name"], f"{summary['fps']:g}", summary["hota"], summary["idf1"]]
        + [summary["crossings"][figure] for figure in ("actual", "counted", "recall", "precision")]
        for summary in summaries
    ]
    heads = ["Model", "Sequence", "fps", "HOTA", "IDF1", "Crossings", "Counted", "Recall", "Precision"]
    return Table("Tracks and line counts", heads, rows)


def _confusion_table(summary: Summary) -> Table:
    rows = [[label, *taken_for.values()] for label, taken_for in summary["confusion"].items()]
    return Table(f"Confusion: {summary['model']}", ["Label", *(f"Found {n}" for n in summary["confusion"])], rows)


def _percent(value: float | None) -> str | None:
    return None if value is None else f"{value:.1f}"
