"""Lets `invoke` find the commands of the installed `thermocount`."""

from thermocount.tasks import namespace

__all__ = ["namespace"]
