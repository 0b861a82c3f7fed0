#include "vision/picture_checks.h"

#include <cstdlib>
#include <numeric>

namespace thermocount::vision {
namespace {

constexpr int kFoggyRange = 48;
constexpr int kSpotRadius = 2;
constexpr int kFaintestOutlier = 5;
constexpr int kStrongestNoise = 24;
constexpr int kColourfulness = 24;
constexpr int kChromaStep = 8;
constexpr size_t kSampleStep = 127;

int mean(int64_t sum, size_t count) { return static_cast<int>(static_cast<float>(sum) / static_cast<float>(count)); }

/// Of differences in grey, most of which are noise.
struct Spread {
  int largest = 0;
  int sum = 0;

  void add(int difference) {
    largest = std::max(largest, std::abs(difference));
    sum += std::abs(difference);
  }
  /// The largest of some thousand noisy values is only five times their mean size.
  bool has_outlier(size_t count) const {
    return largest > std::clamp(mean(int64_t{7} * sum, count), kFaintestOutlier, kStrongestNoise);
  }
};

}  // namespace

const Picture& Thumbnail::update(PictureView picture, Size size) {
  size = {std::clamp(size.width, 1, picture.size.width), std::clamp(size.height, 1, picture.size.height)};
  if (picture.size != source_ || size != picture_.size) {
    source_ = picture.size;
    resizer_.emplace(source_, size);
    picture_ = Picture(size);
  }
  resizer_->resize(picture, picture_);
  return picture_;
}

bool is_featureless(const Picture& thumbnail) {
  uint8_t darkest = UINT8_MAX;
  uint8_t brightest = 0;
  for (const uint8_t grey : thumbnail.pixels) {
    darkest = std::min(darkest, grey);
    brightest = std::max(brightest, grey);
  }
  if (brightest - darkest > kFoggyRange) return false;

  // Fog and a lens cap leave gentle slopes, so only a spot that differs from those around it counts.
  const PictureView view = thumbnail.view();
  Spread spots;
  for (int y = kSpotRadius; y + kSpotRadius < view.size.height; ++y) {
    const uint8_t* row = view.row(y);
    const uint8_t* above = view.row(y - kSpotRadius);
    const uint8_t* below = view.row(y + kSpotRadius);
    for (int x = kSpotRadius; x + kSpotRadius < view.size.width; ++x) {
      spots.add(row[x] - (row[x - kSpotRadius] + row[x + kSpotRadius] + above[x] + below[x] + 2) / 4);
    }
  }
  return !spots.has_outlier(thumbnail.pixels.size());
}

bool has_changed(const Picture& before, const Picture& after) {
  if (before.size != after.size) return true;
  const size_t count = after.pixels.size();
  const auto total = [](const Picture& picture) {
    return std::accumulate(picture.pixels.begin(), picture.pixels.end(), 0);
  };
  const int brightening = mean(total(after) - total(before), count);
  Spread changes;
  for (size_t i = 0; i < count; ++i) changes.add(after.pixels[i] - before.pixels[i] - brightening);
  return changes.has_outlier(count);
}

bool is_next_take(const Picture& before, const Picture& after) {
  if (before.size != after.size) return false;
  int largest = 0;
  size_t changed = 0;
  for (size_t i = 0; i < after.pixels.size(); i += kSampleStep) {
    const int difference = std::abs(after.pixels[i] - before.pixels[i]);
    largest = std::max(largest, difference);
    if (difference > kStrongestNoise) ++changed;
  }
  return largest > 1 && 4 * changed < after.pixels.size() / kSampleStep;
}

bool is_coloured(PictureView chroma) {
  int samples = 0;
  int coloured = 0;
  for (int y = 0; y < chroma.size.height; y += kChromaStep) {
    const uint8_t* row = chroma.row(y);
    for (int x = 0; x + 1 < chroma.size.width; x += 2 * kChromaStep, ++samples) {
      if (std::abs(row[x] - 128) + std::abs(row[x + 1] - 128) > kColourfulness) ++coloured;
    }
  }
  return 4 * coloured > samples;
}

}  // namespace thermocount::vision
