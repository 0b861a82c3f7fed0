"""Our tracker and line counter beside the best-known open ones. Run `python -m bench.tracking --help`."""
