"""The benchmark command."""

import json as json_text
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from invoke import Context, task

from thermocount import extras
from thermocount.errors import UserError
from thermocount.progress import say
from thermocount.tasks import options

if TYPE_CHECKING:
    from thermocount.bench.report import Report
    from thermocount.camera.trust import Trust

_DEFAULT_PLOT = "dist/bench.png"


@task(
    auto_shortflags=False,
    help={
        "arch": "armv7hf (default; modelled cycles) or aarch64 (instructions)",
        "model": "an int8 .tflite; by default the shipped model",
        "size": "one picture size, as WxH; by default 384x288 and 640x480",
        "layers": "show where the network's cycles go, in place of whole frames",
        "peers": "also run XNNPACK, ncnn and tflite-runtime (several minutes; downloads them)",
        "footprint": "also measure the packaged plugin's start and peak memory",
        "check": "fail if a figure is 3% above its baseline, or misses its target",
        "update": "store the figures as the baseline, and in docs/performance.md",
        "baseline": "another file of baselines than bench/baseline.json",
        "plot": f"where to save the plot; by default {_DEFAULT_PLOT}, and none with --json or --check",
        "json": "print the report as JSON",
        "camera": "read real execution times from the plugin on this camera",
        "user": "an administrator of that camera; the password is asked for, or read from THERMOCOUNT_PASSWORD",
        "trust_new": "accept and remember that camera's certificate, if it is met for the first time",
        "ca": "a PEM file with the authority that signed that camera's certificate",
    },
)
def bench(
    _: Context,
    arch: str = "armv7hf",
    model: str = "",
    size: str = "",
    layers: bool = False,
    peers: bool = False,
    footprint: bool = False,
    check: bool = False,
    update: bool = False,
    baseline: str = "",
    plot: str = "",
    json: bool = False,
    camera: str = "",
    user: str = "root",
    trust_new: bool = False,
    ca: str = "",
) -> None:
    """Measure execution time against box count."""
    plot = plot or ("" if json or check else _DEFAULT_PLOT)
    if camera:
        from thermocount.camera.trust import Trust

        if any((model, size, layers, peers, footprint, check, update)):
            raise UserError("--camera only reads what a camera has recorded. Run the other measurements without it.")
        _bench_camera(camera, user, Trust(Path(ca) if ca else None, trust_new), plot, json)
        return
    if layers and (check or update):
        raise UserError("Baselines hold whole frames. Leave out --layers.")
    if check and update:
        raise UserError("--update would replace what --check compares with. Give one of them.")
    if update and model and not baseline:
        raise UserError("The stored baseline is the shipped model's. Name a file for this one with --baseline.")
    if check and baseline and not Path(baseline).is_file():
        raise UserError(f"{baseline}: no such file. Write it with --update.")
    if peers:
        extras.require("train")

    from thermocount.bench.report import Parts, measure
    from thermocount.bench.tables import tables

    report = measure(Path(model) if model else None, arch, Parts(_size(size), layers, peers, footprint))
    print(json_text.dumps(report.to_json()) if json else "\n\n".join(tables(report).values()), flush=True)
    if plot and report.frames:
        from thermocount.bench.plot import plot_frames

        plot_frames(report.frames, Path(plot))
        say(f"The plot is in {plot}.")
    if update:
        _update(report, baseline)
    if check:
        _check(report, baseline)


def _size(text: str) -> tuple[int, int] | None:
    size = options.pair("--size", text)
    if size and not (320 <= size[0] <= 4096 and 240 <= size[1] <= 4096):
        raise UserError(f"--size must be from 320x240, which holds 1,000 people, to 4096x4096, not {text}.")
    return size


def _update(report: "Report", baseline: str) -> None:
    from thermocount.bench.baseline import STORED, store
    from thermocount.bench.manual import update_manual

    store(report.frames, Path(baseline or STORED))
    if not baseline:
        update_manual(report)
    say(f"Stored the figures in {baseline or 'bench/baseline.json and docs/performance.md'}.")


def _check(report: "Report", baseline: str) -> None:
    from thermocount.bench.baseline import STORED, regressions
    from thermocount.bench.targets import targets

    faults = regressions(report.frames, Path(baseline or STORED))
    faults += [f"A target is missed: {target.name}." for target in targets(report) if not target.met]
    if faults:
        raise UserError(" ".join(faults))
    say("No figure is more than 3% above its baseline.")


def _bench_camera(host: str, user: str, trust: "Trust", plot: str, as_json: bool) -> None:
    from thermocount.bench.hardware import read_camera
    from thermocount.bench.tables import camera_table
    from thermocount.camera.address import short_name
    from thermocount.camera.login import Login
    from thermocount.camera.vapix import Camera

    with Camera(host, Login.ask(user), trust) as camera:
        try:
            costs = read_camera(camera)
        except UserError as error:
            raise UserError(options.printable(f"{short_name(camera.address)}: {error}")) from error
    print(json_text.dumps(asdict(costs)) if as_json else camera_table(costs), flush=True)
    if plot:
        from thermocount.bench.plot import plot_camera

        plot_camera(costs, Path(plot))
        say(f"The plot is in {plot}.")
