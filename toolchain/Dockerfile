# The cross toolchain for machines that are not Debian 12. `build-plugin --toolchain docker` builds and runs it.
FROM docker.io/library/debian:12

COPY debian-packages.txt install-packages.sh make-sysroot.sh /toolchain/
RUN sh /toolchain/install-packages.sh compiler plugin armv7hf aarch64 \
 && for architecture in armhf arm64 amd64; do \
      sh /toolchain/make-sysroot.sh "$architecture" "/sysroots/$architecture" || exit; \
    done \
 && rm -rf /var/lib/apt/lists/*

# A container's cache would not outlive it.
ENV CCACHE_DISABLE=1
