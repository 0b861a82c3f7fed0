#pragma once

#include <map>
#include <string>
#include <vector>

#include "axis/events.h"
#include "pipeline/events.h"
#include "pipeline/site.h"
#include "service/facts.h"
#include "service/problems.h"

namespace thermocount::app {

/// Turns frames into the Axis events that the camera's rules and a video management system react to.
class RuleEvents {
 public:
  /// Throws axis::PlatformError if the camera has no event library.
  RuleEvents(service::Problems& problems, service::Facts& facts);
  RuleEvents(const RuleEvents&) = delete;
  RuleEvents& operator=(const RuleEvents&) = delete;
  /// Lowers whatever is raised.
  ~RuleEvents();

  /// Call it before the first update. Only the events of zones that are gone are lowered.
  void apply(const pipeline::Site& site);
  void update(const pipeline::Frame& frame, const std::vector<pipeline::Crossing>& crossings,
              const pipeline::Levels& levels, pipeline::CaptureTime now);

 private:
  /// Sends only a change.
  void set(size_t event, int value);
  /// Raises the three events from `first` up to `level`, and lowers the rest. The fourth is `unknown`.
  void set_levels(size_t first, pipeline::Level level, bool unknown);
  void follow(const pipeline::Levels& levels);
  size_t zone_event(size_t zone) const;

  std::vector<std::string> lines_;
  std::vector<std::string> zones_;
  std::vector<axis::EventType> types_;
  std::vector<int> values_;
  std::map<std::string, pipeline::CaptureTime> occupied_until_;
  std::map<std::pair<pipeline::Scope, std::string>, analytics::Crowding> last_known_;
  pipeline::CaptureTime count_due_ = pipeline::CaptureTime::min();
  pipeline::CaptureTime retry_due_ = pipeline::CaptureTime::min();
  axis::EventSender sender_;
};

}  // namespace thermocount::app
