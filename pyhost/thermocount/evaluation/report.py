"""One self-contained HTML page: the scores, and the pictures that each detector gets most wrong."""

from collections.abc import Sequence
from html import escape

import cv2
import numpy as np

from thermocount.data.dataset import Boxes, Dataset, Sample
from thermocount.data.sources import read_picture
from thermocount.evaluation.comparison import Entry
from thermocount.evaluation.matching import Matching, match
from thermocount.evaluation.scores import scored_classes
from thermocount.evaluation.tables import Table
from thermocount.html_page import image, page, table

_WORST_PICTURES = 12
_WIDTH_PX = 640
# Blue, green, red.
_RIGHT, _FALSE, _MISSED, _IGNORED = (90, 255, 90), (70, 70, 255), (0, 215, 255), (255, 170, 90)
_LEGEND = "Green: found. Red: a false detection. Yellow: a missed label. Blue: not scored."


def report_page(dataset: Dataset, entries: Sequence[Entry], tables: Sequence[Table]) -> str:
    parts = [table(*each, decimals=3) for each in tables]
    for entry in entries:
        parts.append(f"<h2>Worst pictures: {escape(entry.name)}</h2><p>{_LEGEND}</p>")
        parts.append(f'<div class="pair">{"".join(_worst(dataset, entry)) or "None has a mistake."}</div>')
    return page(f"Detection on {dataset.name}", "".join(parts))


def figure(canvas: np.ndarray, caption: str) -> str:
    picture = image(cv2.imencode(".jpg", canvas)[1].tobytes(), "jpeg", caption)
    return f"<div>{picture}<small>{escape(caption)}</small></div>"


def _worst(dataset: Dataset, entry: Entry) -> list[str]:
    scored = [dataset.classes.index(name) for name in scored_classes(dataset)]
    matchings = [
        match(sample, rows[np.isin(rows[:, 5], scored)], entry.confidence)
        for sample, rows in zip(dataset.samples, entry.found, strict=True)
    ]
    false = np.array([np.sum(matching.labels < 0) for matching in matchings])
    missed = np.array([len(s.boxes) - np.sum(m.labels >= 0) for s, m in zip(dataset.samples, matchings, strict=True)])
    figures = []
    for index in np.argsort(-(false + missed), kind="stable")[: min(_WORST_PICTURES, np.count_nonzero(false + missed))]:
        sample = dataset.samples[index]
        caption = f"{sample.path.name}: {missed[index]} missed, {false[index]} false"
        figures.append(figure(_drawn(sample, matchings[index]), caption))
    return figures


def _drawn(sample: Sample, matching: Matching) -> np.ndarray:
    picture = read_picture(sample.path)
    zoom = _WIDTH_PX / picture.shape[1]
    canvas = cv2.cvtColor(cv2.resize(picture, None, fx=zoom, fy=zoom), cv2.COLOR_GRAY2BGR)
    right = matching.labels >= 0
    groups: list[tuple[Boxes, tuple[int, int, int]]] = [
        (sample.ignored, _IGNORED),
        (matching.rows[right, :4], _RIGHT),
        (np.delete(sample.boxes, matching.labels[right], axis=0), _MISSED),
        (matching.rows[~right, :4], _FALSE),
    ]
    for boxes, colour in groups:
        for box in (boxes * np.tile(canvas.shape[1::-1], 2)).round().astype(int).tolist():
            cv2.rectangle(canvas, box[:2], box[2:], colour, 2)
    return canvas
