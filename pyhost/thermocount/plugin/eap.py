"""The .eap file: a gzip-compressed GNU tar, laid out as Axis's own tool lays it out."""

import gzip
import io
import json
import tarfile
import zlib
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from thermocount.errors import UserError
from thermocount.plugin.manifest import Manifest, derived_files, setup

# About all that a Q1951-E has for applications.
MAX_UNPACKED_BYTES = 90_000_000
_MAX_MEMBERS = 10_000

_FOLDERS = ("html", "declarations", "lib")
_YEAR_S = 365 * 24 * 3600


def pack(manifest: Manifest, files: Mapping[str, bytes]) -> bytes:
    """`files` holds the executable, LICENSE, the other files in their order, and what is under html/."""
    executable = setup(manifest)["appName"]
    others = [name for name in files if name not in (executable, "LICENSE") and name.split("/")[0] not in _FOLDERS]
    contents = {**files, **derived_files(manifest, others)}

    names = [executable, "package.conf", "param.conf", "LICENSE", "manifest.json", *others]
    for folder in _FOLDERS:
        inside = [PurePosixPath(name) for name in files if name.startswith(f"{folder}/")]
        with_folders = {part for path in inside for part in (path, *path.parents[:-1])}
        names += map(str, sorted(with_folders, key=lambda path: path.parts))
    names += {"cgi.conf"} & contents.keys()

    # Taken from the contents: it repeats, yet changes with an upgrade, so browsers notice a new page.
    mtime = 55 * _YEAR_S + zlib.crc32(b"".join(contents[name] for name in sorted(contents))) % _YEAR_S
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", format=tarfile.GNU_FORMAT) as tar:
        for name in names:
            member = tarfile.TarInfo(name)
            member.mtime = mtime
            if name in contents:
                member.size = len(contents[name])
                member.mode = {executable: 0o755, "manifest.json": 0o600}.get(name, 0o644)
            else:
                member.type, member.mode = tarfile.DIRTYPE, 0o755
            tar.addfile(member, io.BytesIO(contents.get(name, b"")))
    return gzip.compress(archive.getvalue(), compresslevel=6, mtime=0)


def read(eap: Path) -> tuple[Manifest, dict[str, bytes]]:
    """A package's manifest and files."""
    try:
        with eap.open("rb") as file:
            files = _files(file.read(MAX_UNPACKED_BYTES))
        manifest = json.loads(files["manifest.json"])
        executable = setup(manifest)["appName"]
        missing = {executable, "package.conf"} - files.keys() or {"architecture", "version"} - setup(manifest).keys()
        if missing:
            raise KeyError(min(missing))
    except KeyError as error:
        raise UserError(f"{eap} is not a valid .eap: it has no {error}.") from error
    except (zlib.error, tarfile.TarError, ValueError, TypeError, RecursionError) as error:
        raise UserError(f"{eap} is not a valid .eap: {error}.") from error
    return manifest, files


def unpack(eap: Path, folder: Path) -> Manifest:
    """Writes a package's files into `folder`, as a camera installs them."""
    manifest, files = read(eap)
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.write_bytes(content)
    (folder / setup(manifest)["appName"]).chmod(0o755)
    return manifest


def _files(package: bytes) -> dict[str, bytes]:
    # Axis's signature follows the gzip stream, which the gzip module would refuse.
    stream = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
    archive = stream.decompress(package, MAX_UNPACKED_BYTES)
    if not stream.eof:
        raise ValueError("it unpacks to over 90 MB" if len(archive) == MAX_UNPACKED_BYTES else "it is cut short")
    files = {}
    with tarfile.open(fileobj=io.BytesIO(archive), mode="r:") as tar:
        for count, member in enumerate(tar):
            path = PurePosixPath(member.name)
            if count == _MAX_MEMBERS:
                raise ValueError(f"it has over {_MAX_MEMBERS} members")
            if member.isdir():
                continue
            if not member.isfile() or member.issparse() or path.is_absolute() or ".." in path.parts:
                raise ValueError(f"{member.name!r} is not a plain file inside the package")
            files[str(path)] = archive[member.offset_data : member.offset_data + member.size]
    return files
