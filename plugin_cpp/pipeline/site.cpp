#include "pipeline/site.h"

#include <cctype>
#include <cmath>

#include "analytics/ground.h"
#include "analytics/polygon.h"
#include "pipeline/json_writer.h"
#include "pipeline/site_mqtt.h"

namespace thermocount::pipeline {
namespace {

using vision::Point;

constexpr size_t kMostPlaces = 64;
constexpr size_t kMostCorners = 256;
constexpr size_t kLongestName = 128;
constexpr int kSecondsInADay = 86400;

/// Rounded as `to_json` rounds, so that what is checked here is what a saved file holds.
float rounded(double value, double steps) { return static_cast<float>(std::round(value * steps) / steps); }

Point read_fraction(const SiteValue& value) {
  const auto xy = value.items(2, 2, "a point, [x, y]");
  const auto coordinate = [](const SiteValue& item) {
    return rounded(item.number(0, 1, "a fraction of the picture"), 1e6);
  };
  return {coordinate(xy[0]), coordinate(xy[1])};
}

vision::Size read_size(const SiteValue& value) {
  const auto sides = value.items(2, 2, "a size in pixels, [width, height]");
  return {sides[0].whole(16, 8192), sides[1].whole(16, 8192)};
}

std::string read_name(const SiteValue& value) {
  std::string name = value.text(kLongestName);
  if (std::any_of(name.begin(), name.end(), [](unsigned char letter) { return std::iscntrl(letter); })) {
    value.refuse("must be one line, with no control characters.");
  }
  return name.erase(name.find_last_not_of(' ') + 1).erase(0, name.find_first_not_of(' '));
}

/// Those with no name are numbered: line 1, line 2.
template <typename Place>
std::vector<Place> read_places(const SiteValue& list, const std::string& kind, Place (*read)(const SiteValue&)) {
  std::vector<Place> places;
  for (const SiteValue& value : list.items(0, kMostPlaces, "a list in [ ] of at most 64")) {
    Place place = read(value);
    if (const auto name = value.find("name")) place.name = read_name(*name);
    if (place.name.empty()) place.name = kind + " " + std::to_string(places.size() + 1);
    if (std::any_of(places.begin(), places.end(), [&](const Place& other) { return other.name == place.name; })) {
      value.refuse("has the name " + json_string(place.name) + ", like another " + kind + ". Give each its own.");
    }
    places.push_back(std::move(place));
  }
  return places;
}

analytics::Line read_line(const SiteValue& value) {
  value.allow({"name", "from", "to"});
  analytics::Line line{"", read_fraction(value.at("from")), read_fraction(value.at("to"))};
  if (dot(line.to - line.from, line.to - line.from) < 1e-6F) value.refuse("has zero length. Move its ends apart.");
  return line;
}

analytics::Thresholds read_thresholds(const SiteValue& value, double least, double most) {
  const auto items = value.items(3, 3, "three rising numbers in [ ]: elevated, high and critical");
  analytics::Thresholds thresholds{};
  for (size_t i = 0; i < items.size(); ++i) {
    thresholds[i] = rounded(items[i].number(least, most), 1e2);
    if (i > 0 && thresholds[i] <= thresholds[i - 1]) items[i].refuse("must be above the number before it.");
  }
  return thresholds;
}

analytics::CrowdLimits read_crowding(const SiteValue& value, analytics::CrowdLimits limits = {}) {
  value.allow({"per_m2", "people", "area_m2"});
  if (const auto key = value.find("per_m2")) limits.per_m2 = read_thresholds(*key, 0.01, 20);
  if (const auto key = value.find("people")) limits.people = read_thresholds(*key, 0, 1e6);
  if (const auto key = value.find("area_m2")) limits.area_m2 = rounded(key->number(0.5, 1e6), 1e2);
  return limits;
}

analytics::Polygon read_polygon(const SiteValue& corners) {
  analytics::Polygon polygon;
  for (const SiteValue& corner : corners.items(3, kMostCorners, "a list of 3 to 256 points")) {
    polygon.push_back(read_fraction(corner));
  }
  // A double click repeats a corner, and map formats repeat the first at the end.
  polygon.erase(std::unique(polygon.begin(), polygon.end()), polygon.end());
  if (polygon.size() > 1 && polygon.front() == polygon.back()) polygon.pop_back();
  if (analytics::crosses_itself(polygon)) corners.refuse("crosses itself. List the corners in order around it.");
  if (analytics::area_of(polygon) < 1e-6F) corners.refuse("has no area: its corners are in a row.");
  return polygon;
}

analytics::Area read_mask(const SiteValue& value) {
  value.allow({"name", "polygon"});
  return {"", read_polygon(value.at("polygon"))};
}

analytics::Area read_zone(const SiteValue& value) {
  value.allow({"name", "polygon", "crowding"});
  analytics::Area zone{"", read_polygon(value.at("polygon"))};
  if (const auto key = value.find("crowding")) zone.crowding = read_crowding(*key);
  return zone;
}

analytics::GroundCalibration read_ground(const SiteValue& value) {
  value.allow({"image", "metres", "height_m", "tilt_deg", "fov_deg"});
  const bool has_points = value.find("image") || value.find("metres");
  const bool has_pose = value.find("height_m") || value.find("tilt_deg") || value.find("fov_deg");
  if (has_points && has_pose) value.refuse("takes either image and metres, or height_m, tilt_deg and fov_deg.");
  if (has_pose) {
    return analytics::CameraPose{rounded(value.at("height_m").number(0.5, 500), 1e3),
                                 rounded(value.at("tilt_deg").number(0, 90), 1e3),
                                 rounded(value.at("fov_deg").number(1, 170), 1e3)};
  }
  if (!has_points) return {};

  analytics::GroundPoints points;
  for (const SiteValue& point : value.at("image").items(4, kMostPlaces, "a list of 4 to 64 points")) {
    points.image.push_back(read_fraction(point));
  }
  const size_t count = points.image.size();
  for (const SiteValue& point : value.at("metres").items(count, count, "a list of as many points as \"image\" has")) {
    const auto xy = point.items(2, 2, "a point, [x, y]");
    points.metres.push_back({rounded(xy[0].number(-5000, 5000), 1e3), rounded(xy[1].number(-5000, 5000), 1e3)});
  }
  try {
    analytics::GroundPlane::from(points, {1, 1});
  } catch (const std::invalid_argument& fault) {
    value.refuse(fault.what());
  }
  return points;
}

vision::Lens read_lens(const SiteValue& value) {
  value.allow({"size", "fx", "fy", "cx", "cy", "skew", "k", "zoom"});
  vision::Lens lens;
  lens.size = read_size(value.at("size"));
  lens.fx = value.at("fx").number(10, 100000);
  lens.fy = value.at("fy").number(10, 100000);
  lens.cx = value.at("cx").number(0, lens.size.width);
  lens.cy = value.at("cy").number(0, lens.size.height);
  if (const auto key = value.find("skew")) lens.skew = key->number(-1, 1);
  if (const auto key = value.find("zoom")) lens.zoom = key->number(0.2, 5);
  const auto k = value.at("k").items(4, 4, "a list of four coefficients");
  for (size_t i = 0; i < k.size(); ++i) lens.k[i] = k[i].number(-1000, 1000);
  return lens;
}

}  // namespace

Site parse_site(std::string_view text) {
  const SiteValue root = SiteValue::parse(text);
  if (const auto key = root.find("version"); key && key->whole(1, 1000000) > kSiteVersion) {
    key->refuse("is of a later release. Update ThermoCount.");
  }
  root.allow({"version", "name",    "capture", "rotation", "lens",     "confidence", "classes",
              "lines",   "zones",   "masks",   "ground",   "crowding", "window_s",   "distancing_m",
              "max_fps", "max_cpu", "idle",    "picture",  "events",   "mqtt",       "ignore_fixtures"});
  Site site;
  if (const auto key = root.find("name")) site.name = read_name(*key);
  if (const auto key = root.find("capture")) site.capture = read_size(*key);
  if (const auto key = root.find("rotation")) {
    site.mounting.rotation_deg = key->whole(0, 270);
    if (site.mounting.rotation_deg % 90 != 0) key->refuse("must be 0, 90, 180 or 270.");
  }
  if (const auto key = root.find("lens")) site.mounting.lens = read_lens(*key);
  if (const auto key = root.find("confidence")) site.confidence = key->number(0.01, 1);
  if (const auto key = root.find("classes")) {
    for (const SiteValue& name : key->items(0, 256, "a list of class names")) site.classes.push_back(read_name(name));
    if (!site.classes.empty() && std::count(site.classes.begin(), site.classes.end(), "person") == 0) {
      key->refuse("must include \"person\", or every count would be zero.");
    }
  }
  if (const auto key = root.find("lines")) site.lines = read_places(*key, "line", read_line);
  if (const auto key = root.find("zones")) site.zones = read_places(*key, "zone", read_zone);
  if (const auto key = root.find("masks")) site.masks = read_places(*key, "mask", read_mask);
  if (const auto key = root.find("ground")) site.ground = read_ground(*key);
  if (const auto key = root.find("crowding")) site.crowding = read_crowding(*key, site.crowding);
  if (const auto key = root.find("window_s")) site.window_s = key->whole(1, kSecondsInADay);
  if (const auto key = root.find("distancing_m")) site.distancing_m = key->number(0.1, 50);
  if (const auto key = root.find("max_fps")) site.max_fps = key->number(0.01, 1000);
  if (const auto key = root.find("max_cpu")) site.max_cpu = key->number(0.05, 1);
  if (const auto key = root.find("idle")) site.idle = key->flag();
  if (const auto key = root.find("ignore_fixtures")) site.ignore_fixtures = key->flag();
  if (const auto key = root.find("picture")) site.picture = key->flag();
  if (const auto key = root.find("events")) site.events = key->flag();
  if (const auto key = root.find("mqtt")) site.mqtt = read_mqtt(*key);
  return site;
}

}  // namespace thermocount::pipeline
