#pragma once

#include <deque>
#include <optional>

#include "analytics/level.h"
#include "analytics/trend.h"

namespace thermocount::analytics {

/// A crowd is highly aggregated above both of these.
inline constexpr float kAggregatedPeople = 50;
inline constexpr float kAggregatedPerM2 = 2;

/// What a place is judged by: the worse of its head count and its people a square metre.
struct Rules {
  std::optional<Thresholds> people;
  Thresholds per_m2 = kUsualPerM2;
  std::optional<float> area_m2;
  bool is_peak = false;  ///< The place is whichever of many is the fullest.

  /// For a place with limits of its `own` on a `site`, whose ground plane may give it an area.
  static Rules of(const CrowdLimits& own, const CrowdLimits& site, std::optional<float> ground_m2);
};

/// One look at a place.
struct Reading {
  float people = 0;
  float on_area = 0;           ///< Those of them who stand on the rules' area.
  float aggregate_per_m2 = 0;  ///< More than kAggregatedPeople stand this densely; 0 leaves it to the mean.
  float unjudged = 0;          ///< People whose ground cannot be told, or who may be none.
  bool out_of_sight = false;   ///< Most of the place is too far away, or masked.
};

/// Turns the readings of one place into levels that rise at once and fall slowly, and a forecast.
class LevelWatch {
 public:
  /// New rules take effect with the next reading, with no slow fall from the old.
  void set_rules(const Rules& rules);

  /// What the last alert said, before a restart.
  void resume(const Crowding& told);

  /// Takes a reading about twice a second, or none if the video is lost. When an alert is due, it
  /// gives the level of the one before.
  std::optional<Level> update(CaptureTime now, const std::optional<Reading>& reading);

  const Crowding& crowding() const { return crowding_; }

 private:
  /// Turns on above a threshold, and off once the value has stayed away from it.
  class Latch {
   public:
    /// If it `lingers`, it stays on for longer when it comes back soon after turning off.
    bool update(CaptureTime now, float value, float threshold, bool lingers = false);
    /// Turns it on, to stay so only if the next value is near the threshold.
    void resume(CaptureTime now);

   private:
    bool on_ = false;
    bool came_back_ = false;
    std::optional<CaptureTime> off_at_;
    CaptureTime above_at_;
    CaptureTime near_at_;
  };

  /// Follows a count against its three thresholds.
  struct Gauge {
    std::array<Latch, 3> latches;
    Trend trend;

    int passed(CaptureTime now, float people, const Thresholds& thresholds, bool is_peak = false);
  };

  struct Forecast {
    int passed;
    CaptureTime made_at;
    float left_s;
  };

  /// What new rules leave as it is.
  struct Memory {
    std::optional<Crowding> told;
    Level last_seen = Level::kUnknown;
    bool restarted = false;
    bool in_gap = false;
    std::optional<CaptureTime> gap_ended;
  };

  void resume_latches(CaptureTime now, const Crowding& told);
  float most_unjudged() const;
  Reading steadied(CaptureTime now, const Reading& reading);
  void judge(CaptureTime now, const Reading& reading);
  void look_ahead(CaptureTime now, int passed, const Thresholds& on_area);

  Rules rules_;
  std::deque<std::pair<CaptureTime, Reading>> recent_;
  Gauge heads_;
  Gauge density_;
  Latch aggregated_;
  Latch unjudged_crowd_;
  std::optional<Forecast> forecast_;
  bool forecast_is_news_ = false;
  Crowding crowding_;
  Memory memory_;
};

}  // namespace thermocount::analytics
