"""Seeded thermal scenes with exact boxes, tracks and ground positions."""

from thermocount.data.simulator.camera import Camera
from thermocount.data.simulator.scene import Frame, Scene, film, square

__all__ = ["Camera", "Frame", "Scene", "film", "square"]
