"""The tutor: a detector far too large for a camera, which learns first and then shows the small one its answers."""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from thermocount.training import teacher
from thermocount.training.architecture import DENSITY, DENSITY_STRIDE, HEAD_STRIDES, STRIDE
from thermocount.training.crops import Batches
from thermocount.training.loop import Course, Schedule, follow
from thermocount.training.loss import detection_loss
from thermocount.training.network import FIRST_BIASES, doubled, network_input, save_atomically
from thermocount.training.run_folder import show_progress

_WIDTHS = {4: 96, 8: 128, 16: 192, STRIDE: 256}
_FIRST_FILTERS = "embedder.embedder.convolution.weight"
# The backbone knows people from photographs, and must not forget them while the rest learns.
_BACKBONE_PACE = 0.15


class Tutor(nn.Module):
    """ResNet-50 under a feature pyramid, with the detector's own outputs."""

    def __init__(self, classes: Sequence[str]) -> None:
        from transformers import ResNetBackbone, ResNetConfig

        super().__init__()
        config = ResNetConfig.from_dict({"num_channels": 1, "out_indices": [1, 2, 3, 4]})
        self.backbone = ResNetBackbone(config)
        widths = list(_WIDTHS.values())
        self.sideways = nn.ModuleList(map(_normalised, self.backbone.channels, widths))
        self.downwards = nn.ModuleList(map(_normalised, widths[1:], widths))
        self.mixing = nn.ModuleList(
            nn.Sequential(nn.ReLU(), _normalised(width, width, 3), nn.ReLU(), _normalised(width, width, 3), nn.ReLU())
            for width in widths
        )
        self.scores = nn.ModuleList(
            _head(_WIDTHS[each], FIRST_BIASES["scores"] * len(classes)) for each in HEAD_STRIDES
        )
        self.boxes = nn.ModuleList(_head(_WIDTHS[each], FIRST_BIASES["boxes"]) for each in HEAD_STRIDES)
        self.density = _head(_WIDTHS[DENSITY_STRIDE], FIRST_BIASES[DENSITY])
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, pictures: Tensor) -> list[Tensor]:
        features = self.backbone(network_input(pictures)).feature_maps
        levels: list[Tensor] = []
        for index in reversed(range(len(features))):
            values = self.sideways[index](features[index])
            if levels:
                values = values + doubled(self.downwards[index](levels[0]))
            levels.insert(0, self.mixing[index](values))
        outputs = [heads[n](levels[n]) for n in range(len(HEAD_STRIDES)) for heads in (self.scores, self.boxes)]
        return [each.float() for each in (*outputs, self.density(levels[HEAD_STRIDES.index(DENSITY_STRIDE)]))]

    def start_from_teacher(self) -> None:
        state = teacher.load_detr().model.backbone.model.state_dict()
        self.backbone.load_state_dict(state | {_FIRST_FILTERS: state[_FIRST_FILTERS].sum(1, keepdim=True)})

    def save(self, path: Path) -> None:
        save_atomically(self.state_dict(), path)


def trained_tutor(
    classes: Sequence[str],
    batches: Batches,
    schedule: Schedule,
    validate: Callable[[Tutor], dict[str, float]],
    folder: Path,
) -> Tutor:
    """Goes on from what `folder` holds, so a finished tutor is only read."""
    tutor, weights = Tutor(classes), folder / "tutor.pt"
    tutor.start_from_teacher()
    folder.mkdir(exist_ok=True)
    course = Course(batches, detection_loss, _optimisers, validate, lambda _: tutor.train())
    for history in follow(course, tutor, schedule, weights):
        show_progress(history, schedule.epochs, "the tutor's AP@0.5", folder)
    tutor.load_state_dict(torch.load(weights, map_location="cpu"))
    return tutor


def _optimisers(tutor: Tutor) -> dict[str, torch.optim.Optimizer]:
    fresh = [each for name, each in tutor.named_parameters() if not name.startswith("backbone")]
    groups: list[dict] = [{"params": fresh}, {"params": tutor.backbone.parameters(), "pace": _BACKBONE_PACE}]
    return {"adam": torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)}


def _normalised(inputs: int, outputs: int, kernel: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False), nn.BatchNorm2d(outputs))


def _head(inputs: int, biases: Sequence[float]) -> nn.Module:
    head = nn.Conv2d(inputs, len(biases), 1)
    nn.init.normal_(head.weight, std=0.01)
    head.bias = nn.Parameter(torch.tensor(biases))
    return head
