#!/bin/sh
# Unpacks the plugin's static libraries for one Debian architecture into a private folder.
# It keeps apt's state apart from the system's, so it needs no root and upgrades nothing.
#
#   make-sysroot.sh armhf|arm64|amd64 FOLDER [PACKAGE...]
#
# With packages named, it unpacks just those.
set -eu

architecture=$1
mkdir -p "$2"
sysroot=$(cd "$2" && pwd)
shift 2
libraries=$(sed -n 's/^sysroot://p' "$(dirname "$0")/debian-packages.txt")

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p lists/partial cache none
touch status

# The machine's own Debian mirrors, without its other repositories.
# shellcheck disable=SC2016
apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' |
  grep -E ' bookworm(-security)? main$' | sort -u |
  while read -r mirror; do
    for type in deb deb-src; do
      echo "$type [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror"
    done
  done >sources.list

private_apt() {
  apt-get -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture" \
    -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/none" \
    -o "Dir::State::Lists=$work/lists" -o "Dir::State::Status=$work/status" -o "Dir::Cache=$work/cache" \
    -o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none -o Acquire::Retries=3 "$@"
}

private_apt update --error-on=any
# shellcheck disable=SC2048,SC2086
private_apt download ${*:-$libraries}
for package in ./*.deb; do
  dpkg -x "$package" "$sysroot"
  dpkg-deb --show "$package"
done >"$sysroot/versions.txt"
[ $# = 0 ] || exit 0

# Debian has no static CivetWeb, so the build compiles its source.
private_apt source civetweb >/dev/null 2>&1
rm -rf "$sysroot/civetweb"
mv civetweb-*/ "$sysroot/civetweb"
printf 'civetweb\t%s\n' "$(sed -n 's/^Version: //p' civetweb_*.dsc | head -n 1)" >>"$sysroot/versions.txt"

# The cycle counter runs on this machine, and its one header is only in QEMU's source.
if [ "$architecture" = "$(dpkg --print-architecture)" ]; then
  private_apt source --download-only qemu
  mkdir -p "$sysroot/qemu"
  tar -xJf qemu_*.orig.tar.xz -C "$sysroot/qemu" --strip-components=3 --wildcards '*/include/qemu/qemu-plugin.h'
fi
