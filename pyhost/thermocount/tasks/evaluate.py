"""The command that scores models."""

import json as json_text
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from invoke import Context, task

from thermocount.errors import UserError
from thermocount.progress import say
from thermocount.tasks import options

if TYPE_CHECKING:
    from thermocount.evaluation.tables import Table


@task(
    iterable=["model", "predictions"],
    auto_shortflags=False,
    help={
        "data": "a labelled set (YOLO, COCO, VOC or points), or MOTChallenge sequences",
        "split": "train, val or test; by default test, or else val",
        "model": "a .tflite, an .onnx or crowd; can be repeated; by default the shipped model",
        "predictions": "COCO results from any detector; can be repeated",
        "counts": "score only the counts; the default for point labels and for density models",
        "min_confidence": "for precision, recall and counts; by default each model's own",
        "arch": "score the plugin's own engine: host, armv7hf or aarch64",
        "inverted": "show the models black-hot pictures",
        "streetseek": "letterbox and shrink every picture to 160x120, and drop boxes under 20 square pixels",
        "fps": "for sequences: the rate to thin them to",
        "site": "for sequences: a site file with the lines to count on",
        "report": "also write this HTML page, with the worst pictures",
        "json": "print the scores as JSON",
    },
)
def evaluate(
    _: Context,
    model: list[str],
    predictions: list[str],
    data: str = "",
    split: str = "",
    counts: bool = False,
    min_confidence: str = "",
    arch: str = "",
    inverted: bool = False,
    streetseek: bool = False,
    fps: str = "",
    site: str = "",
    report: str = "",
    json: bool = False,
) -> None:
    """Score boxes or counts on labelled pictures, or tracks and line counts on labelled sequences."""
    from thermocount.data.formats import find_split, read_boxes
    from thermocount.data.mot import sequences_in
    from thermocount.data.points import points_in
    from thermocount.model.runtimes import open_runtime

    if not data:
        raise UserError("Give --data a folder of labelled pictures, or of MOTChallenge sequences.")
    page = options.html_file("--report", report)
    models: list[Path | None] = [*map(Path, model)] if model or predictions else [None]
    if sequences := sequences_in(Path(data)):
        if predictions or report or arch or inverted or streetseek or min_confidence or split or counts:
            raise UserError(f"{data} holds sequences, which take only --model, --fps, --site and --json.")
        _evaluate_sequences(sequences, models, options.rate(fps), Path(site) if site else None, json)
        return
    confidence = options.confidence(min_confidence)
    where = find_split(Path(data), *([split.lower()] if split else ["test", "val", "train"]))
    if counts or where.point_files() or not all(open_runtime(path).record.heads for path in models):
        from thermocount.evaluation.counts import count_in, count_page, count_table

        if predictions or streetseek:
            raise UserError("--predictions and --streetseek are for scoring boxes, and here only counts are scored.")
        labelled = points_in(where)
        results = [count_in(labelled, path, confidence, arch, inverted) for path in models]
        summaries = [result.summary(labelled) for result in results]
        tables = [count_table(summaries)]
        if page:
            options.write_page(page, count_page(labelled, results, tables[0], inverted))
        _show(labelled.name, len(labelled.samples), summaries, tables, json)
        return
    from thermocount.evaluation.comparison import model_entry, predictions_entry
    from thermocount.evaluation.report import report_page
    from thermocount.evaluation.tables import detection_tables

    with options.preparation(streetseek) as prepared:
        dataset = prepared(read_boxes(where))
        if not dataset.labelled_classes():
            say(f"Warning: no labels were found for {dataset.name}, so every picture counts as showing nobody.")
        entries = [model_entry(dataset, path, confidence, arch, inverted) for path in models]
        entries += [predictions_entry(dataset, Path(path), confidence) for path in predictions]
        summaries = [entry.summary(dataset) for entry in entries]
        tables = detection_tables(summaries)
        if page:
            options.write_page(page, report_page(dataset, entries, tables))
    _show(dataset.name, len(dataset.samples), summaries, tables, json)


def _show(name: str, pictures: int, summaries: list[dict[str, Any]], tables: list["Table"], json: bool) -> None:
    if json:
        print(json_text.dumps({"data": name, "models": summaries}))
        return
    print(f"{name}: {pictures} pictures\n")
    for table in tables:
        options.print_table(*table)


def _evaluate_sequences(
    folders: list[Path], models: list[Path | None], fps: float | None, site: Path | None, json: bool
) -> None:
    from thermocount.evaluation.tables import tracking_table
    from thermocount.evaluation.tracks import evaluate_sequence

    summaries = [
        {"model": str(model or "shipped"), **asdict(evaluate_sequence(folder, model, fps, site))}
        for model in models
        for folder in folders
    ]
    if json:
        print(json_text.dumps({"sequences": summaries}))
    else:
        options.print_table(*tracking_table(summaries))
