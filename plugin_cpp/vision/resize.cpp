#include "vision/resize.h"

#include <array>
#include <cmath>
#include <cstring>

#ifdef __ARM_NEON
#include <arm_neon.h>
#endif

namespace thermocount::vision {
namespace {

constexpr int kWeightBits = 7;
constexpr int kBandRows = 64;
constexpr int kTile = 8;
constexpr int kRun = 64;  // Pixels whose sums are kept at once.

int whole_tiles(int length) { return (length + kTile - 1) / kTile * kTile; }

void transpose_tile(const uint8_t* from, ptrdiff_t from_stride, uint8_t* to, ptrdiff_t to_stride) {
#ifdef __ARM_NEON
  const auto zip_rows = [&](int row) {
    return vzip_u8(vld1_u8(from + row * from_stride), vld1_u8(from + (row + 4) * from_stride));
  };
  const uint8x8x2_t rows04 = zip_rows(0);
  const uint8x8x2_t rows15 = zip_rows(1);
  const uint8x8x2_t rows26 = zip_rows(2);
  const uint8x8x2_t rows37 = zip_rows(3);
#pragma GCC unroll 2
  for (int half = 0; half < 2; ++half) {
    const uint8x8x2_t even = vzip_u8(rows04.val[half], rows26.val[half]);
    const uint8x8x2_t odd = vzip_u8(rows15.val[half], rows37.val[half]);
#pragma GCC unroll 2
    for (int quarter = 0; quarter < 2; ++quarter, to += 2 * to_stride) {
      const uint8x8x2_t columns = vzip_u8(even.val[quarter], odd.val[quarter]);
      vst1_u8(to, columns.val[0]);
      vst1_u8(to + to_stride, columns.val[1]);
    }
  }
#else
  for (int y = 0; y < kTile; ++y) {
    for (int x = 0; x < kTile; ++x) to[x * to_stride + y] = from[y * from_stride + x];
  }
#endif
}

/// Both sides are whole tiles.
void transpose(const Picture& from, Picture& to) {
  const PictureView source = from.view();
  const int to_stride = to.size.width;
  uint8_t* const target = to.row(0);
  for (int y = 0; y < source.size.height; y += kTile) {
    for (int x = 0; x < source.size.width; x += kTile) {
      transpose_tile(source.row(y) + x, source.stride, target + ptrdiff_t{x} * to_stride + y, to_stride);
    }
  }
}

/// Up to kRun pixels of one output line.
void blend_run(const uint8_t* source, int stride, const uint8_t* weights, int taps, int length, uint8_t* target) {
#ifdef __ARM_NEON
  if (length == kRun) {
    std::array<uint16x8_t, kRun / 8> sums{};
    for (int tap = 0; tap < taps; ++tap, source += stride) {
      if (weights[tap] == 0) continue;
      const uint8x8_t weight = vdup_n_u8(weights[tap]);
#pragma GCC unroll 8
      for (size_t i = 0; i < sums.size(); ++i) {
        sums[i] = vmlal_u8(sums[i], vld1_u8(source + 8 * i), weight);
      }
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < sums.size(); ++i) {
      vst1_u8(target + 8 * i, vrshrn_n_u16(sums[i], kWeightBits));
    }
    return;
  }
#endif
  std::array<uint16_t, kRun> sums{};
  for (int tap = 0; tap < taps; ++tap, source += stride) {
    const uint8_t weight = weights[tap];
    for (int i = 0; i < length; ++i) sums[i] = static_cast<uint16_t>(sums[i] + source[i] * weight);
  }
  for (int i = 0; i < length; ++i) {
    target[i] = static_cast<uint8_t>((sums[i] + (1 << (kWeightBits - 1))) >> kWeightBits);
  }
}

}  // namespace

Resizer::Taps Resizer::area_taps(int from, int to) {
  const double ratio = static_cast<double>(from) / to;
  const double span = std::max(ratio, 1.0);
  Taps taps;
  taps.count = std::min(from, static_cast<int>(std::ceil(span)) + 1);
  for (int line = 0; line < to; ++line) {
    const double start = std::max(std::min(line * ratio + (ratio - span) / 2, from - span), 0.0);
    const int first = std::min(static_cast<int>(start), from - taps.count);
    // Rounding the running total, not each weight, keeps the sum exact.
    const auto weight_before = [&](int edge) {
      return std::lround(std::clamp((edge - start) / span, 0.0, 1.0) * (1 << kWeightBits));
    };
    taps.first.push_back(first);
    for (int input = first; input < first + taps.count; ++input) {
      taps.weights.push_back(static_cast<uint8_t>(weight_before(input + 1) - weight_before(input)));
    }
  }
  return taps;
}

Resizer::Resizer(Size from, Size to)
    : to_(to),
      rows_(area_taps(from.height, to.height)),
      columns_(area_taps(from.width, to.width)),
      band_({whole_tiles(from.width), kBandRows}),
      turned_band_({kBandRows, whole_tiles(from.width)}),
      turned_result_({kBandRows, whole_tiles(to.width)}),
      result_({whole_tiles(to.width), kBandRows}) {}

void Resizer::blend_rows(PictureView source, const Taps& taps, int line, uint8_t* target) {
  const uint8_t* first = source.row(taps.first[line]);
  const uint8_t* weights = taps.weights.data() + ptrdiff_t{line} * taps.count;
  const int length = std::min(kRun, source.size.width);
  for (int next = 0; next < source.size.width; next += kRun) {
    const int x = std::min(next, source.size.width - length);  // The last run overlaps.
    blend_run(first + x, source.stride, weights, taps.count, length, target + x);
  }
}

void Resizer::resize(PictureView source, Picture& target) {
  for (int top = 0; top < to_.height; top += kBandRows) {
    const int rows = std::min(kBandRows, to_.height - top);
    for (int y = 0; y < rows; ++y) blend_rows(source, rows_, top + y, band_.row(y));
    transpose(band_, turned_band_);
    for (int x = 0; x < to_.width; ++x) {
      blend_rows(turned_band_.view(), columns_, x, turned_result_.row(x));
    }
    transpose(turned_result_, result_);
    for (int y = 0; y < rows; ++y) std::memcpy(target.row(top + y), result_.row(y), to_.width);
  }
}

}  // namespace thermocount::vision
