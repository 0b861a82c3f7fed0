#ifdef __ARM_NEON

#include "engine/kernels.h"
#include "engine/neon.h"

namespace thermocount::engine {
namespace {

using namespace neon;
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

// A result takes up to six cycles, so each step is done for all pixels before the next.

template <int kPairs>
THERMOCOUNT_INLINE void offset_and_round(Vector* scaled, Vector offset, Vector (&pixels)[kPairs]) {
  UNROLLED for (int i = 0; i < 2 * kPairs; ++i) scaled[i] = add_shorts(scaled[i], offset);
  UNROLLED for (int i = 0; i < kPairs; ++i) pixels[i] = join_shorts(scaled[2 * i], scaled[2 * i + 1]);
}

template <int kPairs>
THERMOCOUNT_INLINE void rescale(Vector* sums, VectorPair by, Vector (&pixels)[kPairs]) {
  UNROLLED for (int i = 0; i < 2 * kPairs; ++i) sums[i] = scale_shorts(sums[i], by.first);
  offset_and_round(sums, by.second, pixels);
}

template <bool kResidual, int kPairs>
THERMOCOUNT_INLINE void store_clamped(Vector (&pixels)[kPairs], VectorPair clamp, Bytes residual,
                                      std::int8_t*& output) {
  if constexpr (kResidual) {
    Vector added[kPairs];
    UNROLLED for (Vector& pair : added) pair = load(residual);
    UNROLLED for (int i = 0; i < kPairs; ++i) pixels[i] = vqaddq_s8(pixels[i], added[i]);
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

/// Reads one tile's pixels, tap after tap.
class WindowReader {
 public:
  THERMOCOUNT_INLINE WindowReader(const FilterRow& row, int x)
      : tap_(row.taps), step_(row.pixel_step), offset_(x * step_) {}

  template <int kPairs>
  THERMOCOUNT_INLINE void next(Vector (&pixels)[kPairs]) {
    Bytes from = *tap_++ + offset_;
    UNROLLED for (Vector& pair : pixels) pair = load_apart(from, step_);
  }

 private:
  const Bytes* tap_;
  int step_;
  int offset_;
};

/// The same for a 1x1 filter of stride 1, whose taps are simply the row's lines.
class PointReader {
 public:
  THERMOCOUNT_INLINE PointReader(const FilterRow& row, int x)
      : from_(row.taps[0] + x * kLanes), line_(row.input_line) {}

  template <int kPairs>
  THERMOCOUNT_INLINE void next(Vector (&pixels)[kPairs]) {
    UNROLLED for (int i = 0; i < kPairs - 1; ++i) pixels[i] = load(from_);
    pixels[kPairs - 1] = load_and_jump(from_, line_ - (kPairs - 1) * static_cast<int>(sizeof(Vector)));
  }

 private:
  Bytes from_;
  int line_;
};

/// Adds one tap to a tile. With two blocks that takes 12 registers of sums, 3 of pixels and 1 of weights.
template <bool kFirstTap, int kBlocks, int kPixels, typename Reader>
THERMOCOUNT_INLINE void add_narrow_tap(Vector (&sums)[kBlocks][kPixels], Reader& reader, Bytes& weights) {
  Vector pixels[kPixels / 2];
  reader.next(pixels);
  Vector weight = {};
  UNROLLED for (int step = 0; step < kLanes; ++step) {
    if (half(step * kBlocks) == kLow) weight = load(weights);
    UNROLLED for (int x = 0; x < kPixels; ++x) {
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

/// The tiles of `kPixels` that start from `first_x` up to `end_x`.
template <typename Reader, int kBlocks, bool kResidual, int kPixels>
[[gnu::noinline]] void narrow_tiles(const FilterRow& shared, int first_x, int end_x) {
  const FilterRow row = shared;  // A copy, which stores cannot change.
  const int tile_bytes = row.tap_count * kBlocks * kLanes * kLanes;
  Bytes first_weight = row.weights;
  for (int block = 0; block < row.blocks; block += kBlocks, first_weight += tile_bytes) {
    const Rescale* const scales = row.rescale + block;
    std::int8_t* output = row.output + block * row.output_line + first_x * kLanes;
    Bytes residual = kResidual ? row.residual + block * row.residual_line + first_x * kLanes : nullptr;
    for (int x = first_x; x < end_x; x += kPixels) {
      Vector sums[kBlocks][kPixels];
      Reader reader(row, x);
      Bytes weights = first_weight;
      add_narrow_tap<true>(sums, reader, weights);
      while (weights != first_weight + tile_bytes) add_narrow_tap<false>(sums, reader, weights);

      Vector pixels[kBlocks][kPixels / 2];
      UNROLLED for (int i = 0; i < kBlocks; ++i) rescale(sums[i], load_pair(scales + i), pixels[i]);
      VectorPair clamp = load_pair(&shared.clamp);
      if constexpr (kBlocks == 2) {
        std::int8_t* second = output + row.output_line;
        store_clamped<kResidual>(pixels[1], clamp, kResidual ? residual + row.residual_line : nullptr, second);
      }
      store_clamped<kResidual>(pixels[0], clamp, residual, output);
      if constexpr (kResidual) residual += kPixels * kLanes;
    }
  }
}

/// A row's last pixels take a smaller tile if they fit one.
template <typename Reader, int kBlocks, bool kResidual>
void dense_narrow(const FilterRow& row) {
  const int tail = narrow_tail(row.width);
  const int tail_x = round_up(row.width, 2) - tail;
  narrow_tiles<Reader, kBlocks, kResidual, kNarrowTile>(row, 0, tail_x);
  if (tail == 2) narrow_tiles<Reader, kBlocks, kResidual, 2>(row, tail_x, row.width);
  if (tail == 4) narrow_tiles<Reader, kBlocks, kResidual, 4>(row, tail_x, row.width);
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
  constexpr int kProducts = 4 * kTile;
  constexpr int kDelay = 2;  // Products are added this much later, when they are ready.
  Vector pixels[kTile / 2];
  Vector swapped[kTile / 2];
  Vector products[kProducts];
  Vector weight = {};
  UNROLLED for (Vector& pair : pixels) pair = load_apart(input, pixel_step);
  UNROLLED for (int i = 0; i < kProducts + kDelay; ++i) {
    const int step = i / kTile;
    const int x = i % kTile;
    if (i < kProducts) {
      if (x == 0) weight = load(weights);
      if (half(x) == kLow && step == 2) pixels[x / 2] = swap_lanes(pixels[x / 2], 4);
      if (half(x) == kLow && step % 2 == 0) swapped[x / 2] = swap_lanes(pixels[x / 2], 2);
      products[i] =
          multiply_add(multiply(pixels[x / 2], half(x), weight, kLow), swapped[x / 2], half(x), weight, kHigh);
    }
    if (const int ready = i - kDelay; ready >= 0) {
      Vector& sum = sums[ready % kTile][ready / kTile % 2];
      sum = add_pairs(sum, products[ready]);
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
        UNROLLED for (int i = x; i < x + 2; ++i) sums[i] = scale_shorts(sums[i], scales.first);
      }
      Vector pixels[kTile / 2];
      offset_and_round(sums, scales.second, pixels);
      store_clamped<false>(pixels, clamp, nullptr, output);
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

template <typename Reader, bool kResidual>
DenseKernel narrow_kernel(int tile_blocks) {
  if (tile_blocks == 1) return {dense_narrow<Reader, 1, kResidual>, pack_narrow<1>};
  return {dense_narrow<Reader, 2, kResidual>, pack_narrow<2>};
}

DenseKernel dense(DenseShape shape) {
  if (!shape.narrow)
    return {shape.residual ? filter_wide<add_dense_taps, true> : filter_wide<add_dense_taps, false>, pack_wide};
  if (shape.residual) return narrow_kernel<PointReader, true>(shape.tile_blocks);
  return shape.pointwise ? narrow_kernel<PointReader, false>(shape.tile_blocks)
                         : narrow_kernel<WindowReader, false>(shape.tile_blocks);
}

FilterKernel depthwise(bool narrow, int stride) {
  if (!narrow) return filter_wide<add_depthwise_taps, false>;
  return stride == 1 ? depthwise_narrow<1> : depthwise_narrow<2>;
}

}  // namespace

const KernelSet kNeonKernels = {dense, depthwise, add, spread};

}  // namespace thermocount::engine

#endif
