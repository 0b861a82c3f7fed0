"""Run by the tests, with Ultralytics on its path: exports an untrained network as NAME.onnx."""

import sys

import torch
from ultralytics import YOLO

name, side, *switches = sys.argv[1:]
torch.manual_seed(0)
yolo = YOLO(f"{name}.yaml")
yolo.model.names = dict.fromkeys(range(80), "thing") | {0: "person", 1: "bicycle"}
# One pass in training mode gives the normalising layers statistics, without which all outputs are constant.
for layer in yolo.model.modules():
    if isinstance(layer, torch.nn.BatchNorm2d):
        layer.momentum = 1
        layer.weight.data.fill_(0.5)
yolo.model.train()(torch.rand(2, 1, 128, 128).expand(-1, 3, -1, -1))
for branch in getattr(yolo.model.model[-1], "cv3", ()):
    branch[-1].bias.data.fill_(-1)
yolo.export(format="onnx", imgsz=int(side), simplify=False, **dict.fromkeys(switches, True))
