"""What `quantize` does: calibrate, try int8 versions of a model, and keep one that is shown to be as good."""
