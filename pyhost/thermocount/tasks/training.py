"""The commands that make a model: train, reproduce and export."""

import json as json_text
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from invoke import Context, task

from thermocount.errors import UserError
from thermocount.paths import WEIGHTS
from thermocount.progress import say
from thermocount.tasks import options

if TYPE_CHECKING:
    from thermocount.training.run import Outcome

_DATA_HELP = "a labelled set (YOLO, COCO or VOC), or a folder of sets; can be repeated"


@task(
    iterable=["data", "earlier"],
    auto_shortflags=False,
    help={
        "data": _DATA_HELP,
        "out": "the run's folder (default runs/train); a run that was cut short goes on from there",
        "weights": "the detector.pt to fine-tune; by default the shipped one",
        "scratch": "start from nothing, which takes hours, not minutes",
        "strategy": "all, bottom-up (layers start learning from the input on) or top-down (from the heads)",
        "earlier": "a set to mix in, so that it is not forgotten; can be repeated",
        "epochs": "default 30",
        "steps": "batches of 16 crops in an epoch: 40, or 1,000 with --scratch",
        "int8_steps": "quantization-aware steps at the end: 100, or 400 with --scratch",
        "streetseek": "letterbox and shrink every picture to 160x120, and drop boxes under 20 square pixels",
        "seed": "another seed gives another run",
        "json": "print the result as JSON",
    },
)
def train(
    _: Context,
    data: list[str],
    earlier: list[str],
    out: str = "runs/train",
    weights: str = "",
    scratch: bool = False,
    strategy: str = "all",
    epochs: str = "",
    steps: str = "",
    int8_steps: str = "",
    streetseek: bool = False,
    seed: str = "",
    json: bool = False,
) -> None:
    """Fine-tune the detector, or train one, and write a .tflite for `package --model`."""
    if not data:
        raise UserError("Give --data a folder of labelled pictures. `collect` makes one from a site's video.")
    if scratch and weights:
        raise UserError("Give --scratch or --weights, not both.")
    counts = options.whole("--epochs", epochs, 1, 100_000), options.whole("--steps", steps, 1, 1_000_000)
    rounding_steps, seed_number = options.whole("--int8-steps", int8_steps, 0, 1_000_000), options.seed(seed)
    _require_torch()
    from thermocount.training import run
    from thermocount.training.job import plan_job

    start = None if scratch else Path(weights or WEIGHTS / "detector.pt")
    with options.preparation(streetseek) as prepared:
        job = plan_job([*map(Path, data)], [*map(Path, earlier)], start, strategy.lower(), *counts, prepared)
        job = replace(
            job, seed=seed_number, rounding_steps=job.rounding_steps if rounding_steps is None else rounding_steps
        )
        _show(run.train(job, Path(out)), json)


@task(
    auto_shortflags=False,
    help={
        "data": "the folder that holds thermal/, visible/, crowd/ and video/",
        "out": "the run's folder (default runs/shipped); a run that was cut short goes on from there",
        "epochs": "of 1,000 steps each; by default as many as the shipped model had",
        "weights": "a detector.pt to train further; by default it starts from nothing",
        "json": "print the result as JSON",
    },
)
def reproduce(
    _: Context, data: str = "", out: str = "runs/shipped", epochs: str = "", weights: str = "", json: bool = False
) -> None:
    """Train the shipped model by its own recipe."""
    if not data:
        raise UserError("Give --data the folder of data sets that the model card lists.")
    count = options.whole("--epochs", epochs, 1, 100_000)
    _require_torch()
    from thermocount.training import run
    from thermocount.training.shipped import shipped_job

    job = shipped_job(Path(data), Path(out), count, Path(weights) if weights else None)
    _show(run.train(job, Path(out)), json)


@task(
    positional=["weights"],
    iterable=["data"],
    auto_shortflags=False,
    help={
        "weights": "a detector.pt from `train`",
        "data": "pictures like the site's, which set the ranges inside the network; can be repeated",
        "out": "the .onnx to write; by default beside the weights",
    },
)
def export(_: Context, weights: str, data: list[str], out: str = "") -> None:
    """Write trained weights as float ONNX, for `quantize` or any ONNX runtime."""
    target = Path(out) if out else Path(weights).with_suffix(".onnx")
    if target.suffix.lower() != ".onnx":
        raise UserError(f"{target}: the name must end in .onnx.")
    if not data:
        raise UserError("Give --data a folder of pictures like the site's, to set the ranges inside the network.")
    _require_torch()
    from thermocount.training.export import export_float

    model = export_float(Path(weights), [*map(Path, data)])
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(model.SerializeToString())
    say(f"Wrote {target}")


def _require_torch() -> None:
    from importlib.util import find_spec

    if not find_spec("torch"):
        raise UserError('Training needs PyTorch. Install ThermoCount with its extra: pip install ".[train]".')


def _show(outcome: "Outcome", json: bool) -> None:
    if json:
        print(json_text.dumps(asdict(outcome)))
        return
    rows = [
        [name, before, outcome.float_ap[name], ap, None if before is None else f"{ap - before:+.3f}"]
        for name, ap in outcome.int8_ap.items()
        for before in [outcome.before.get(name)]
    ]
    options.print_table("AP@0.5", ["Set", "Before", "Float", "int8", "Change"], rows)
    print(f"{outcome.model} reports {', '.join(outcome.reported)} from confidence {outcome.confidence}.")
