#pragma once
// The vector instructions of the filter kernels, on one register type.
//
// The kernels fill all 16 registers of an ARMv7 core and use their 64-bit halves. From intrinsics,
// GCC copies those halves and spills. So there each instruction is a line of assembly: GCC still
// chooses the registers, but keeps the order. On aarch64 they are intrinsics.

#include <arm_neon.h>

#include <cstdint>

#include "engine/kernels.h"

#define THERMOCOUNT_INLINE [[gnu::always_inline]] inline
#define UNROLLED _Pragma("GCC unroll 18")

namespace thermocount::engine::neon {

/// Two pixels of bytes, a pixel of 16-bit sums, or half a pixel of 32-bit sums.
using Vector = int8x16_t;

/// Arguments like this one must be constants once loops are unrolled.
enum Half { kLow, kHigh };

#ifdef __aarch64__

THERMOCOUNT_INLINE int16x8_t shorts(Vector v) { return vreinterpretq_s16_s8(v); }
THERMOCOUNT_INLINE int32x4_t words(Vector v) { return vreinterpretq_s32_s8(v); }
THERMOCOUNT_INLINE Vector bytes(int16x8_t v) { return vreinterpretq_s8_s16(v); }
THERMOCOUNT_INLINE Vector bytes(int32x4_t v) { return vreinterpretq_s8_s32(v); }

THERMOCOUNT_INLINE Vector load(const std::int8_t*& from) {
  from += sizeof(Vector);
  return vld1q_s8(from - sizeof(Vector));
}

THERMOCOUNT_INLINE Vector load_and_jump(const std::int8_t*& from, int bytes) {
  from += bytes;
  return vld1q_s8(from - bytes);
}

THERMOCOUNT_INLINE Vector load_apart(const std::int8_t*& from, int step) {
  const Vector pixels = vcombine_s8(vld1_s8(from), vld1_s8(from + step));
  from += step + step;
  return pixels;
}

THERMOCOUNT_INLINE Vector load_repeated(const std::int8_t*& from) {
  from += 2;
  return vcombine_s8(vld1_dup_s8(from - 2), vld1_dup_s8(from - 1));
}

THERMOCOUNT_INLINE void store(std::int8_t*& to, Vector v) {
  vst1q_s8(to, v);
  to += sizeof(Vector);
}

THERMOCOUNT_INLINE Vector swap_lanes(Vector v, int bit) {
  if (bit == 1) return vrev16q_s8(v);
  return bit == 2 ? bytes(vrev32q_s16(shorts(v))) : bytes(vrev64q_s32(words(v)));
}

/// An instruction takes both low halves or both high ones.
THERMOCOUNT_INLINE Vector moved(Vector v, Half from, Half to) { return from == to ? v : vextq_s8(v, v, kLanes); }

THERMOCOUNT_INLINE Vector multiply(Vector pixels, Half pixel, Vector weights, Half weight) {
  const Vector by = moved(weights, weight, pixel);
  return bytes(pixel == kLow ? vmull_s8(vget_low_s8(pixels), vget_low_s8(by)) : vmull_high_s8(pixels, by));
}

THERMOCOUNT_INLINE Vector multiply_add(Vector sum, Vector pixels, Half pixel, Vector weights, Half weight) {
  const Vector by = moved(weights, weight, pixel);
  return bytes(pixel == kLow ? vmlal_s8(shorts(sum), vget_low_s8(pixels), vget_low_s8(by))
                             : vmlal_high_s8(shorts(sum), pixels, by));
}

THERMOCOUNT_INLINE Vector add_pairs(Vector wide, Vector sum) { return bytes(vpadalq_s16(words(wide), shorts(sum))); }

THERMOCOUNT_INLINE Vector add_widened(Vector wide, Vector sum, Half half) {
  return bytes(half == kLow ? vaddw_s16(words(wide), vget_low_s16(shorts(sum)))
                            : vaddw_high_s16(words(wide), shorts(sum)));
}

THERMOCOUNT_INLINE Vector shift_words(Vector v, Vector by) { return bytes(vqshlq_s32(words(v), words(by))); }

THERMOCOUNT_INLINE Vector join_words(Vector low, Vector high) {
  return bytes(vqmovn_high_s32(vqmovn_s32(words(low)), words(high)));
}

THERMOCOUNT_INLINE Vector scale_shorts(Vector v, Vector by) { return bytes(vqdmulhq_s16(shorts(v), shorts(by))); }
THERMOCOUNT_INLINE Vector add_shorts(Vector a, Vector b) { return bytes(vqaddq_s16(shorts(a), shorts(b))); }

THERMOCOUNT_INLINE Vector join_shorts(Vector low, Vector high) {
  return vqrshrn_high_n_s16(vqrshrn_n_s16(shorts(low), kFractionBits), shorts(high), kFractionBits);
}

#else

// In these, %q is a whole register, %e its low half and %f its high half.

/// Sixteen bytes; moves the pointer past them.
THERMOCOUNT_INLINE Vector load(const std::int8_t*& from) {
  Vector v;
  asm volatile("vld1.8 {%q0}, [%1:64]!" : "=w"(v), "+r"(from) : : "memory");
  return v;
}

/// Sixteen bytes; moves the pointer by `bytes`.
THERMOCOUNT_INLINE Vector load_and_jump(const std::int8_t*& from, int bytes) {
  Vector v;
  asm volatile("vld1.8 {%q0}, [%1:64], %2" : "=w"(v), "+r"(from) : "r"(bytes) : "memory");
  return v;
}

/// Two pixels that lie `step` bytes apart; moves the pointer to the third.
THERMOCOUNT_INLINE Vector load_apart(const std::int8_t*& from, int step) {
  Vector v;
  asm volatile("vld1.8 {%e0}, [%1:64], %2\n vld1.8 {%f0}, [%1:64], %2" : "=w"(v), "+&r"(from) : "r"(step) : "memory");
  return v;
}

/// Two bytes, each in all the lanes of a pixel.
THERMOCOUNT_INLINE Vector load_repeated(const std::int8_t*& from) {
  Vector v;
  asm volatile("vld2.8 {%e0[], %f0[]}, [%1]!" : "=w"(v), "+r"(from) : : "memory");
  return v;
}

THERMOCOUNT_INLINE void store(std::int8_t*& to, Vector v) {
  asm volatile("vst1.8 {%q1}, [%0:64]!" : "+r"(to) : "w"(v) : "memory");
}

/// Lane i takes the byte of lane i ^ bit.
THERMOCOUNT_INLINE Vector swap_lanes(Vector v, int bit) {
  Vector swapped = v;
  if (bit == 1) asm volatile("vrev16.8 %q0, %q1" : "=w"(swapped) : "w"(v));
  if (bit == 2) asm volatile("vrev32.16 %q0, %q1" : "=w"(swapped) : "w"(v));
  if (bit == 4) asm volatile("vrev64.32 %q0, %q1" : "=w"(swapped) : "w"(v));
  return swapped;
}

/// One of two pixels times one of two sets of eight weights, as 16-bit sums.
THERMOCOUNT_INLINE Vector multiply(Vector pixels, Half pixel, Vector weights, Half weight) {
  Vector sum = {};
  if (pixel == kLow && weight == kLow) asm volatile("vmull.s8 %q0, %e1, %e2" : "=w"(sum) : "w"(pixels), "w"(weights));
  if (pixel == kLow && weight == kHigh) asm volatile("vmull.s8 %q0, %e1, %f2" : "=w"(sum) : "w"(pixels), "w"(weights));
  if (pixel == kHigh && weight == kLow) asm volatile("vmull.s8 %q0, %f1, %e2" : "=w"(sum) : "w"(pixels), "w"(weights));
  if (pixel == kHigh && weight == kHigh) asm volatile("vmull.s8 %q0, %f1, %f2" : "=w"(sum) : "w"(pixels), "w"(weights));
  return sum;
}

THERMOCOUNT_INLINE Vector multiply_add(Vector sum, Vector pixels, Half pixel, Vector weights, Half weight) {
  if (pixel == kLow && weight == kLow) asm volatile("vmlal.s8 %q0, %e1, %e2" : "+w"(sum) : "w"(pixels), "w"(weights));
  if (pixel == kLow && weight == kHigh) asm volatile("vmlal.s8 %q0, %e1, %f2" : "+w"(sum) : "w"(pixels), "w"(weights));
  if (pixel == kHigh && weight == kLow) asm volatile("vmlal.s8 %q0, %f1, %e2" : "+w"(sum) : "w"(pixels), "w"(weights));
  if (pixel == kHigh && weight == kHigh) asm volatile("vmlal.s8 %q0, %f1, %f2" : "+w"(sum) : "w"(pixels), "w"(weights));
  return sum;
}

/// Adds neighbouring 16-bit sums to four 32-bit ones.
THERMOCOUNT_INLINE Vector add_pairs(Vector wide, Vector sum) {
  asm volatile("vpadal.s16 %q0, %q1" : "+w"(wide) : "w"(sum));
  return wide;
}

/// Adds half of the 16-bit sums to four 32-bit ones.
THERMOCOUNT_INLINE Vector add_widened(Vector wide, Vector sum, Half half) {
  if (half == kLow) asm volatile("vaddw.s16 %q0, %q0, %e1" : "+w"(wide) : "w"(sum));
  if (half == kHigh) asm volatile("vaddw.s16 %q0, %q0, %f1" : "+w"(wide) : "w"(sum));
  return wide;
}

// The rest saturate.

THERMOCOUNT_INLINE Vector shift_words(Vector v, Vector by) {
  asm volatile("vqshl.s32 %q0, %q0, %q1" : "+w"(v) : "w"(by));
  return v;
}

THERMOCOUNT_INLINE Vector join_words(Vector low, Vector high) {
  asm volatile("vqmovn.s32 %e0, %q0\n vqmovn.s32 %f0, %q1" : "+&w"(low) : "w"(high));
  return low;
}

/// v * by >> 15.
THERMOCOUNT_INLINE Vector scale_shorts(Vector v, Vector by) {
  Vector scaled;
  asm volatile("vqdmulh.s16 %q0, %q1, %q2" : "=w"(scaled) : "w"(v), "w"(by));
  return scaled;
}

THERMOCOUNT_INLINE Vector add_shorts(Vector a, Vector b) {
  Vector sum;
  asm volatile("vqadd.s16 %q0, %q1, %q2" : "=w"(sum) : "w"(a), "w"(b));
  return sum;
}

/// Rounds the fraction bits off two pixels.
THERMOCOUNT_INLINE Vector join_shorts(Vector low, Vector high) {
  asm volatile("vqrshrn.s16 %e0, %q0, %2\n vqrshrn.s16 %f0, %q1, %2" : "+&w"(low) : "w"(high), "n"(kFractionBits));
  return low;
}

#endif

}  // namespace thermocount::engine::neon
