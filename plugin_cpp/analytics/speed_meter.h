#pragma once

#include <unordered_map>

#include "analytics/ground.h"
#include "analytics/window.h"

namespace thermocount::analytics {

/// Measures walking in straight stretches of a second or more. From frame to frame, the trembling
/// of a box would add to the distance.
class SpeedMeter {
 public:
  void update(int id, CaptureTime now, const GroundPlace& place, Window& window);
  void forget(int id) { starts_.erase(id); }

 private:
  struct Start {
    CaptureTime time;
    Point metres;
  };
  std::unordered_map<int, Start> starts_;
};

}  // namespace thermocount::analytics
