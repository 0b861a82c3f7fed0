"""Finds a data set's files and folders, whatever the letter case of their names."""

from pathlib import Path


def files_in(folder: Path | None, *suffixes: str) -> list[Path]:
    """In name order, without hidden files."""
    paths = folder.iterdir() if folder else ()
    return sorted(p for p in paths if p.suffix.lower() in suffixes and not p.name.startswith(".") and p.is_file())


def child(folder: Path | None, *names: str) -> Path | None:
    """The folder in it that has one of these names."""
    paths = folder.iterdir() if folder else ()
    return next((path for path in paths if path.name.lower() in names and path.is_dir()), None)
