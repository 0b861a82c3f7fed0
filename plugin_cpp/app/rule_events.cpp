#include "app/rule_events.h"

#include <algorithm>

namespace thermocount::app {
namespace {

using namespace std::chrono_literals;

// The order of declaration: these two, then a left and a right for each line, then the zones.
enum : size_t { kCount, kNoVideo, kFirstLine };

constexpr auto kCountInterval = 1s;
/// Someone missed for a few frames must not end a recording.
constexpr auto kZoneHold = 2s;

template <typename Place>
std::vector<std::string> names_of(const std::vector<Place>& places) {
  std::vector<std::string> names;
  for (const Place& place : places) names.push_back(place.name);
  return names;
}

}  // namespace

RuleEvents::RuleEvents(const pipeline::Site& site, service::Problems& problems)
    : lines_(names_of(site.lines)),
      zones_(names_of(site.zones)),
      occupied_until_(zones_.size(), pipeline::CaptureTime::min()),
      sender_([&problems](const std::string& cause) {
        problems.raise("events", "The camera refused an event: " + cause);
      }) {
  std::vector<axis::EventType> types{{"Count", "ThermoCount: number of people", "", "", "people", false},
                                     {"NoVideo", "ThermoCount: no usable video", "", "", "active", true}};
  for (const std::string& line : lines_) {
    types.push_back({"CrossedLeft", "ThermoCount: line crossed to the left", "line", line, "people", false});
    types.push_back({"CrossedRight", "ThermoCount: line crossed to the right", "line", line, "people", false});
  }
  for (const std::string& zone : zones_) {
    types.push_back({"ZoneOccupied", "ThermoCount: zone occupied", "zone", zone, "active", true});
  }
  values_.resize(types.size());
  values_[kCount] = -1;
  sender_.declare(std::move(types));
}

RuleEvents::~RuleEvents() {
  set(kNoVideo, 0);
  for (size_t zone = 0; zone < zones_.size(); ++zone) set(zone_event(zone), 0);
}

bool RuleEvents::fits(const pipeline::Site& site) const {
  return lines_ == names_of(site.lines) && zones_ == names_of(site.zones);
}

void RuleEvents::update(const pipeline::Frame& frame, const std::vector<pipeline::Crossing>& crossings,
                        pipeline::CaptureTime now) {
  set(kNoVideo, frame.count ? 0 : 1);
  // Without video nothing is known, so the count and the zones stay as they were.
  if (!frame.count) return;
  if (now >= count_due_ && *frame.count != values_[kCount]) {
    set(kCount, *frame.count);
    count_due_ = now + kCountInterval;
  }
  for (const pipeline::Crossing& crossing : crossings) {
    const size_t line = std::find(lines_.begin(), lines_.end(), crossing.line) - lines_.begin();
    if (crossing.class_name != "person" || line == lines_.size()) continue;
    sender_.send(kFirstLine + 2 * line + (crossing.direction == pipeline::Direction::kRight ? 1 : 0), 1);
  }
  for (size_t zone = 0; zone < std::min(zones_.size(), frame.zones.size()); ++zone) {
    if (frame.zones[zone].people > 0) occupied_until_[zone] = now + kZoneHold;
    set(zone_event(zone), now < occupied_until_[zone] ? 1 : 0);
  }
}

void RuleEvents::set(size_t event, int value) {
  if (values_[event] != value) sender_.send(event, value);
  values_[event] = value;
}

size_t RuleEvents::zone_event(size_t zone) const { return kFirstLine + 2 * lines_.size() + zone; }

}  // namespace thermocount::app
