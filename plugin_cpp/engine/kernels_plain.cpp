// The definition of what each kernel computes. Sums have 32 bits here even where NEON's have 16,
// so a fault in the 16-bit proof shows as a difference between the twins.
#include <algorithm>
#include <cstring>

#include "engine/kernels.h"

namespace thermocount::engine {
namespace {

using Bytes = const std::int8_t*;
using Sums = std::array<std::int32_t, kLanes>;

int saturate_short(std::int64_t value) {
  return static_cast<int>(std::clamp<std::int64_t>(value, INT16_MIN, INT16_MAX));
}

template <bool kNarrow>
void store_pixel(const FilterRow& row, int block, int x, Sums sums) {
  if constexpr (!kNarrow) {
    const Narrowing& narrowing = row.narrowing[block];
    for (int lane = 0; lane < kLanes; ++lane) {
      const std::int64_t sum = std::int64_t{sums[lane]} + narrowing.bias[lane];
      const int shift = narrowing.shift[lane];
      sums[lane] = saturate_short(shift < 0 ? sum >> -shift : sum * (1 << shift));
    }
  }
  const Rescale rescale = row.rescale[block];
  std::array<std::int8_t, kLanes> residual{};
  if (row.residual != nullptr)
    std::memcpy(residual.data(), row.residual + block * row.residual_line + x * kLanes, kLanes);
  const std::int16_t low = row.clamp.low[0];
  const std::int16_t high = row.clamp.high[0];
  std::array<std::int8_t, kLanes> pixel{};
#pragma GCC unroll 1  // Left as a loop, it is vectorized.
  for (int lane = 0; lane < kLanes; ++lane) {
    const int scaled = (sums[lane] * rescale.multiplier[lane] >> 15) + rescale.offset[lane];
    const auto steps = static_cast<std::int16_t>((scaled + (1 << (kFractionBits - 1))) >> kFractionBits);
    const auto added = static_cast<std::int16_t>(
        std::min<std::int16_t>(std::max<std::int16_t>(steps, INT8_MIN), INT8_MAX) + residual[lane]);
    pixel[lane] = static_cast<std::int8_t>(std::min(std::max(added, low), high));
  }
  std::memcpy(row.output + block * row.output_line + x * kLanes, pixel.data(), kLanes);
}

template <bool kNarrow>
void dense_row(const FilterRow& row) {
  const int count = row.tap_count * kLanes;
  std::int16_t* const inputs = row.scratch;
  for (int x = 0; x < row.width; ++x) {
    for (int tap = 0; tap < row.tap_count; ++tap) {
      std::array<std::int8_t, kLanes> pixel{};
      std::memcpy(pixel.data(), row.taps[tap] + x * row.pixel_step, kLanes);
      std::copy(pixel.begin(), pixel.end(), inputs + tap * kLanes);
    }
    for (int block = 0; block < row.blocks; ++block) {
      const Bytes weights = row.weights + block * kLanes * count;
      Sums sums{};
      for (int i = 0; i < count; ++i) {
        for (int lane = 0; lane < kLanes; ++lane) sums[lane] += inputs[i] * weights[lane * count + i];
      }
      store_pixel<kNarrow>(row, block, x, sums);
    }
  }
}

template <int kBlocks>
void pack(Bytes weights, int tap_count, std::int8_t* packed) {
  std::copy_n(weights, kBlocks * kLanes * tap_count * kLanes, packed);
}

template <bool kNarrow>
void depthwise_row(const FilterRow& row) {
  for (int block = 0; block < row.blocks; ++block) {
    const Bytes weights = row.weights + block * depthwise_block_bytes(row.tap_count);
    for (int x = 0; x < row.width; ++x) {
      const int offset = row.input_offset + block * row.input_line + x * row.pixel_step;
      Sums sums{};
      for (int tap = 0; tap < row.tap_count; ++tap) {
        const Bytes pixel = row.taps[tap] + offset;
#pragma GCC unroll 1
        for (int lane = 0; lane < kLanes; ++lane) sums[lane] += pixel[lane] * weights[tap * kLanes + lane];
      }
      store_pixel<kNarrow>(row, block, x, sums);
    }
  }
}

DenseKernel dense(DenseShape shape) {
  return {shape.narrow ? dense_row<true> : dense_row<false>, shape.tile_blocks == 1 ? pack<1> : pack<2>};
}

FilterKernel depthwise(bool narrow, int /*stride*/) { return narrow ? depthwise_row<true> : depthwise_row<false>; }

void add(const Addition& parameters, Bytes first, Bytes second, int width, std::int8_t* output) {
  const Addition addition = parameters;  // A copy, which the output cannot alias.
  for (int i = 0; i < width * kLanes; ++i) {
    const int sum = (first[i] - addition.zero[0]) * addition.multiplier[0] +
                    (second[i] - addition.zero[1]) * addition.multiplier[1];
    const int steps = (sum + (1 << (kAddBits - 1)) - (sum < 0 ? 1 : 0)) >> kAddBits;
    output[i] = static_cast<std::int8_t>(std::clamp<int>(steps + addition.output_zero, addition.low, addition.high));
  }
}

void spread(Bytes grey, int width, std::int8_t* output) {
  for (int x = 0; x < width; ++x) std::memset(output + x * kLanes, grey[x], kLanes);
}

}  // namespace

const KernelSet kPlainKernels = {dense, depthwise, add, spread};

}  // namespace thermocount::engine
