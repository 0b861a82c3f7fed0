#!/bin/sh
# Fails when a camera could not run this program. It must not be stripped yet: on ARMv7 only the symbols tell
# instructions from data.
#
#   check-binary.sh arm-linux-gnueabihf|aarch64-linux-gnu PROGRAM
set -eu
export LC_ALL=C
triplet=$1
program=$2

refuse_any() {
  [ -z "$2" ] && return
  echo "$program $1: $(echo "$2" | sort -u | head -n 10 | paste -s -d , | sed 's/,/, /g')" >&2
  exit 1
}

dynamic=$("$triplet-readelf" --wide --dynamic --dyn-syms --version-info "$program")

# Axis's own libraries are opened at run time, so nothing but glibc may be linked.
refuse_any "needs libraries that a camera does not have" "$(
  echo "$dynamic" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' |
    grep -vxE 'lib[cm]\.so\.6|ld-linux-(armhf\.so\.3|aarch64\.so\.1)' || true
)"

refuse_any "needs a glibc newer than a camera's 2.34" "$(
  echo "$dynamic" | grep -oE '[A-Za-z0-9_]*@?GLIBC_[A-Za-z0-9_.]+' |
    awk -F 'GLIBC_' '{ split($2, version, ".") } version[1] != 2 || version[2] > 34'
)"

# QEMU runs NEON's fused multiply-add even as a Cortex-A9, so only the disassembly shows it.
if [ "$triplet" = arm-linux-gnueabihf ]; then
  refuse_any "has instructions that a Cortex-A9 lacks" "$(
    "$triplet-objdump" --disassemble --no-show-raw-insn "$program" |
      awk '/>:$/ { symbol = substr($2, 2, length($2) - 3) }
           $2 ~ /^(vfn?m[as]|[su]div)/ { print $2 " in " symbol }
           END { if (!symbol) print "(no code could be disassembled)" }'
  )"
fi
