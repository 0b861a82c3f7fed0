#include "vision/picture_checks.h"

#include <cstdlib>
#include <numeric>

namespace thermocount::vision {
namespace {

constexpr int kFlatRange = 8;
constexpr int kNoisyRange = 32;
constexpr int kLeastChange = 5;
constexpr int kMostChange = 24;
constexpr int kColourfulness = 24;
constexpr int kChromaStep = 8;

int mean(int64_t sum, size_t count) { return static_cast<int>(static_cast<float>(sum) / static_cast<float>(count)); }

}  // namespace

const Picture& Thumbnail::update(PictureView picture, Size size) {
  size = {std::clamp(size.width, 1, picture.size.width), std::clamp(size.height, 1, picture.size.height)};
  if (picture.size != source_ || size != picture_.size) {
    source_ = picture.size;
    shrinker_.emplace(source_, size);
    picture_ = Picture(size);
  }
  shrinker_->shrink(picture, picture_);
  return picture_;
}

bool is_featureless(const Picture& thumbnail) {
  const std::vector<uint8_t>& pixels = thumbnail.pixels;
  uint8_t darkest = pixels.front();
  uint8_t brightest = darkest;
  int steps = 0;
  for (size_t i = 1; i < pixels.size(); ++i) {
    darkest = std::min(darkest, pixels[i]);
    brightest = std::max(brightest, pixels[i]);
    steps += std::abs(pixels[i] - pixels[i - 1]);
  }
  // Pure noise spans about seven of its mean steps; anything in the picture adds to the range alone.
  const int noise_range = mean(int64_t{9} * steps, pixels.size());
  return brightest - darkest <= std::clamp(noise_range, kFlatRange, kNoisyRange);
}

bool has_changed(const Picture& before, const Picture& after) {
  if (before.size != after.size) return true;
  const size_t count = after.pixels.size();
  const auto total = [](const Picture& picture) {
    return std::accumulate(picture.pixels.begin(), picture.pixels.end(), 0);
  };
  const int brightening = mean(total(after) - total(before), count);
  int largest = 0;
  int sum = 0;
  for (size_t i = 0; i < count; ++i) {
    const int change = std::abs(after.pixels[i] - before.pixels[i] - brightening);
    largest = std::max(largest, change);
    sum += change;
  }
  // The largest of some thousand noisy values is five times their mean size.
  return largest > std::clamp(mean(int64_t{7} * sum, count), kLeastChange, kMostChange);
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
