"""Labels from a large detector, for pictures that have no boxes."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from thermocount.data.dataset import Boxes

TEACHER = "facebook/detr-resnet-50"
_SHORT_SIDE_PX = 640
_SURE, _DOUBTFUL = 0.9, 0.5


def load_detr() -> Any:
    from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

    # Transformers' own ResNet stands in for timm's, which would tie PyTorch to a torchvision.
    config = DetrConfig.from_pretrained(TEACHER)
    config.backbone_config = ResNetConfig.from_dict({"out_indices": [1, 2, 3, 4]})
    return DetrForObjectDetection.from_pretrained(TEACHER, config=config, key_mapping=_resnet_names()).eval()


def load_teacher() -> Callable[[NDArray[np.uint8]], tuple[Boxes, NDArray[np.float32]]]:
    """A function from a grey picture to the teacher's person boxes, in pixels, and their scores."""
    model = load_detr()
    person = model.config.label2id["person"]
    mean = torch.tensor([0.485, 0.456, 0.406]).view(1, 3, 1, 1)
    deviation = torch.tensor([0.229, 0.224, 0.225]).view(1, 3, 1, 1)

    def find_people(picture: NDArray[np.uint8]) -> tuple[Boxes, NDArray[np.float32]]:
        height, width = picture.shape
        zoom = _SHORT_SIDE_PX / min(height, width)
        grey = torch.from_numpy(cv2.resize(picture, None, fx=zoom, fy=zoom)) / 255
        with torch.inference_mode():
            found = model(pixel_values=(grey - mean) / deviation)
        centres, sizes = found.pred_boxes[0].split(2, dim=1)
        corners = torch.cat([centres - sizes / 2, centres + sizes / 2], dim=1).clamp(0, 1)
        scale = torch.tensor([width, height, width, height])
        return (corners * scale).numpy(), found.logits[0].softmax(1)[:, person].numpy()

    return find_people


def _resnet_names() -> dict[str, str]:
    """From patterns of timm's names for ResNet-50's weights to Transformers' names."""
    names = {}
    for old, new, shortcut in (("conv", "convolution", 0), ("bn", "normalization", 1)):
        names[rf"\.model\.{old}1\."] = f".model.embedder.embedder.{new}."
        for stage, blocks in enumerate((3, 4, 6, 3)):
            for block in range(blocks):
                theirs, ours = rf"layer{stage + 1}\.{block}", f"encoder.stages.{stage}.layers.{block}"
                names[rf"{theirs}\.downsample\.{shortcut}\."] = f"{ours}.shortcut.{new}."
                names |= {rf"{theirs}\.{old}{step + 1}\.": f"{ours}.layer.{step}.{new}." for step in range(3)}
    return names


def sort_by_score(boxes: Boxes, scores: NDArray[np.float32]) -> tuple[Boxes, Boxes]:
    """People that the teacher is sure of, and places to ignore because it is not."""
    return boxes[scores >= _SURE], boxes[(scores >= _DOUBTFUL) & (scores < _SURE)]


def confirm_by_heads(boxes: Boxes, scores: NDArray[np.float32], heads: NDArray[np.float32]) -> tuple[Boxes, Boxes]:
    """Boxes with a labelled head at their top, and places to ignore under the other heads."""
    boxes = boxes[scores >= _DOUBTFUL + 0.2]
    sizes = boxes[:, 2:] - boxes[:, :2]
    expected = boxes[:, :2] + sizes * (0.5, 0.1)
    misfit = np.linalg.norm((expected[:, None] - heads) / (sizes[:, None] * (0.4, 0.14)), axis=2)
    rows, columns = linear_sum_assignment(np.minimum(misfit, 1))
    fits = misfit[rows, columns] < 1
    people, missed = boxes[rows[fits]], np.delete(heads, columns[fits], axis=0)
    if len(people) < 3:
        return people[:0], boxes[:0]
    # On flat ground a person's height in the picture is linear in their head's row.
    trend = np.polyfit(heads[columns[fits], 1], people[:, 3] - people[:, 1], 1)
    heights = np.maximum(np.polyval(trend, missed[:, 1]), 20)[:, None]
    ignored = np.tile(missed, 2) + heights * (-0.25, -0.15, 0.25, 1.0)
    return people, ignored.astype(np.float32)
