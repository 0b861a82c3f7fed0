"""Builds the camera's plugin and packs it as an .eap."""
