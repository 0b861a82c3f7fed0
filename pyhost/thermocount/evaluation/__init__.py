"""Scores for boxes, counts, tracks and line crossings."""
