"""train.py DATA RUN WEIGHTS MINUTES: Ultralytics' YOLO11n from nothing, with its own loss, on our crops."""

import sys
import time
from pathlib import Path

import torch
from torch import Tensor, nn
from ultralytics import YOLO
from ultralytics.cfg import get_cfg
from ultralytics.nn.tasks import DetectionModel
from ultralytics.utils.ops import xyxy2xywhn

from thermocount.progress import say
from thermocount.training.crops import Batches
from thermocount.training.material import Source, gather_cast
from thermocount.training.shipped import shipped_sources

_CLASSES = ("person",)
_CROPS_A_STEP = 12
_DRAWN_FIGURES = 2_000
_LEARNING_RATE = 4e-3


def train(sources: list[Source], seconds: float) -> DetectionModel:
    """Stops after `seconds` of processor time."""
    torch.manual_seed(0)
    model = DetectionModel("yolo11n.yaml", nc=len(_CLASSES), verbose=False).to(memory_format=torch.channels_last)
    model.names, model.args = dict(enumerate(_CLASSES)), get_cfg()
    criterion = model.init_criterion()
    batches = Batches(sources, _CLASSES, gather_cast(sources, _CLASSES, _DRAWN_FIGURES, 0), _CROPS_A_STEP, 1, 0)
    # Muon needs far fewer steps than Ultralytics' SGD, but takes matrices: these share the filters' memory.
    mixing = {
        layer.weight: _as_matrix(layer.weight.detach())
        for layer in model.modules()
        if isinstance(layer, nn.Conv2d) and layer.weight.requires_grad and min(layer.weight.shape[:2]) > 3
    }
    others = [each for each in model.parameters() if each.requires_grad and each not in mixing]
    optimisers = (
        torch.optim.Muon(list(mixing.values()), weight_decay=0.04, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=0, fused=True),
    )
    step, began = 0, time.process_time()
    while (left := 1 - (time.process_time() - began) / seconds) > 0:
        batch = batches[step]
        with torch.autocast("cpu", torch.bfloat16):
            found = model((batch.pictures[..., None] / 255).repeat(1, 1, 1, 3).permute(0, 3, 1, 2))
        found |= {"boxes": found["boxes"].float(), "scores": found["scores"].float()}
        boxes = xyxy2xywhn(batch.objects[:, 2:], *batch.pictures.shape[:0:-1])
        losses, _ = criterion(found, {"batch_idx": batch.objects[:, 0], "cls": batch.objects[:, 1], "bboxes": boxes})
        loss = losses.sum() / _CROPS_A_STEP
        model.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 10, foreach=True)
        for weight, matrix in mixing.items():
            assert weight.grad is not None
            matrix.grad = _as_matrix(weight.grad)
        step += 1
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * min(step / 100, 1, left / 0.6)
            optimiser.step()
        if step % 100 == 0:
            say(f"Step {step}: loss {loss.item():.2f}, {left * seconds:.0f} s left")
    return model


def _as_matrix(filters: Tensor) -> Tensor:
    return filters.permute(0, 2, 3, 1).view(len(filters), -1)


data, run, weights, minutes = sys.argv[1:]
trained = train(shipped_sources(Path(data), Path(run)), 60 * float(minutes)).to(memory_format=torch.contiguous_format)
torch.save({"model": trained.eval(), "train_args": {}}, weights)
YOLO(weights).export(format="onnx", imgsz=(288, 384), simplify=False)
