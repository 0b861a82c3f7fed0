# For machines that are not Debian 12. The context is the checkout's root.
FROM docker.io/library/debian:12 AS compilers
COPY toolchain/debian-packages.txt toolchain/install-packages.sh toolchain/make-sysroot.sh /toolchain/
RUN sh /toolchain/install-packages.sh compiler plugin armv7hf aarch64
# A container's cache would not outlive it.
ENV CCACHE_DISABLE=1

# The cross toolchain alone. `build-plugin --toolchain docker` builds and runs it.
FROM compilers AS toolchain
RUN for architecture in armhf arm64 amd64; do \
      sh /toolchain/make-sysroot.sh "$architecture" "/sysroots/$architecture" || exit; \
    done

# The `thermocount` command and the hub, with the armv7hf plugin already built.
FROM compilers
RUN sh /toolchain/install-packages.sh python emulator dashboard
COPY . /src
ENV PATH=/opt/thermocount/bin:$PATH
RUN python3 -m venv /opt/thermocount \
 && pip install --no-cache-dir "/src[hub]" \
 && thermocount build-plugin
WORKDIR /work
# `deploy` must know the cameras' certificates again in the next container. Matplotlib's files need not last.
ENV XDG_CONFIG_HOME=/work/.config MPLCONFIGDIR=/tmp/matplotlib
ENTRYPOINT ["thermocount"]
CMD ["run", "--in-container"]
