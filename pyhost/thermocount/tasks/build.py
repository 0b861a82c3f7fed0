"""Commands that compile and package the plugin."""

from invoke import Context, task


@task(help={"arch": "armv7hf (default), aarch64 or host"})
def build_plugin(_: Context, arch: str = "armv7hf") -> None:
    """Compile the camera's plugin, and print its path."""
    from thermocount.plugin.build import build

    print(build(arch).executable)


@task
def build_extension(_: Context) -> None:
    """Compile the C++ core as a checkout's Python extension. ./inv does so by itself."""
    from thermocount.plugin import build

    build.build_extension()
