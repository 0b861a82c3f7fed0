#include "pipeline/scene.h"

#include <utility>

#include "analytics/polygon.h"
#include "analytics/speed_meter.h"
#include "analytics/visits.h"
#include "analytics/window_keeper.h"

namespace thermocount::pipeline {

using analytics::Assignment;
using analytics::Track;
using vision::Box;
using vision::Detection;
using vision::Point;
using vision::Size;

namespace {

struct Zone {
  analytics::Region region;
  std::optional<float> area_m2;
  analytics::Visits visits;
};

/// The feet of a box that is cut off by the picture's edge are somewhere else.
bool is_cut_off(const Box& box, Size picture) {
  return box.left <= 0 || box.right >= static_cast<float>(picture.width) ||
         box.bottom >= static_cast<float>(picture.height);
}

int heat_cell(Point feet, Size picture) {
  const auto cell = [](float position, int length, int cells) {
    return std::min(cells - 1, static_cast<int>(position * static_cast<float>(cells) / static_cast<float>(length)));
  };
  return cell(feet.y, picture.height, analytics::kHeatRows) * analytics::kHeatColumns +
         cell(feet.x, picture.width, analytics::kHeatColumns);
}

template <typename Place, typename Same>
std::optional<size_t> find_place(const std::vector<Place>& places, Same same) {
  const auto found = std::find_if(places.begin(), places.end(), same);
  if (found == places.end()) return std::nullopt;
  return found - places.begin();
}

}  // namespace

struct Scene::Parts {
  Site site;
  std::vector<std::string> classes;
  int person = -1;
  float confidence = 0;
  Size size{1, 1};

  analytics::Tracker tracker;
  analytics::FrameRate rate;
  analytics::WindowKeeper windows;
  std::optional<analytics::GroundPlane> ground;
  std::vector<analytics::Region> masks;
  std::vector<analytics::LineCounter> lines;
  std::vector<Zone> zones;
  analytics::Visits visits;
  analytics::SpeedMeter speeds;
  vision::PointGrid neighbours;

  /// Lines and zones that are as they were in `old` keep what they know of the people on them.
  void lay_out(const Site& old) {
    ground = analytics::GroundPlane::from(site.ground, size);
    speeds = {};
    masks.clear();
    for (const auto& mask : site.masks) masks.emplace_back(mask.polygon, size);

    auto old_lines = std::exchange(lines, {});
    for (const auto& line : site.lines) {
      const auto kept = find_place(old.lines, [&](const analytics::Line& other) {
        return other.name == line.name && other.from == line.from && other.to == line.to;
      });
      lines.push_back(kept ? std::move(old_lines[*kept]) : analytics::LineCounter(line, size, tracker.tuning()));
    }
    auto old_zones = std::exchange(zones, {});
    for (const auto& area : site.zones) {
      Zone& zone = zones.emplace_back(Zone{{area.polygon, size}, {}, {}});
      if (ground) zone.area_m2 = ground->area_m2(zone.region.corners());
      const auto kept = find_place(old.zones, [&](const auto& other) { return other.name == area.name; });
      if (kept) zone.visits = std::move(old_zones[*kept].visits);
    }
  }

  void close_ended_tracks() {
    for (const int id : tracker.ended()) {
      for (auto& line : lines) line.forget(id);
      for (size_t i = 0; i < zones.size(); ++i) zones[i].visits.end(id, windows.zone(i));
      visits.end(id, windows.totals().people);
      speeds.forget(id);
    }
  }

  void count_crossings(const Track& track, Moment now, std::vector<Crossing>& crossings) {
    const Point feet = analytics::feet_within(track.box, size);
    for (size_t i = 0; i < lines.size(); ++i) {
      const auto passage = lines[i].update(track.id, now.capture, feet, track.box.height());
      if (!passage) continue;
      const std::string& class_name = classes[track.class_index];
      analytics::LineTotals& totals = windows.line(i);
      auto& counts = track.class_index == person ? totals.people : totals.others[class_name];
      ++(passage->direction == Direction::kLeft ? counts.left : counts.right);
      crossings.push_back(
          {now.utc - (now.capture - passage->time), totals.name, passage->direction, class_name, track.id});
    }
  }

  void follow_person(const Track& track, const Box& seen, CaptureTime now) {
    const Point feet = analytics::feet_within(seen, size);
    visits.seen_inside(track.id, now);
    for (size_t i = 0; i < zones.size(); ++i) {
      if (zones[i].region.contains(feet)) {
        zones[i].visits.seen_inside(track.id, now);
      } else {
        zones[i].visits.seen_outside(track.id, now, windows.zone(i));
      }
    }
    if (!ground || is_cut_off(seen, size)) return;
    if (const auto place = ground->locate(feet)) speeds.update(track.id, now, *place, windows.totals());
  }

  int count_distant(const std::vector<Point>& places) {
    const auto limit = static_cast<float>(site.distancing_m);
    neighbours.assign(places);
    int distant = 0;
    for (int index = 0; index < static_cast<int>(places.size()); ++index) {
      const Point at = places[index];
      const bool crowded = neighbours.any_in({at.x - limit, at.y - limit, at.x + limit, at.y + limit}, [&](int other) {
        const Point gap = places[other] - at;
        return other != index && dot(gap, gap) < limit * limit;
      });
      if (!crowded) ++distant;
    }
    return distant;
  }

  analytics::Census take_census(const std::vector<Detection>& results) {
    analytics::Census census;
    census.heat_cells.reserve(results.size());
    census.zone_people.resize(zones.size());
    std::vector<Point> places;
    for (const Detection& result : results) {
      if (result.class_index != person) continue;
      const Point feet = analytics::feet_within(result.box, size);
      census.heat_cells.push_back(heat_cell(feet, size));
      for (size_t i = 0; i < zones.size(); ++i) {
        if (zones[i].region.contains(feet)) ++census.zone_people[i];
      }
      if (const auto place = ground ? ground->locate(feet) : std::nullopt) places.push_back(place->metres);
    }
    census.located = static_cast<int>(places.size());
    census.distant = count_distant(places);
    return census;
  }

  bool is_masked(const Detection& detection) const {
    const Point feet = analytics::feet_within(detection.box, size);
    return std::any_of(masks.begin(), masks.end(), [&](const auto& mask) { return mask.contains(feet); });
  }
};

Scene::Scene(const Site& site, std::vector<std::string> classes, float confidence,
             const analytics::TrackerTuning& tuning)
    : parts_(std::make_unique<Parts>()) {
  const auto person = find_place(classes, [](const std::string& name) { return name == "person"; });
  if (person) parts_->person = static_cast<int>(*person);
  parts_->classes = std::move(classes);
  parts_->tracker = analytics::Tracker(tuning);
  apply(site, confidence);
}
Scene::Scene(Scene&&) noexcept = default;
Scene& Scene::operator=(Scene&&) noexcept = default;
Scene::~Scene() = default;

void Scene::apply(const Site& site, float confidence) {
  Parts& parts = *parts_;
  parts.confidence = confidence;
  parts.lay_out(std::exchange(parts.site, site));
  parts.windows.configure(site.window_s, site.lines, site.zones);
}

Events Scene::update(Moment now, Size size, std::vector<Detection> detections) {
  Parts& parts = *parts_;
  Events events;
  parts.rate.add(now.capture);
  events.window = parts.windows.advance(now, parts.rate);
  const bool trackable = !parts.rate.too_slow_to_track();
  if (size != parts.size || !trackable) {
    parts.tracker.end_all();
    parts.close_ended_tracks();
  }
  if (size != parts.size) {
    parts.size = size;
    parts.lay_out(Site{});
  }

  const auto drop = [&detections](auto unwanted) {
    detections.erase(std::remove_if(detections.begin(), detections.end(), unwanted), detections.end());
  };
  if (!parts.masks.empty()) drop([&](const Detection& detection) { return parts.is_masked(detection); });
  if (trackable && parts.tracker.update(now.capture, size, detections, parts.confidence)) {
    parts.close_ended_tracks();
    for (const Track& track : parts.tracker.tracks()) {
      if (track.detection == Assignment::kNone) continue;
      parts.count_crossings(track, now, events.crossings);
      if (track.reported && track.class_index == parts.person)
        parts.follow_person(track, detections[track.detection].box, now.capture);
    }
  }
  drop([&](const Detection& detection) { return detection.confidence < parts.confidence; });

  analytics::Census census = parts.take_census(detections);
  Frame& frame = events.frame;
  frame.timestamp = now.utc;
  frame.size = size;
  frame.count = static_cast<int>(census.heat_cells.size());
  frame.results = std::move(detections);
  frame.classes = parts.classes;
  frame.health.too_slow_to_track = !trackable;
  for (size_t i = 0; i < parts.zones.size(); ++i) {
    ZoneCount& zone = frame.zones.emplace_back(ZoneCount{parts.site.zones[i].name, census.zone_people[i], {}});
    if (const auto area = parts.zones[i].area_m2) zone.per_m2 = static_cast<float>(zone.people) / *area;
  }
  parts.windows.record(now.capture, std::move(census));
  return events;
}

std::optional<Window> Scene::tick(Moment now) {
  std::optional<Window> closed = parts_->windows.advance(now, parts_->rate);
  parts_->tracker.expire(now.capture);
  parts_->close_ended_tracks();
  return closed;
}

std::vector<Window> Scene::finish(Moment now) {
  Parts& parts = *parts_;
  if (!parts.windows.current()) return {};
  parts.tracker.end_all();
  parts.close_ended_tracks();
  std::vector<Window> windows;
  if (auto closed = parts.windows.advance(now, parts.rate)) windows.push_back(*std::move(closed));
  // The last frame may reach a rounding error into a window that holds nothing else.
  Window last = *parts.windows.close();
  if (windows.empty() || last.people.observed_s > 1e-3) windows.push_back(std::move(last));
  return windows;
}

std::optional<Window> Scene::open_window() const { return parts_->windows.current(); }

void Scene::resume(int64_t next_sequence, std::optional<Window> open) {
  parts_->windows.resume(next_sequence, std::move(open));
}

bool Scene::is_masked(const Detection& detection) const { return parts_->is_masked(detection); }
const std::vector<std::string>& Scene::classes() const { return parts_->classes; }
const std::vector<Track>& Scene::tracks() const { return parts_->tracker.tracks(); }

}  // namespace thermocount::pipeline
