"""The command that makes an int8 model."""

import json as json_text
from dataclasses import asdict
from pathlib import Path

from invoke import Context, task

from thermocount.errors import UserError
from thermocount.progress import say


@task(
    positional=["model"],
    auto_shortflags=False,
    help={
        "model": "an .onnx file from `export`, from YOLOv5 or from Ultralytics",
        "data": "a folder of pictures like the site's, with labels or without",
        "out": "the .tflite to write; by default beside the model",
        "classes": "the model's own name or number for a class, as in person=pedone,bike=3",
        "per_tensor": "one scale for each layer's weights, for the ARTPEC-8's accelerator",
        "force": "write the model even if it fails the accuracy gate",
        "json": "print the report as JSON",
    },
)
def quantize(
    _: Context,
    model: str,
    data: str = "",
    out: str = "",
    classes: str = "",
    per_tensor: bool = False,
    force: bool = False,
    json: bool = False,
) -> None:
    """Turn an ONNX detector or density model into int8, and check that it does as well."""
    if not data:
        raise UserError("Give --data a folder of pictures like the site's, to calibrate and check the model on.")
    if Path(model).suffix.lower() == ".tflite":
        raise UserError(f"{model} is a .tflite already. Give the float model, as an .onnx file.")

    from thermocount.density.pictures import divide
    from thermocount.quantization import boxes as for_boxes
    from thermocount.quantization import counts as for_density

    density = for_density.density_only(Path(model))
    suffix = for_density.int8_suffix(density[0]) if density else ".tflite"
    target = Path(out) if out else Path(model).with_suffix(suffix)
    if not target.name.lower().endswith(suffix):
        raise UserError(f"{target}: the name of this int8 model must end in {suffix}.")
    outcome: for_boxes.Outcome | for_density.Outcome
    if density:
        if classes:
            raise UserError(f"{model} is a density model, which has no classes. Leave out --classes.")
        outcome = for_density.quantize_on(*density, *divide([Path(data)]), per_tensor)
        if outcome.fault and not force:
            raise UserError(f"{outcome.fault} No model was written. Give varied pictures of crowds, or use --force.")
        result = f"Its counts differ from the float model's by {outcome.difference:.1%}"
    else:
        outcome = for_boxes.quantize(Path(model), Path(data), for_boxes.Options(_renamed(classes), per_tensor, force))
        scores = f"{outcome.int8_ap:.3f} in int8 and {outcome.float_ap:.3f} in float"
        result = f"AP@0.5 is {scores}, by {outcome.compared_by}"
    target.parent.mkdir(parents=True, exist_ok=True)
    # A full disk must not cost the model that is there now.
    draft = target.with_suffix(".part")
    draft.write_bytes(outcome.content)
    draft.replace(target)
    if outcome.fault:
        say(f"Written only because of --force. {outcome.fault}")
    if json:
        print(json_text.dumps({"model": str(target)} | {k: v for k, v in asdict(outcome).items() if k != "content"}))
    else:
        print(f"{target}: {outcome.method}. {result} on {outcome.pictures} pictures.")


def _renamed(text: str) -> dict[str, str]:
    from thermocount.data.dataset import DEFAULT_CLASSES, class_name

    pairs = [part.partition("=") for part in text.split(",") if part.strip()]
    if any(class_name(ours) not in DEFAULT_CLASSES or not theirs.strip() for ours, _, theirs in pairs):
        raise UserError(f'--classes takes person=NAME, bike=NAME or stroller=NAME, with commas between, not "{text}".')
    return {class_name(ours): theirs.strip() for ours, _, theirs in pairs}
