"""Talks to real cameras over VAPIX."""
