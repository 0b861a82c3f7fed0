#include "app/rule_events.h"

#include <algorithm>
#include <array>

namespace thermocount::app {
namespace {

using namespace std::chrono_literals;

using pipeline::Level;

struct LevelEvent {
  Level level;
  const char* name;
};
constexpr std::array<LevelEvent, 3> kLevelEvents{
    {{Level::kElevated, "Elevated"}, {Level::kHigh, "High"}, {Level::kCritical, "Critical"}}};

constexpr size_t kEventsOfALevel = kLevelEvents.size() + 1;  // The last is for an unknown one.

// The order of declaration: these, then a left and a right for each line, then for each zone
// whether it is occupied and its levels.
enum : size_t { kCount, kNoVideo, kAggregated, kForecast, kFirstLevel, kFirstLine = kFirstLevel + kEventsOfALevel };
constexpr size_t kEventsOfAZone = 1 + kEventsOfALevel;

constexpr auto kRetryInterval = 2s;
constexpr auto kCountInterval = 1s;
/// Someone missed for a few frames must not end a recording.
constexpr auto kZoneHold = 2s;

template <typename Place>
std::vector<std::string> names_of(const std::vector<Place>& places) {
  std::vector<std::string> names;
  for (const Place& place : places) names.push_back(place.name);
  return names;
}

void add_level_types(std::vector<axis::EventType>& types, const std::string& prefix, const std::string& zone) {
  const auto add = [&](const char* name, const std::string& state) {
    const std::string what = std::string(zone.empty() ? "crowd" : "zone's") + " level is " + state;
    types.push_back({prefix + name, "ThermoCount: " + what, zone.empty() ? "" : "zone", zone, "active", true});
  };
  for (const auto& [level, name] : kLevelEvents) add(name, std::string("at least ") + name_of(level));
  add("Unknown", "unknown");
}

void report(const axis::EventTally& tally, service::Problems& problems, service::Facts& facts) {
  facts.note("events", std::to_string(tally.accepted) + " of " + std::to_string(tally.types) + " kinds accepted; " +
                           std::to_string(tally.sent) + " sent; " + std::to_string(tally.refusals) + " refusals");
  if (tally.refusal.empty()) return problems.clear("events", "The camera takes events again.");
  problems.raise("events", "The camera refuses events (" + tally.refusal + "). They are kept, and tried again.");
}

}  // namespace

RuleEvents::RuleEvents(service::Problems& problems, service::Facts& facts)
    : sender_([&problems, &facts](const axis::EventTally& tally) { report(tally, problems, facts); }) {}

void RuleEvents::apply(const pipeline::Site& site) {
  lines_ = names_of(site.lines);
  zones_ = names_of(site.zones);
  std::vector<axis::EventType> types{
      {"Count", "ThermoCount: number of people", "", "", "people", false},
      {"NoVideo", "ThermoCount: no usable video", "", "", "active", true},
      {"CrowdAggregated", "ThermoCount: highly aggregated crowd", "", "", "active", true},
      {"CrowdForecast", "ThermoCount: the next crowd level is near", "", "", "active", true}};
  add_level_types(types, "Crowd", "");
  for (const std::string& line : lines_) {
    types.push_back({"CrossedLeft", "ThermoCount: line crossed to the left", "line", line, "people", false});
    types.push_back({"CrossedRight", "ThermoCount: line crossed to the right", "line", line, "people", false});
  }
  for (const std::string& zone : zones_) {
    types.push_back({"ZoneOccupied", "ThermoCount: zone occupied", "zone", zone, "active", true});
    add_level_types(types, "Zone", zone);
  }
  if (types == types_) return;

  std::vector<int> values(types.size());
  values[kCount] = -1;
  for (size_t old = 0; old < types_.size(); ++old) {
    if (const auto kept = std::find(types.begin(), types.end(), types_[old]); kept != types.end()) {
      values[kept - types.begin()] = values_[old];
    } else if (types_[old].stateful) {
      set(old, 0);
      occupied_until_.erase(types_[old].source);
      last_known_.erase({pipeline::Scope::kZone, types_[old].source});
    }
  }
  values_ = std::move(values);
  types_ = types;
  sender_.declare(std::move(types));
}

RuleEvents::~RuleEvents() {
  // Crossings are never raised.
  for (size_t event = kNoVideo; event < values_.size(); ++event) set(event, 0);
}

void RuleEvents::update(const pipeline::Frame& frame, const std::vector<pipeline::Crossing>& crossings,
                        const pipeline::Levels& levels, pipeline::CaptureTime now) {
  if (now >= retry_due_) {
    sender_.retry();
    retry_due_ = now + kRetryInterval;
  }
  follow(levels);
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
    auto& until = occupied_until_.try_emplace(zones_[zone], now).first->second;
    if (frame.zones[zone].people > 0) until = now + kZoneHold;
    set(zone_event(zone), now < until ? 1 : 0);
  }
}

void RuleEvents::follow(const pipeline::Levels& levels) {
  Level worst = Level::kNormal;
  bool any_unknown = false;
  bool aggregated = false;
  bool forecast = false;
  size_t zone = 0;
  for (const pipeline::PlaceLevel& place : levels.places) {
    analytics::Crowding& known = last_known_[{place.scope, place.zone}];
    const bool unknown = place.crowding.level == Level::kUnknown;
    // Not knowing lowers nothing.
    if (!unknown) known = place.crowding;
    any_unknown = any_unknown || unknown;
    worst = std::max(worst, known.level);
    aggregated = aggregated || known.aggregated;
    forecast = forecast || known.next_level_s;
    if (place.scope == pipeline::Scope::kZone && zone < zones_.size()) {
      set_levels(zone_event(zone++) + 1, known.level, unknown);
    }
  }
  set_levels(kFirstLevel, worst, any_unknown);
  set(kAggregated, aggregated ? 1 : 0);
  set(kForecast, forecast ? 1 : 0);
}

void RuleEvents::set_levels(size_t first, Level level, bool unknown) {
  for (const LevelEvent& event : kLevelEvents) set(first++, level >= event.level ? 1 : 0);
  set(first, unknown ? 1 : 0);
}

void RuleEvents::set(size_t event, int value) {
  if (values_[event] != value) sender_.send(event, value);
  values_[event] = value;
}

size_t RuleEvents::zone_event(size_t zone) const { return kFirstLine + 2 * lines_.size() + kEventsOfAZone * zone; }

}  // namespace thermocount::app
