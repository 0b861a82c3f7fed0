"""How well any model's counts agree with a set's points."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

import cv2
import numpy as np

from thermocount import _core
from thermocount.analysis.drawing import draw_density
from thermocount.analysis.frame_messages import frame_answers
from thermocount.data.points import PointSample, PointSet
from thermocount.data.sources import read_picture
from thermocount.detector import Detector
from thermocount.evaluation.detections import shots_of
from thermocount.evaluation.report import figure
from thermocount.evaluation.tables import Summary, Table
from thermocount.html_page import page, table

_CROWD_SIZES = {
    "0-50": (0, 50),
    "51-100": (51, 100),
    "101-200": (101, 200),
    "201-500": (201, 500),
    "501+": (501, np.inf),
}
_WORST_PICTURES, _OTHER_PICTURES = 6, 6
_WIDTH_PX = 640
_LABEL = (90, 255, 90)
_LEGEND = "Left: the labels. Right: the model's density map, from blue to red where it is densest."


@dataclass(frozen=True)
class Counts:
    model: Path | None
    counted: np.ndarray
    """For each picture, the `count` that `detect` prints."""

    def summary(self, labelled: PointSet) -> Summary:
        people = labelled.people
        parts = {size: (people >= fewest) & (people <= most) for size, (fewest, most) in _CROWD_SIZES.items()}
        by_size = {size: count_scores(self.counted[part], people[part]) for size, part in parts.items() if part.any()}
        return {"model": str(self.model or "shipped"), **count_scores(self.counted, people), "by_crowd_size": by_size}


def count_scores(counted: np.ndarray, actual: np.ndarray) -> dict[str, float]:
    """In people a picture. A bias above 0 is an overcount."""
    errors = counted - actual
    return {
        "pictures": len(actual),
        "people": float(actual.mean()),
        "mae": float(np.abs(errors).mean()),
        "rmse": float(np.sqrt(np.square(errors).mean())),
        "bias": float(errors.mean()),
    }


def count_in(labelled: PointSet, model: Path | None, confidence: float | None, arch: str, inverted: bool) -> Counts:
    """With `arch`, the plugin's own engine runs the model."""
    site = _core.Site()
    site.confidence = confidence
    shots = shots_of([sample.path for sample in labelled.samples], f"Counting in {labelled.name}", inverted)
    answers = frame_answers(shots, False, model, site, arch)
    return Counts(model, np.array([json.loads(answer.message)["count"] or 0 for answer in answers]))


def count_table(summaries: Sequence[Summary]) -> Table:
    rows = [
        [summary["model"], size, part["pictures"], *(f"{part[key]:.1f}" for key in ("people", "mae", "rmse", "bias"))]
        for summary in summaries
        for size, part in {"all": summary, **summary["by_crowd_size"]}.items()
    ]
    return Table("Counts, by crowd size", ["Model", "People", "Pictures", "Mean", "MAE", "RMSE", "Bias"], rows)


def count_page(labelled: PointSet, results: Sequence[Counts], scores: Table, inverted: bool) -> str:
    parts = [table(*scores)]
    for counts in results:
        model = Detector(counts.model)
        order = np.argsort(-np.abs(counts.counted - labelled.people), kind="stable")
        rest = order[_WORST_PICTURES:]
        others = rest[len(rest) // (2 * _OTHER_PICTURES) :: max(1, len(rest) // _OTHER_PICTURES)][:_OTHER_PICTURES]
        for title, chosen in (("Worst pictures", order[:_WORST_PICTURES]), ("Others, from worse to better", others)):
            if len(chosen):
                parts.append(f"<h2>{title}: {escape(str(counts.model or 'shipped'))}</h2><p>{_LEGEND}</p>")
            parts += [_pair(labelled.samples[index], counts.counted[index], model, inverted) for index in chosen]
    return page(f"Counts on {labelled.name}", "".join(parts))


def _pair(sample: PointSample, counted: int, model: Detector, inverted: bool) -> str:
    picture = 255 - read_picture(sample.path) if inverted else read_picture(sample.path)
    size = (_WIDTH_PX, max(1, round(_WIDTH_PX * picture.shape[0] / picture.shape[1])))
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA).astype(np.uint8)
    dotted = cv2.cvtColor(small, cv2.COLOR_GRAY2BGR)
    for point in (sample.fractions(picture.shape) * size).astype(int).tolist():
        cv2.circle(dotted, point, 2, _LABEL, cv2.FILLED)
    mapped = draw_density(small, model.density(picture)) if model.record.has_density else small
    halves = ((dotted, f"{sample.path.name}: {len(sample.points)} people"), (mapped, f"{counted} counted"))
    return f'<div class="pair">{"".join(figure(canvas, caption) for canvas, caption in halves)}</div>'
