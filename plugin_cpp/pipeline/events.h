#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analytics/line_counter.h"
#include "analytics/window.h"
#include "vision/geometry.h"

namespace thermocount::pipeline {

using analytics::CaptureTime;
using analytics::Direction;
using analytics::Moment;
using analytics::UtcTime;
using analytics::Window;

struct ZoneCount {
  std::string name;
  int people = 0;
  std::optional<float> per_m2;
};

/// What is wrong with the picture, if anything.
struct Health {
  bool frozen = false;
  bool featureless = false;
  bool colour_palette = false;
  bool view_shifted = false;
  bool people_too_small = false;
  bool too_slow_to_track = false;

  /// When false, counts are null and the status is stale.
  bool usable() const { return !frozen && !featureless; }
};

struct Frame {
  UtcTime timestamp;
  double extime_s = 0;  ///< The core has no clock: the caller fills this in.
  vision::Size size;
  std::optional<int> count;                ///< Unset when the picture is unusable.
  std::vector<vision::Detection> results;  ///< Best first.
  std::vector<std::string> classes;        ///< The names behind `class_index`.
  std::vector<ZoneCount> zones;
  Health health;
  std::string source;  ///< A file's name; empty on a camera.
};

struct Crossing {
  UtcTime timestamp;  ///< When the feet passed the line, a little before that was certain.
  std::string line;
  Direction direction = Direction::kLeft;
  std::string class_name;
  int id = 0;
};

/// What one frame brought.
struct Events {
  Frame frame;
  std::vector<Crossing> crossings;
  std::optional<Window> window;  ///< One that closed just before this frame.
};

enum class State : uint8_t { kOnline, kStale, kOffline };

struct Status {
  State state = State::kOffline;
  std::optional<UtcTime> timestamp;  ///< A last will has none.
  std::string version;
  std::string name;
  std::optional<double> fps;
  Health health;
};

}  // namespace thermocount::pipeline
