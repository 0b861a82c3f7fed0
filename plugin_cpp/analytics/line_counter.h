#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "analytics/places.h"
#include "analytics/time.h"
#include "analytics/tuning.h"

namespace thermocount::analytics {

enum class Direction : uint8_t { kLeft, kRight };

struct Passage {
  Direction direction;
  CaptureTime time;  ///< When the feet were on the line.
};

/// Finds who crosses one line. A side changes only once the feet are well past the line and well
/// away from where they came, so neither waiting on it nor a swaying pole counts.
class LineCounter {
 public:
  LineCounter(const Line& line, Size picture, const TrackerTuning& tuning = {});

  std::optional<Passage> update(int id, CaptureTime now, Point feet, float body_height);
  void forget(int id) { walkers_.erase(id); }

 private:
  struct Walker {
    Point last;  // x is the distance to the right of the line, y the way along it.
    CaptureTime last_time;
    float side = 1;        // +1 is right.
    float depth = 0;       // The farthest reached on that side.
    bool through = false;  // The last step over was between the line's ends.
    CaptureTime stepped_over;
  };

  Point from_;
  Point along_;
  float length_;
  float margin_;
  float run_;
  std::unordered_map<int, Walker> walkers_;
};

}  // namespace thermocount::analytics
