"""Lint and tests of a checkout."""
