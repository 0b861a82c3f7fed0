#ifdef __ARM_NEON

#include "engine/kernels.h"
#include "engine/neon.h"

namespace thermocount::engine {
namespace {

using namespace neon;  // NOLINT(google-build-using-namespace): it exists for this file.
using Bytes = const std::int8_t*;

constexpr Half half(int index) { return index % 2 == 0 ? kLow : kHigh; }

struct VectorPair {
  Vector first;
  Vector second;
};

THERMOCOUNT_INLINE VectorPair load_pair(const void* address) {
  auto from = static_cast<Bytes>(address);
  return {load(from), load(from)};
}

/// Makes kPairs pairs of output pixels from their sums.
template <int kPairs>
THERMOCOUNT_INLINE void rescale(Vector* sums, VectorPair by, Vector (&pixels)[kPairs]) {
  UNROLLED for (int i = 0; i < 2 * kPairs; ++i) sums[i] = scale_shorts(sums[i], by.first);
  UNROLLED for (int i = 0; i < 2 * kPairs; ++i) sums[i] = add_shorts(sums[i], by.second);
  UNROLLED for (int i = 0; i < kPairs; ++i) pixels[i] = join_shorts(sums[2 * i], sums[2 * i + 1]);
}

template <bool kResidual, int kPairs>
THERMOCOUNT_INLINE void store_clamped(Vector (&pixels)[kPairs], VectorPair clamp, Bytes residual,
                                      std::int8_t*& output) {
  if constexpr (kResidual) {
    UNROLLED for (Vector& pair : pixels) pair = vqaddq_s8(pair, load(residual));
  }
  UNROLLED for (Vector& pair : pixels) pair = vminq_s8(vmaxq_s8(pair, clamp.first), clamp.second);
  UNROLLED for (const Vector& pair : pixels) store(output, pair);
}

// Dense filters. NEON cannot multiply bytes by one lane, and a load for each input channel would
// cost half as much as the multiplies. So a pixel's eight channels stay in their lanes, and one
// swap of lanes, for two pixels at once, brings each output lane its next input channel.

/// At each step, lane i holds input channel i ^ swapped_at(step): a Gray code, so one bit changes.
constexpr int swapped_at(int step) { return step ^ (step >> 1); }

template <int kBlocks>
void pack_narrow(Bytes weights, int tap_count, std::int8_t* packed) {
  for (int tap = 0; tap < tap_count; ++tap) {
    for (int step = 0; step < kLanes; ++step) {
      for (int out = 0; out < kBlocks * kLanes; ++out) {
        *packed++ = weights[(out * tap_count + tap) * kLanes + ((out % kLanes) ^ swapped_at(step))];
      }
    }
  }
}

/// Adds one tap to a tile. With two blocks that takes 12 registers of sums, 3 of pixels and 1 of weights.
template <bool kFirstTap, int kBlocks>
THERMOCOUNT_INLINE void add_narrow_tap(Vector (&sums)[kBlocks][kNarrowTile], Bytes input, int pixel_step,
                                       Bytes& weights) {
  Vector pixels[kNarrowTile / 2];
  UNROLLED for (Vector& pair : pixels) pair = load_apart(input, pixel_step);
  Vector weight = {};
  UNROLLED for (int step = 0; step < kLanes; ++step) {
    if (half(step * kBlocks) == kLow) weight = load(weights);
    UNROLLED for (int x = 0; x < kNarrowTile; ++x) {
      Vector& pair = pixels[x / 2];
      UNROLLED for (int block = 0; block < kBlocks; ++block) {
        const Half which = half(step * kBlocks + block);
        Vector& sum = sums[block][x];
        sum = kFirstTap && step == 0 ? multiply(pair, half(x), weight, which)
                                     : multiply_add(sum, pair, half(x), weight, which);
      }
      if (half(x) == kHigh && step + 1 < kLanes) pair = swap_lanes(pair, swapped_at(step) ^ swapped_at(step + 1));
    }
  }
}

template <int kBlocks, bool kResidual>
void dense_narrow(const FilterRow& row) {
  const Bytes* const taps_end = row.taps + row.tap_count;
  const int pixel_step = row.pixel_step;
  for (int block = 0; block < row.blocks; block += kBlocks) {
    const Bytes block_weights = row.weights + block * row.tap_count * kLanes * kLanes;
    const Rescale* const scales = row.rescale + block;
    std::int8_t* output = row.output + block * row.output_line;
    Bytes residual = kResidual ? row.residual + block * row.residual_line : nullptr;
    const int input_end = row.width * pixel_step;
    for (int input = 0; input < input_end; input += kNarrowTile * pixel_step) {
      Vector sums[kBlocks][kNarrowTile];
      Bytes weights = block_weights;
      const Bytes* tap = row.taps;
      add_narrow_tap<true>(sums, *tap++ + input, pixel_step, weights);
      while (tap != taps_end) add_narrow_tap<false>(sums, *tap++ + input, pixel_step, weights);

      Vector pixels[kBlocks][kNarrowTile / 2];
      UNROLLED for (int i = 0; i < kBlocks; ++i) rescale(sums[i], load_pair(scales + i), pixels[i]);
      VectorPair clamp = load_pair(&row.clamp);
      if constexpr (kBlocks == 2) {
        std::int8_t* second = output + row.output_line;
        store_clamped<kResidual>(pixels[1], clamp, kResidual ? residual + row.residual_line : nullptr, second);
      }
      store_clamped<kResidual>(pixels[0], clamp, residual, output);
      if constexpr (kResidual) residual += kNarrowTile * kLanes;
    }
  }
}

// With 32-bit sums. Two products always fit 16 bits, since no weight is -128.

using WideSums = Vector[kTile][2];

/// Adds every tap to the tile of one block whose input starts `input` bytes into each line.
using AddTaps = void (*)(const FilterRow& row, int block, int input, WideSums& sums);

template <AddTaps kAddTaps, bool kResidual>
void filter_wide(const FilterRow& row) {
  for (int block = 0; block < row.blocks; ++block) {
    const Narrowing& narrowing = row.narrowing[block];
    std::int8_t* output = row.output + block * row.output_line;
    for (int x = 0; x < row.width; x += kTile) {
      WideSums sums;
      VectorPair bias = load_pair(&narrowing.bias);
      UNROLLED for (auto& sum : sums) {
        sum[0] = bias.first;
        sum[1] = bias.second;
      }
      kAddTaps(row, block, x * row.pixel_step, sums);

      VectorPair shift = load_pair(&narrowing.shift);
      Vector narrow[kTile];
      UNROLLED for (int i = 0; i < kTile; ++i) {
        narrow[i] = join_words(shift_words(sums[i][0], shift.first), shift_words(sums[i][1], shift.second));
      }
      Vector pixels[kTile / 2];
      rescale(narrow, load_pair(row.rescale + block), pixels);
      const Bytes residual = kResidual ? row.residual + block * row.residual_line + x * kLanes : nullptr;
      store_clamped<kResidual>(pixels, load_pair(&row.clamp), residual, output);
    }
  }
}

/// Here neighbouring lanes serve one output, so lanes swap in pairs and a vector holds four outputs.
void pack_wide(Bytes weights, int tap_count, std::int8_t* packed) {
  for (int tap = 0; tap < tap_count; ++tap) {
    for (int i = 0; i < kLanes * kLanes; ++i) {
      const int lane = i % kLanes;
      const int swapped = (i / 32) * 4 + (i / kLanes % 2) * 2;
      const int out = (i / 16 % 2) * 4 + lane / 2;
      *packed++ = weights[(out * tap_count + tap) * kLanes + (lane ^ swapped)];
    }
  }
}

THERMOCOUNT_INLINE void add_wide_tap(WideSums& sums, Bytes input, int pixel_step, Bytes& weights) {
  Vector pixels[kTile / 2];
  Vector swapped[kTile / 2];
  UNROLLED for (Vector& pair : pixels) pair = load_apart(input, pixel_step);
  UNROLLED for (int step = 0; step < 4; ++step) {
    const Vector weight = load(weights);
    UNROLLED for (int pair = 0; pair < kTile / 2; ++pair) {
      if (step == 2) pixels[pair] = swap_lanes(pixels[pair], 4);
      if (step % 2 == 0) swapped[pair] = swap_lanes(pixels[pair], 2);
      Vector products[2];
      UNROLLED for (int i = 0; i < 2; ++i) products[i] = multiply(pixels[pair], half(i), weight, kLow);
      UNROLLED for (int i = 0; i < 2; ++i) products[i] =
          multiply_add(products[i], swapped[pair], half(i), weight, kHigh);
      UNROLLED for (int i = 0; i < 2; ++i) {
        Vector& sum = sums[2 * pair + i][step % 2];
        sum = add_pairs(sum, products[i]);
      }
    }
  }
}

THERMOCOUNT_INLINE void add_dense_taps(const FilterRow& row, int block, int input, WideSums& sums) {
  const int pixel_step = row.pixel_step;
  Bytes weights = row.weights + block * row.tap_count * kLanes * kLanes;
  const Bytes* tap = row.taps;
  const Bytes* const taps_end = tap + row.tap_count;
  do {
    add_wide_tap(sums, *tap + input, pixel_step, weights);
  } while (++tap != taps_end);
}

// Depthwise filters.

template <int kTaps>
THERMOCOUNT_INLINE void add_wide_taps(WideSums& sums, const Bytes* taps, int input, int pixel_step, Bytes& weights) {
  const Vector weight = load(weights);
  Vector products[kTile] = {};
  UNROLLED for (int tap = 0; tap < kTaps; ++tap) {
    Bytes from = taps[tap] + input;
    Vector pair = {};
    UNROLLED for (int x = 0; x < kTile; ++x) {
      if (half(x) == kLow) pair = load_apart(from, pixel_step);
      products[x] =
          tap == 0 ? multiply(pair, half(x), weight, kLow) : multiply_add(products[x], pair, half(x), weight, kHigh);
    }
  }
  UNROLLED for (int x = 0; x < kTile; ++x) {
    UNROLLED for (int i = 0; i < 2; ++i) sums[x][i] = add_widened(sums[x][i], products[x], half(i));
  }
}

THERMOCOUNT_INLINE void add_depthwise_taps(const FilterRow& row, int block, int input, WideSums& sums) {
  const int pixel_step = row.pixel_step;
  input += row.input_offset + block * row.input_line;
  Bytes weights = row.weights + block * depthwise_block_bytes(row.tap_count);
  const Bytes* tap = row.taps;
  const Bytes* const last_tap = tap + row.tap_count - 1;
  for (; tap < last_tap; tap += 2) add_wide_taps<2>(sums, tap, input, pixel_step, weights);
  if (tap == last_tap) add_wide_taps<1>(sums, tap, input, pixel_step, weights);
}

/// Loads the input columns `first` and `first + 1` of three rows, and adds them to each sum that they reach.
template <int kStride>
THERMOCOUNT_INLINE void add_two_columns(Vector* sums, int first, Bytes (&rows)[3], const Vector (&weights)[5]) {
  UNROLLED for (int y = 0; y < 3; ++y) {
    const Vector pair = load(rows[y]);
    UNROLLED for (int column = 0; column < 2; ++column) {
      UNROLLED for (int x = 0; x < 3; ++x) {
        const int window = first + column - x;
        if (window < 0 || window % kStride != 0) continue;
        const int tap = 3 * y + x;
        Vector& sum = sums[window / kStride];
        sum = tap == 0 ? multiply(pair, half(column), weights[0], kLow)
                       : multiply_add(sum, pair, half(column), weights[tap / 2], half(tap));
      }
    }
  }
}

/// Slides along a line with the weights in registers, and loads each input pixel once. The sums
/// that one tile's columns leave unfinished are carried into the next tile.
template <int kStride>
void depthwise_narrow(const FilterRow& row) {
  constexpr int kCarried = 2 / kStride;
  VectorPair clamp = load_pair(&row.clamp);
  Bytes next_weights = row.weights;
  for (int block = 0; block < row.blocks; ++block) {
    Vector weights[5];
    UNROLLED for (Vector& pair : weights) pair = load(next_weights);
    VectorPair scales = load_pair(row.rescale + block);
    Bytes rows[3];
    UNROLLED for (int y = 0; y < 3; ++y) rows[y] = row.taps[3 * y] + row.input_offset + block * row.input_line;
    std::int8_t* output = row.output + block * row.output_line;
    const std::int8_t* const output_end = output + row.width * kLanes;

    Vector sums[kTile + kCarried] = {};
    add_two_columns<kStride>(sums, 0, rows, weights);
    do {
      UNROLLED for (int x = 0; x < kTile; x += 2) {
        UNROLLED for (int i = 0; i < kStride; ++i)
            add_two_columns<kStride>(sums, x * kStride + 2 * (i + 1), rows, weights);
        Vector pixels[1];
        rescale(sums + x, scales, pixels);
        store_clamped<false>(pixels, clamp, nullptr, output);
      }
      UNROLLED for (int i = 0; i < kCarried; ++i) sums[i] = sums[kTile + i];
    } while (output < output_end);
  }
}

void add_rescaled(const Addition& addition, Bytes first, Bytes second, int width, std::int8_t* output) {
  const int8x8_t first_zero = vdup_n_s8(addition.zero[0]);
  const int8x8_t second_zero = vdup_n_s8(addition.zero[1]);
  const int16x4_t first_multiplier = vdup_n_s16(addition.multiplier[0]);
  const int16x4_t second_multiplier = vdup_n_s16(addition.multiplier[1]);
  const int16x8_t output_zero = vdupq_n_s16(addition.output_zero);
  const int8x8_t low = vdup_n_s8(addition.low);
  const int8x8_t high = vdup_n_s8(addition.high);
  const auto weighted = [&](int16x4_t a, int16x4_t b) {
    const int32x4_t sum = vmlal_s16(vmull_s16(a, first_multiplier), b, second_multiplier);
    return vqrshrn_n_s32(vsraq_n_s32(sum, sum, 31), kAddBits);  // Halves round away from zero.
  };
  for (int i = 0; i < width * kLanes; i += kLanes) {
    const int16x8_t a = vsubl_s8(vld1_s8(first + i), first_zero);
    const int16x8_t b = vsubl_s8(vld1_s8(second + i), second_zero);
    const int16x8_t sum =
        vcombine_s16(weighted(vget_low_s16(a), vget_low_s16(b)), weighted(vget_high_s16(a), vget_high_s16(b)));
    vst1_s8(output + i, vmin_s8(vmax_s8(vqmovn_s16(vqaddq_s16(sum, output_zero)), low), high));
  }
}

void add(const Addition& addition, Bytes first, Bytes second, int width, std::int8_t* output) {
  const int offset = addition.output_zero - addition.zero[0] - addition.zero[1];
  const int low = addition.low - offset;
  const int high = addition.high - offset;
  const bool one_scale = addition.multiplier[0] == 1 << kAddBits && addition.multiplier[1] == 1 << kAddBits;
  if (!one_scale || low < INT8_MIN || high > INT8_MAX) return add_rescaled(addition, first, second, width, output);
  const Vector lows = vdupq_n_s8(static_cast<std::int8_t>(low));
  const Vector highs = vdupq_n_s8(static_cast<std::int8_t>(high));
  const Vector offsets = vdupq_n_s8(static_cast<std::int8_t>(offset));
  for (int x = 0; x < width; x += kTile) {
    UNROLLED for (int i = 0; i < kTile / 2; ++i) {
      store(output, vaddq_s8(vminq_s8(vmaxq_s8(vqaddq_s8(load(first), load(second)), lows), highs), offsets));
    }
  }
}

void spread(Bytes grey, int width, std::int8_t* output) {
  for (const Bytes end = grey + width; grey < end;) {
    UNROLLED for (int i = 0; i < kTile / 2; ++i) store(output, load_repeated(grey));
  }
}

template <bool kResidual>
DenseKernel dense_kernel(bool narrow, int tile_blocks) {
  if (!narrow) return {filter_wide<add_dense_taps, kResidual>, pack_wide};
  if (tile_blocks == 1) return {dense_narrow<1, kResidual>, pack_narrow<1>};
  return {dense_narrow<2, kResidual>, pack_narrow<2>};
}

DenseKernel dense(bool narrow, int tile_blocks, bool residual) {
  return residual ? dense_kernel<true>(narrow, tile_blocks) : dense_kernel<false>(narrow, tile_blocks);
}

FilterKernel depthwise(bool narrow, int stride) {
  if (!narrow) return filter_wide<add_depthwise_taps, false>;
  return stride == 1 ? depthwise_narrow<1> : depthwise_narrow<2>;
}

}  // namespace

const KernelSet kNeonKernels = {dense, depthwise, add, spread};

}  // namespace thermocount::engine

#endif
