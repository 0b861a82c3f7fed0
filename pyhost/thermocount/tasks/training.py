"""The commands that make a model: train, reproduce and export."""

import json as json_text
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from invoke import Context, task

from thermocount import extras
from thermocount.errors import UserError
from thermocount.paths import WEIGHTS
from thermocount.progress import say
from thermocount.tasks import options

if TYPE_CHECKING:
    from thermocount.density.job import Choices
    from thermocount.training.run import Outcome

_ARCHITECTURES = ("detector", "crowd", "vggt-count")
_USUAL_LOSS_WEIGHTS = "0.1,0.01"
_DATA_HELP = "a labelled set (YOLO, COCO, VOC or points), or a folder of sets; can be repeated"


@task(
    iterable=["data", "earlier"],
    auto_shortflags=False,
    help={
        "data": _DATA_HELP,
        "arch": "detector (the default), or a density model: crowd or vggt-count",
        "out": "the run's folder (default runs/train); a run that was cut short goes on from there",
        "weights": "the detector.pt or density.pt to fine-tune; by default the shipped one",
        "backbone": "start a density model from these ImageNet weights: a name on the hub, a folder or a file",
        "loss_weights": "for vggt-count, of transport and variation: default 0.1,0.01; its paper has 100,0.1",
        "scratch": "start from nothing, which takes hours, not minutes",
        "strategy": "all, bottom-up (layers start learning from the input on) or top-down (from the heads)",
        "earlier": "a set to mix in, so that it is not forgotten; can be repeated",
        "epochs": "default 30 for the detector, 50 if layer-wise; docs/density.md has the density models' lengths",
        "steps": "batches of 10 crops in an epoch: 40, or 1,000 with --scratch",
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
    arch: str = "detector",
    out: str = "runs/train",
    weights: str = "",
    backbone: str = "",
    loss_weights: str = "",
    scratch: bool = False,
    strategy: str = "all",
    epochs: str = "",
    steps: str = "",
    int8_steps: str = "",
    streetseek: bool = False,
    seed: str = "",
    json: bool = False,
) -> None:
    """Fine-tune or train a detector or a density model, and write it for --model."""
    if not data:
        raise UserError("Give --data a folder of labelled pictures. `collect` makes one from a site's video.")
    if sum(map(bool, (scratch, weights, backbone))) > 1:
        raise UserError("Give only one of --scratch, --weights and --backbone.")
    arch = arch.lower()
    if arch not in _ARCHITECTURES:
        raise UserError(f'--arch is one of {", ".join(_ARCHITECTURES)}, not "{arch}".')
    unused: dict[str, object] = {"--loss-weights": loss_weights and arch != "vggt-count"}
    if arch == "detector":
        unused["--backbone"] = backbone
    else:
        unused |= {"--earlier": earlier, "--strategy": strategy != "all"}
        unused |= {"--int8-steps": int8_steps, "--streetseek": streetseek}
    if option := next((option for option, given in unused.items() if given), None):
        raise UserError(f"{option} is not for --arch {arch}.")
    counts = options.whole("--epochs", epochs, 1, 100_000), options.whole("--steps", steps, 1, 1_000_000)
    rounding_steps, seed_number = options.whole("--int8-steps", int8_steps, 0, 1_000_000), options.seed(seed)
    balance = _loss_weights(loss_weights)
    extras.require("train")
    if arch != "detector":
        from thermocount.density.job import Choices

        choices = Choices(arch, Path(weights) if weights else None, backbone, scratch, *counts, balance, seed_number)
        _train_density([*map(Path, data)], choices, Path(out), json)
        return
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
        "epochs": "of 1,000 steps each; by default 60 on a GPU, and 120 smaller ones without",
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
    extras.require("train", "teacher")
    from thermocount.training import run
    from thermocount.training.shipped import shipped_job

    job = shipped_job(Path(data), Path(out), count, Path(weights) if weights else None)
    _show(run.train(job, Path(out)), json)


@task(
    positional=["weights"],
    iterable=["data"],
    auto_shortflags=False,
    help={
        "weights": "a detector.pt or density.pt from `train`",
        "data": "for a detector: pictures like the site's, which set the ranges inside the network; can be repeated",
        "out": "the .onnx to write; by default beside the weights",
    },
)
def export(_: Context, weights: str, data: list[str], out: str = "") -> None:
    """Write trained weights as float ONNX, for `quantize` or any ONNX runtime."""
    target = Path(out) if out else Path(weights).with_suffix(".onnx")
    if target.suffix.lower() != ".onnx":
        raise UserError(f"{target}: the name must end in .onnx.")
    extras.require("train")
    from thermocount.density.export import to_onnx
    from thermocount.density.weights import is_density_file, load_network
    from thermocount.training.export import export_float

    if is_density_file(Path(weights)):
        model = to_onnx(load_network(Path(weights)))
    elif data:
        model = export_float(Path(weights), [*map(Path, data)])
    else:
        raise UserError("Give --data a folder of pictures like the site's, to set the ranges inside the network.")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(model.SerializeToString())
    say(f"Wrote {target}")


def _train_density(data: list[Path], choices: "Choices", folder: Path, json: bool) -> None:
    from thermocount.density import run
    from thermocount.density.job import plan_job

    outcome = run.train(plan_job(data, choices), folder)
    if json:
        print(json_text.dumps(asdict(outcome)))
        return
    rows = [[name, outcome.before.get(name), error] for name, error in outcome.after.items()]
    options.print_table("MAE, in people a picture", ["Set", "Before", "After"], rows)
    print(f"Count with it: detect PICTURES --model {outcome.model}")


def _loss_weights(text: str) -> tuple[float, float]:
    weights = [options.number("--loss-weights", part, 0, 1e6) for part in (text or _USUAL_LOSS_WEIGHTS).split(",")]
    match weights:
        case [float(transport), float(variation)]:
            return transport, variation
    raise UserError(f'--loss-weights takes two numbers, as in {_USUAL_LOSS_WEIGHTS}, not "{text}".')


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
