#pragma once

#include <unordered_map>

#include "analytics/window.h"

namespace thermocount::analytics {

/// Times how long people stay in one place. A visit is added to the totals, whole, when it ends.
class Visits {
 public:
  void seen_inside(int id, CaptureTime now);

  /// A moment outside, as at the edge of a zone, does not end a visit.
  void seen_outside(int id, CaptureTime now, PresenceTotals& totals);

  void end(int id, PresenceTotals& totals);

 private:
  struct Visit {
    CaptureTime first;
    CaptureTime last;
    std::chrono::microseconds step = std::chrono::microseconds::max();  // The shortest between frames.
  };
  std::unordered_map<int, Visit> visits_;
};

}  // namespace thermocount::analytics
