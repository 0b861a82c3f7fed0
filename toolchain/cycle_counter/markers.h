/* Marks the stretch of a guest program that the cycle counter reports. For C and C++.
 * A marker is a getpid call with two arguments that only the counter reads. */
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

enum { kCyclesMarker = 0x7C0DE, kCyclesBegin = 1, kCyclesEnd = 2 };

static inline void cycles_begin() { syscall(SYS_getpid, kCyclesMarker, kCyclesBegin); }
static inline void cycles_end() { syscall(SYS_getpid, kCyclesMarker, kCyclesEnd); }
