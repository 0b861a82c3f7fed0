"""A density model's training run from start to finish, and the files that come of it."""

from dataclasses import dataclass
from pathlib import Path

from thermocount.density.export import to_onnx
from thermocount.density.job import Job
from thermocount.density.levelling import levelled
from thermocount.density.mobile import MobileCount
from thermocount.density.weights import load_network
from thermocount.progress import say
from thermocount.quantization.counts import quantize_on
from thermocount.training.loop import best_device, follow
from thermocount.training.run_folder import claim, show_progress


@dataclass(frozen=True)
class Outcome:
    """Mean absolute errors of the float model, by data set. `before` is empty unless the run fine-tuned."""

    model: str
    before: dict[str, float]
    after: dict[str, float]


def train(job: Job, folder: Path) -> Outcome:
    """Leaves density.pt, density.onnx and curves.png in `folder`, and for the light model density.tflite."""
    claim(folder, job.fingerprint)
    before = job.course.validate(job.network.to(best_device()).eval()) if job.fine_tunes else {}
    weights = folder / "density.pt"
    for history in follow(job.course, job.network, job.schedule, weights):
        show_progress(history, job.schedule.epochs, "MAE", folder)
    best = load_network(weights).to(best_device()).eval()
    tried = [best, levelled(best, job.training)] if isinstance(best, MobileCount) else [best]
    after, best = min(((job.course.validate(each), each) for each in tried), key=lambda pair: sum(pair[0].values()))
    best.save(weights)
    model, exported = weights.with_suffix(".onnx"), to_onnx(best)
    model.write_bytes(exported.SerializeToString())
    if isinstance(best, MobileCount):
        int8 = quantize_on(exported, best.record, job.training, job.validation)
        if int8.fault:
            say(f"{int8.fault} Use the float model.")
            weights.with_suffix(".tflite").unlink(missing_ok=True)
        else:
            model = weights.with_suffix(".tflite")
            model.write_bytes(int8.content)
    return Outcome(str(model), before, after)
