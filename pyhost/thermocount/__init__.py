"""Counts people inside an Axis thermal camera."""

from importlib.metadata import version

__version__ = version("thermocount")
