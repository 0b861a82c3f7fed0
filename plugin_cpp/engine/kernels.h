#pragma once

#include <array>
#include <cstdint>

namespace thermocount::engine {

/// Channels are stored in blocks of eight. A line is one block of one row: eight bytes a pixel.
inline constexpr int kLanes = 8;

constexpr int round_up(int value, int multiple) { return (value + multiple - 1) / multiple * multiple; }
constexpr int blocks_of(int channels) { return round_up(channels, kLanes) / kLanes; }

/// Kernels work on whole tiles of up to this many pixels, so they read and write past a line's end.
inline constexpr int kNarrowTile = 6;
inline constexpr int kTile = 4;
/// The pixels after a line's whole narrow tiles: 0, 2 or 4.
constexpr int narrow_tail(int width) { return round_up(width, 2) % kNarrowTile; }

/// Turns a block's 16-bit sums into output steps, with kFractionBits of precision to spare:
/// round(((sum * multiplier >> 15) + offset) / 2^kFractionBits).
inline constexpr int kFractionBits = 4;
struct alignas(16) Rescale {
  std::array<std::int16_t, kLanes> multiplier;
  std::array<std::int16_t, kLanes> offset;
};

/// First brings a block's 32-bit sums down to 16 bits: saturate((sum + bias) * 2^shift).
/// All zeros where the sums fit 16 bits already.
struct alignas(16) Narrowing {
  std::array<std::int32_t, kLanes> bias;
  std::array<std::int32_t, kLanes> shift;
};

/// The least and the greatest output, in every lane of two pixels.
struct alignas(16) Clamp {
  std::array<std::int8_t, 16> low;
  std::array<std::int8_t, 16> high;
};

/// One output row of a convolution, for some consecutive blocks.
struct FilterRow {
  /// The first pixel that each tap reads. A dense filter has a tap for each (y, x, input block),
  /// a depthwise one for each (y, x), in block 0.
  const std::int8_t* const* taps;
  int tap_count;
  int pixel_step;    ///< Bytes of input from one output pixel to the next.
  int input_offset;  ///< Depthwise: bytes from a tap to the same pixel in the first of these blocks.
  int input_line;    ///< Bytes from one block to the next.
  const std::int8_t* weights;
  const Rescale* rescale;
  const Narrowing* narrowing;
  const std::int8_t* residual;  ///< If not null, added to the int8 result before the clamp.
  int residual_line;
  std::int8_t* output;
  int output_line;
  int width;
  int blocks;
  Clamp clamp;
  std::int16_t* scratch;  ///< Room for eight values a tap.
};

using FilterKernel = void (*)(const FilterRow&);

struct DenseShape {
  bool narrow;      ///< Every sum fits 16 bits.
  int tile_blocks;  ///< 1 or, if narrow, 2.
  bool pointwise;   ///< 1x1, stride 1.
  bool residual;    ///< Only if pointwise.
};

struct DenseKernel {
  FilterKernel run;
  /// Reorders the weights of one tile of blocks, given as [output channel][tap][input lane].
  void (*pack)(const std::int8_t* weights, int tap_count, std::int8_t* packed);
};

/// Depthwise weights are [block][tap][lane], with a zero tap added to make their number even.
constexpr int depthwise_block_bytes(int tap_count) { return round_up(tap_count, 2) * kLanes; }

/// output = clamp(round(sum of (input - zero) * multiplier / 2^kAddBits) + output_zero).
inline constexpr int kAddBits = 11;
struct Addition {
  std::array<std::int8_t, 2> zero;
  std::array<std::int16_t, 2> multiplier;
  std::int8_t output_zero;
  std::int8_t low;
  std::int8_t high;
};

struct KernelSet {
  DenseKernel (*dense)(DenseShape);
  /// Only a 3x3 filter of stride 1 or 2 may be narrow.
  FilterKernel (*depthwise)(bool narrow, int stride);
  void (*add)(const Addition&, const std::int8_t* first, const std::int8_t* second, int width, std::int8_t* output);
  /// Makes a line from a row of grey pixels, each repeated in every lane.
  void (*spread)(const std::int8_t* grey, int width, std::int8_t* output);
};

extern const KernelSet kPlainKernels;
#ifdef __ARM_NEON
extern const KernelSet kNeonKernels;
#endif

}  // namespace thermocount::engine
