#!/bin/sh
# Installs what is missing from groups in debian-packages.txt; with --missing, only names it.
#
#   install-packages.sh [--missing] GROUP...
set -eu

only_list=false
if [ "$1" = --missing ]; then
  only_list=true
  shift
fi

# Other systems bring their own tools, under other names.
command -v dpkg-query >/dev/null || exit 0

wanted=$(for group; do sed -n "s/^$group://p" "$(dirname "$0")/debian-packages.txt"; done)
# shellcheck disable=SC2016,SC2086
installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' $wanted 2>/dev/null || true)
missing=
for package in $wanted; do
  echo "$installed" | grep -qxF "installed $package" || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

if $only_list; then
  echo "$missing"
  exit 0
fi

sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
echo "Installing Debian packages${sudo:+ with sudo}:$missing" >&2
# A repository of someone else's that is out of reach must not stop the install.
$sudo apt-get -qq update >&2 || true
# Hundreds of megabytes take a while: a person sees apt's progress, and a log is spared it.
if [ -t 2 ]; then exec >&2; else exec >/dev/null; fi
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get --yes -o DPkg::Lock::Timeout=300 -o Acquire::Retries=3 \
  install --no-install-recommends $missing
