"""The crowd models for ordinary cameras, and their training."""
