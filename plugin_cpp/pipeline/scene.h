#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analytics/tracker.h"
#include "pipeline/events.h"
#include "pipeline/site.h"

namespace thermocount::pipeline {

/// Boxes in; tracks, crossings, zones and windows out. It does no I/O and has no clock and no lock.
class Scene {
 public:
  /// Boxes from `confidence` up are reported and start tracks; weaker ones only continue them.
  Scene(const Site& site, std::vector<std::string> classes, float confidence,
        const analytics::TrackerTuning& tuning = {});
  Scene(Scene&&) noexcept;
  Scene& operator=(Scene&&) noexcept;
  ~Scene();

  /// New settings. Tracks and the open window's totals stay.
  void apply(const Site& site, float confidence);

  /// `size` is the corrected picture's, which the boxes refer to.
  Events update(Moment now, vision::Size size, std::vector<vision::Detection> detections);

  /// Lets time pass with no usable frame. Call it about once a second; it gives a window that closed.
  std::optional<Window> tick(Moment now);

  /// The window so far, to show or to save against a power cut; unset before the first call.
  std::optional<Window> open_window() const;

  /// Ends a recording at `now`: visits end, and the open window closes.
  std::vector<Window> finish(Moment now);

  /// Before the first frame, after a restart: numbers windows from `next_sequence`, and carries on
  /// with a saved open window, which the next call closes if its time has passed.
  void resume(int64_t next_sequence, std::optional<Window> open);

  const std::vector<std::string>& classes() const;

  /// Whether the box is one that the site's masks hide, in a picture of the last frame's size.
  bool is_masked(const vision::Detection& detection) const;

  /// The tracks after the last frame.
  const std::vector<analytics::Track>& tracks() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace thermocount::pipeline
