"""What every training run keeps in its folder, besides the weights."""

from pathlib import Path

from matplotlib.figure import Figure

from thermocount.errors import UserError
from thermocount.progress import say
from thermocount.training.loop import Epoch

TUTORS_FOLDER = "tutor"


def claim(folder: Path, fingerprint: str) -> None:
    """Going on from another run's checkpoint would give that run's model under this one's name."""
    mark = folder / "fingerprint"
    holds_weights = any(folder.glob("*.pt")) or any(folder.glob(f"{TUTORS_FOLDER}/*.pt"))
    if holds_weights and not (mark.exists() and mark.read_text() == fingerprint):
        raise UserError(f"{folder}: holds another run, on other labels or settings. Give this one its own --out.")
    folder.mkdir(parents=True, exist_ok=True)
    mark.write_text(fingerprint)


def show_progress(history: list[Epoch], epochs: int, score_name: str, folder: Path) -> None:
    """A line for the last epoch, and `curves.png` for all."""
    scores = ", ".join(f"{name} {score:.3f}" for name, score in history[-1].scores.items())
    say(f"Epoch {len(history)} of {epochs}: loss {history[-1].loss:.3f}; {score_name} {scores}")
    figure = Figure(figsize=(10, 4), layout="constrained")
    loss, validation = figure.subplots(1, 2)
    numbers = [epoch.number for epoch in history]
    loss.plot(numbers, [epoch.loss for epoch in history], marker=".")
    loss.set(xlabel="epoch", ylabel="training loss")
    for name in history[-1].scores:
        validation.plot(
            numbers, [epoch.scores.get(name) for epoch in history], marker=".", label=name.replace("$", r"\$")
        )
    validation.set(xlabel="epoch", ylabel=score_name, ylim=(0, None))
    validation.legend()
    figure.savefig(folder / "curves.png")
