#include "analytics/fixtures.h"

#include <array>

#include "analytics/cells.h"

namespace thermocount::analytics {
namespace {

using namespace std::chrono_literals;

constexpr auto kTimeToStir = 10s;  // For people who were there from the start.
constexpr auto kLearnEvery = 2s;
constexpr float kLongestStepS = 10;
constexpr float kMemoryS = 60;            // Sun and shade change the scenery.
constexpr float kOccupiedMemoryS = 1200;  // So does a car that parks.
// How far a fixture may differ from the background: in grey levels, and as a share of its contrast.
constexpr float kMostGreyApart = 4;
constexpr float kMostShareApart = 0.2F;
// Of a fixture over the whole picture's. Someone who stays leaves a faint copy in the background.
constexpr float kMostGain = 1.3F;

/// With a rim of one pixel, so that the outline counts.
CellBlock block_under(const Box& box, Size picture, Size thumbnail) {
  const auto at = [](float edge, int from, int to, int more) {
    return std::clamp(static_cast<int>(edge * static_cast<float>(to) / static_cast<float>(from)) + more, 0, to);
  };
  return {at(box.left, picture.width, thumbnail.width, -1), at(box.top, picture.height, thumbnail.height, -1),
          at(box.right, picture.width, thumbnail.width, 2), at(box.bottom, picture.height, thumbnail.height, 2)};
}

/// A block of the picture as the background times a gain, plus an offset: a thermal camera keeps changing both.
struct Fit {
  float gain = 0;
  float variance = 0;
  float unexplained = 0;  // Of the variance.
};

Fit fit(const vision::Picture& thumbnail, const std::vector<float>& background, const CellBlock& block) {
  const auto [left, top, right, bottom] = block;
  const int width = thumbnail.size.width;
  float sum_now = 0;
  float sum_old = 0;
  float now_now = 0;
  float old_old = 0;
  float now_old = 0;
  for (int y = top; y < bottom; ++y) {
    for (int at = y * width + left; at < y * width + right; ++at) {
      const float now = thumbnail.pixels[at];
      const float old = background[at];
      sum_now += now;
      sum_old += old;
      now_now += now * now;
      old_old += old * old;
      now_old += now * old;
    }
  }
  const float each = 1 / static_cast<float>(std::max(1, (right - left) * (bottom - top)));
  const auto spread = [each](float both, float one, float other) { return (both - one * other * each) * each; };
  const float variance = spread(now_now, sum_now, sum_now);
  const float shared = spread(now_old, sum_now, sum_old);
  const float gain = shared / std::max(spread(old_old, sum_old, sum_old), 1.F);
  return {gain, variance, variance - gain * shared};
}

}  // namespace

bool Fixtures::shows_background(const vision::Picture& thumbnail, const Box& box, Size picture) const {
  const auto [gain, variance, unexplained] = fit(thumbnail, background_, block_under(box, picture, size_));
  return gain > 0 && gain <= kMostGain * gain_ &&
         unexplained <= std::min(kMostGreyApart * kMostGreyApart, kMostShareApart * kMostShareApart * variance);
}

void Fixtures::learn(float step_s, const vision::Picture& thumbnail, Size picture,
                     const std::vector<Detection>& detections) {
  gain_ = fit(thumbnail, background_, {0, 0, size_.width, size_.height}).gain;
  occupied_.assign(background_.size(), 0);
  for (const Detection& detection : detections) {
    if (shows_background(thumbnail, detection.box, picture)) continue;
    const auto [left, top, right, bottom] = block_under(detection.box, picture, size_);
    for (int y = top; y < bottom; ++y) std::fill_n(occupied_.begin() + y * size_.width + left, right - left, 1);
  }
  const std::array shares{step_s / kMemoryS, step_s / kOccupiedMemoryS};
  for (size_t at = 0; at < background_.size(); ++at) {
    background_[at] += shares[occupied_[at]] * (static_cast<float>(thumbnail.pixels[at]) - background_[at]);
  }
}

std::vector<Detection> Fixtures::take_out(CaptureTime now, const vision::Picture& thumbnail, Size picture,
                                          std::vector<Detection>& detections, float least, float sure) {
  if (thumbnail.size != size_ || now < learnt_) {
    size_ = thumbnail.size;
    background_.assign(thumbnail.pixels.begin(), thumbnail.pixels.end());
    began_ = learnt_ = now;
  }
  if (now - learnt_ >= kLearnEvery) {
    learn(std::min(seconds(now - learnt_), kLongestStepS), thumbnail, picture, detections);
    learnt_ = now;
  }
  std::vector<Detection> fixtures;
  if (now - began_ < kTimeToStir) return fixtures;
  const auto take = [&](const Detection& found) {
    if (found.confidence < least || found.confidence >= sure || !shows_background(thumbnail, found.box, picture)) {
      return false;
    }
    fixtures.push_back(found);
    return true;
  };
  detections.erase(std::remove_if(detections.begin(), detections.end(), take), detections.end());
  return fixtures;
}

}  // namespace thermocount::analytics
