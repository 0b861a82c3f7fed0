#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analytics/level.h"
#include "analytics/line_counter.h"
#include "analytics/window.h"
#include "vision/geometry.h"

namespace thermocount::pipeline {

using analytics::CaptureTime;
using analytics::Direction;
using analytics::Level;
using analytics::Moment;
using analytics::UtcTime;
using analytics::Window;

struct ZoneCount {
  std::string name;
  int people = 0;
  std::optional<float> per_m2;
  Level level = Level::kUnknown;
};

enum class CountSource : uint8_t { kBoxes, kDensity, kMixed };

/// Where people stand, in cells over the corrected picture, row by row from its top left.
struct CrowdMap {
  vision::Size cells;
  vision::Point cell;  ///< One cell's size in fractions of the picture; the last may reach beyond it.
  std::vector<float> people;
  std::vector<Level> levels;  ///< Of the ground around each cell; without a ground plane, the scene's.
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
  CountSource count_from = CountSource::kBoxes;
  Level level = Level::kUnknown;        ///< The worst of the scene, the zones and the grid.
  std::shared_ptr<const CrowdMap> map;  ///< Renewed about twice a second; null when `count` is unset.
  std::vector<vision::Box> fixtures;    ///< Left out of `results`, since they show only scenery.
};

struct Crossing {
  UtcTime timestamp;  ///< When the feet passed the line, a little before that was certain.
  std::string line;
  Direction direction = Direction::kLeft;
  std::string class_name;
  int id = 0;
};

enum class Scope : uint8_t { kScene, kZone, kGrid };

/// The whole picture, one zone, or the most crowded cell of the ground.
struct PlaceLevel {
  Scope scope = Scope::kScene;
  std::string zone;  ///< Empty for the other scopes.
  analytics::Crowding crowding;
};

/// A place's level or aggregated flag changed, or its trend began to warn.
struct Alert {
  int64_t sequence = 0;
  UtcTime timestamp;
  PlaceLevel place;
  Level previous = Level::kUnknown;
};

struct Levels {
  UtcTime timestamp;
  Level level = Level::kUnknown;         ///< The worst of the places.
  std::vector<PlaceLevel> places;        ///< The scene, each zone, and the grid if there is a ground plane.
  std::optional<UtcTime> valid_until{};  ///< For a broker, which may keep it after the camera is gone.
};

/// What one frame brought.
struct Events {
  Frame frame;
  std::vector<Crossing> crossings;
  std::optional<Window> window;  ///< One that closed just before this frame.
  std::vector<Alert> alerts;
  std::optional<Levels> levels;  ///< Set at the first frame, and whenever more than the figures changed.
};

enum class State : uint8_t { kOnline, kStale, kOffline };

/// The last numbers given out; 0 before the first.
struct Sequences {
  int64_t window = 0;
  int64_t alert = 0;
};

struct Status {
  State state = State::kOffline;
  std::optional<UtcTime> timestamp;  ///< A last will has none.
  std::string version;
  std::string name;
  std::optional<double> fps;
  Health health;
  std::optional<Sequences> sequences;  ///< A last will has none.
};

}  // namespace thermocount::pipeline
