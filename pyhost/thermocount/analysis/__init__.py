"""What `detect`, `insights`, `collect` and `calibrate-lens` do with recordings."""
