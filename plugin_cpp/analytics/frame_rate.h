#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "analytics/time.h"

namespace thermocount::analytics {

/// The lowest rate at which docs/insights.md shows tracking to work.
inline constexpr float kLeastTrackingFps = 1.5F;

/// The usual time between frames: the median of the last few, which one gap does not move.
class FrameRate {
 public:
  void add(CaptureTime frame) {
    if (last_) {
      std::rotate(steps_.rbegin(), steps_.rbegin() + 1, steps_.rend());
      steps_.front() = frame - *last_;
      known_ = std::min(known_ + 1, static_cast<int>(steps_.size()));
      auto sorted = steps_;
      std::nth_element(sorted.begin(), sorted.begin() + (known_ - 1) / 2, sorted.begin() + known_);
      step_ = sorted[(known_ - 1) / 2];
      // Jitter around the limit must not turn tracking off and on.
      too_slow_ = seconds(step_) * kLeastTrackingFps > (too_slow_ ? 1.01F : 1.15F);
    }
    last_ = frame;
  }

  /// Zero until the second frame.
  std::chrono::microseconds step() const { return step_; }
  bool too_slow_to_track() const { return too_slow_; }

 private:
  std::optional<CaptureTime> last_;
  std::array<std::chrono::microseconds, 5> steps_{};
  int known_ = 0;
  std::chrono::microseconds step_{};
  bool too_slow_ = false;
};

}  // namespace thermocount::analytics
