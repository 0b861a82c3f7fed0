#pragma once
// The vector instructions of the kernels, on one register type.
//
// The kernels fill all 16 registers of an ARMv7 core and use their 64-bit halves; from intrinsics,
// GCC copies and spills. So each instruction is a line of assembly: GCC still chooses the registers
// and unrolls the loops, but keeps the order. Arguments that select an instruction must be
// constants once loops are unrolled.

#include <arm_neon.h>

#include <cstddef>
#include <cstdint>

#include "engine/kernels.h"

#define THERMOCOUNT_INLINE [[gnu::always_inline]] inline
#define UNROLLED _Pragma("GCC unroll 18")

// On ARMv7, %q is a whole register, %e its low half and %f its high half.
#ifdef __aarch64__
#define EITHER(armv7, aarch64) aarch64
#else
#define EITHER(armv7, aarch64) armv7
#endif

namespace thermocount::engine::neon {

/// Two pixels of bytes, a pixel of 16-bit sums, or half a pixel of 32-bit sums.
using Vector = int8x16_t;

enum Half { kLow, kHigh };

// Loads and stores move their pointer on.

THERMOCOUNT_INLINE Vector load(const std::int8_t*& from) {
  Vector v;
  asm volatile(EITHER("vld1.8 {%q0}, [%1:64]!", "ldr %q0, [%1], 16") : "=w"(v), "+r"(from) : : "memory");
  return v;
}

THERMOCOUNT_INLINE Vector load_and_jump(const std::int8_t*& from, std::ptrdiff_t bytes) {
  Vector v;
  asm volatile(EITHER("vld1.8 {%q0}, [%1:64], %2", "ld1 {%0.16b}, [%1], %2")
               : "=w"(v), "+r"(from)
               : "r"(bytes)
               : "memory");
  return v;
}

/// Two pixels that lie `step` bytes apart.
THERMOCOUNT_INLINE Vector load_apart(const std::int8_t*& from, std::ptrdiff_t step) {
  Vector v;
  asm volatile(
      EITHER("vld1.8 {%e0}, [%1:64], %2\n vld1.8 {%f0}, [%1:64], %2", "ld1 {%0.8b}, [%1], %2\n ld1 {%0.d}[1], [%1], %2")
      : "=w"(v), "+&r"(from)
      : "r"(step)
      : "memory");
  return v;
}

/// Two bytes, each in all the lanes of a pixel.
THERMOCOUNT_INLINE Vector load_repeated(const std::int8_t*& from) {
#ifdef __aarch64__
  const Vector v = vcombine_s8(vld1_dup_s8(from), vld1_dup_s8(from + 1));
  from += 2;
#else
  Vector v;
  asm volatile("vld2.8 {%e0[], %f0[]}, [%1]!" : "=w"(v), "+r"(from) : : "memory");
#endif
  return v;
}

THERMOCOUNT_INLINE void store(std::int8_t*& to, Vector v) {
  asm volatile(EITHER("vst1.8 {%q1}, [%0:64]!", "str %q1, [%0], 16") : "+r"(to) : "w"(v) : "memory");
}

/// Lane i takes the byte of lane i ^ bit.
THERMOCOUNT_INLINE Vector swap_lanes(Vector v, int bit) {
  Vector swapped = v;
  if (bit == 1) asm volatile(EITHER("vrev16.8 %q0, %q1", "rev16 %0.16b, %1.16b") : "=w"(swapped) : "w"(v));
  if (bit == 2) asm volatile(EITHER("vrev32.16 %q0, %q1", "rev32 %0.8h, %1.8h") : "=w"(swapped) : "w"(v));
  if (bit == 4) asm volatile(EITHER("vrev64.32 %q0, %q1", "rev64 %0.4s, %1.4s") : "=w"(swapped) : "w"(v));
  return swapped;
}

// aarch64 multiplies two low halves or two high ones, so there the weights change places if need be.
#define THERMOCOUNT_MULTIPLY(armv7, aarch64, constraint)                                             \
  const Vector by = EITHER(weights, pixel == weight ? weights : vextq_s8(weights, weights, kLanes)); \
  if (pixel == kLow && weight == kLow)                                                               \
    asm volatile(EITHER(armv7 " %q0, %e1, %e2", aarch64 " %0.8h, %1.8b, %2.8b")                      \
                 : constraint(sum)                                                                   \
                 : "w"(pixels), "w"(by));                                                            \
  if (pixel == kLow && weight == kHigh)                                                              \
    asm volatile(EITHER(armv7 " %q0, %e1, %f2", aarch64 " %0.8h, %1.8b, %2.8b")                      \
                 : constraint(sum)                                                                   \
                 : "w"(pixels), "w"(by));                                                            \
  if (pixel == kHigh && weight == kLow)                                                              \
    asm volatile(EITHER(armv7 " %q0, %f1, %e2", aarch64 "2 %0.8h, %1.16b, %2.16b")                   \
                 : constraint(sum)                                                                   \
                 : "w"(pixels), "w"(by));                                                            \
  if (pixel == kHigh && weight == kHigh)                                                             \
  asm volatile(EITHER(armv7 " %q0, %f1, %f2", aarch64 "2 %0.8h, %1.16b, %2.16b")                     \
               : constraint(sum)                                                                     \
               : "w"(pixels), "w"(by))

/// One of two pixels times one of two sets of eight weights, as 16-bit sums.
THERMOCOUNT_INLINE Vector multiply(Vector pixels, Half pixel, Vector weights, Half weight) {
  Vector sum = {};
  THERMOCOUNT_MULTIPLY("vmull.s8", "smull", "=w");
  return sum;
}

THERMOCOUNT_INLINE Vector multiply_add(Vector sum, Vector pixels, Half pixel, Vector weights, Half weight) {
  THERMOCOUNT_MULTIPLY("vmlal.s8", "smlal", "+w");
  return sum;
}

/// Adds neighbouring 16-bit sums to four 32-bit ones.
THERMOCOUNT_INLINE Vector add_pairs(Vector wide, Vector sum) {
  asm volatile(EITHER("vpadal.s16 %q0, %q1", "sadalp %0.4s, %1.8h") : "+w"(wide) : "w"(sum));
  return wide;
}

/// Adds half of the 16-bit sums to four 32-bit ones.
THERMOCOUNT_INLINE Vector add_widened(Vector wide, Vector sum, Half half) {
  if (half == kLow)
    asm volatile(EITHER("vaddw.s16 %q0, %q0, %e1", "saddw %0.4s, %0.4s, %1.4h") : "+w"(wide) : "w"(sum));
  if (half == kHigh)
    asm volatile(EITHER("vaddw.s16 %q0, %q0, %f1", "saddw2 %0.4s, %0.4s, %1.8h") : "+w"(wide) : "w"(sum));
  return wide;
}

// The rest saturate.

THERMOCOUNT_INLINE Vector shift_words(Vector v, Vector by) {
  asm volatile(EITHER("vqshl.s32 %q0, %q0, %q1", "sqshl %0.4s, %0.4s, %1.4s") : "+w"(v) : "w"(by));
  return v;
}

THERMOCOUNT_INLINE Vector join_words(Vector low, Vector high) {
  asm volatile(EITHER("vqmovn.s32 %e0, %q0\n vqmovn.s32 %f0, %q1", "sqxtn %0.4h, %0.4s\n sqxtn2 %0.8h, %1.4s")
               : "+&w"(low)
               : "w"(high));
  return low;
}

/// v * by >> 15.
THERMOCOUNT_INLINE Vector scale_shorts(Vector v, Vector by) {
  Vector scaled;
  asm volatile(EITHER("vqdmulh.s16 %q0, %q1, %q2", "sqdmulh %0.8h, %1.8h, %2.8h") : "=w"(scaled) : "w"(v), "w"(by));
  return scaled;
}

THERMOCOUNT_INLINE Vector add_shorts(Vector a, Vector b) {
  Vector sum;
  asm volatile(EITHER("vqadd.s16 %q0, %q1, %q2", "sqadd %0.8h, %1.8h, %2.8h") : "=w"(sum) : "w"(a), "w"(b));
  return sum;
}

/// Rounds the fraction bits off two pixels.
THERMOCOUNT_INLINE Vector join_shorts(Vector low, Vector high) {
  asm volatile(EITHER("vqrshrn.s16 %e0, %q0, %2\n vqrshrn.s16 %f0, %q1, %2",
                      "sqrshrn %0.8b, %0.8h, %2\n sqrshrn2 %0.16b, %1.8h, %2")
               : "+&w"(low)
               : "w"(high), "n"(kFractionBits));
  return low;
}

}  // namespace thermocount::engine::neon
