#include "pipeline/messages.h"

#include <cstdio>

#include "analytics/window_figures.h"
#include "pipeline/json_writer.h"

namespace thermocount::pipeline {
namespace {

using analytics::WindowFigures;

constexpr vision::Size kFlorenceStream{1024, 576};
constexpr std::array<const char*, 3> kCountSources{"boxes", "density", "mixed"};
constexpr std::array<const char*, 3> kScopes{"scene", "zone", "grid"};

void write_warning_codes(JsonWriter& json, const Health& health) {
  json.key("warnings").open('[');
  for (const Warning& warning : warnings(health)) json.text(warning.code);
  json.close(']');
}

void write_results(JsonWriter& json, const Frame& frame, vision::Size size, bool florence) {
  std::vector<std::string> classes;
  classes.reserve(frame.classes.size());
  for (const auto& name : frame.classes)
    classes.push_back(json_string(florence && name == "stroller" ? "carrozzina" : name));
  const double across = static_cast<double>(size.width) / frame.size.width;
  const double down = static_cast<double>(size.height) / frame.size.height;
  const auto write_box = [&](const vision::Box& box) {
    json.open('[').number(box.left * across, 1).number(box.top * down, 1);
    json.number(box.right * across, 1).number(box.bottom * down, 1).close(']');
  };
  json.key("results").open('[');
  for (const auto& [box, confidence, class_index, id] : frame.results) {
    json.open('{').key("bbox");
    write_box(box);
    json.key("confidence").number(confidence, 3).key("class").raw(classes[class_index]);
    if (id != 0) json.key("id").whole(id);
    json.close('}');
  }
  json.close(']');
  if (frame.fixtures.empty()) return;
  json.key("fixtures").open('[');
  std::for_each(frame.fixtures.begin(), frame.fixtures.end(), write_box);
  json.close(']');
}

std::string frame_json(const Frame& frame, bool florence) {
  const vision::Size size = florence ? kFlorenceStream : frame.size;
  JsonWriter json(256 + 96 * frame.results.size() + 64 * frame.zones.size());
  json.open('{').key("timestamp").text(iso_time(frame.timestamp, !florence));
  json.key("extime").number(frame.extime_s, 6);
  if (!frame.source.empty()) json.key("source").text(frame.source);
  json.key("width").whole(size.width).key("height").whole(size.height).key("count").whole(frame.count);
  json.key("count_from");
  frame.count ? json.text(kCountSources[static_cast<size_t>(frame.count_from)]) : json.raw("null");
  json.key("level").text(name_of(frame.level));
  write_results(json, frame, size, florence);
  json.key("zones").open('{');
  for (const ZoneCount& zone : frame.zones) {
    json.name(zone.name).open('{').key("people").whole(frame.count ? std::optional(zone.people) : std::nullopt);
    json.key("per_m2").number(zone.per_m2, 3).key("level").text(name_of(zone.level)).close('}');
  }
  json.close('}');
  write_warning_codes(json, frame.health);
  return json.close('}').take();
}

void write_crossings(JsonWriter& json, const WindowFigures& figures, const analytics::Crossings& crossings) {
  json.key("left").whole(figures.followed(crossings.left)).key("right").whole(figures.followed(crossings.right));
}

void write_people(JsonWriter& json, const analytics::PresenceTotals& place) {
  json.key("mean").number(WindowFigures::mean(place), 3).key("max").whole(WindowFigures::max(place));
}

void write_dwell(JsonWriter& json, const WindowFigures& figures, const analytics::PresenceTotals& place) {
  json.key("dwell_s").number(figures.dwell_s(place), 2).key("visits").whole(figures.followed(place.visits));
}

void write_place(JsonWriter& json, const PlaceLevel& place) {
  const analytics::Crowding& crowding = place.crowding;
  json.key("scope").text(kScopes[static_cast<size_t>(place.scope)]).key("zone");
  place.scope == Scope::kZone ? json.text(place.zone) : json.raw("null");
  json.key("level").text(name_of(crowding.level)).key("people").whole(crowding.people);
  json.key("per_m2").number(crowding.per_m2, 2).key("next_level_s").whole(crowding.next_level_s);
  json.key("aggregated").flag(crowding.aggregated);
}

}  // namespace

std::string iso_time(UtcTime time, bool with_milliseconds) {
  // Not gmtime: the camera's time_t has 32 bits. Years are counted from March, leap day last.
  using Days = std::chrono::duration<int, std::ratio<86400>>;
  const auto midnight = std::chrono::floor<Days>(time);
  const auto of_day = static_cast<int>(std::chrono::floor<std::chrono::milliseconds>(time - midnight).count());
  const int since_year_0 = midnight.time_since_epoch().count() + 719468;
  const int centuries = (4 * since_year_0 + 3) / 146097;
  const int of_century = since_year_0 - 146097 * centuries / 4;
  const int years = (4 * of_century + 3) / 1461;
  const int of_year = of_century - 1461 * years / 4;
  const int months = (5 * of_year + 2) / 153;

  std::array<char, 96> text{};
  std::snprintf(text.data(), text.size(), "%04d-%02d-%02dT%02d:%02d:%02d.%03d", 100 * centuries + years + months / 10,
                (months + 2) % 12 + 1, of_year - (153 * months + 2) / 5 + 1, of_day / 3600000, of_day / 60000 % 60,
                of_day / 1000 % 60, of_day % 1000);
  const std::string full = text.data();
  return full.substr(0, full.size() - (with_milliseconds ? 0 : 4)) + 'Z';
}

std::vector<Warning> warnings(const Health& health) {
  std::vector<Warning> found;
  const auto add = [&found](bool holds, const char* code, const char* text) {
    if (holds) found.push_back({code, text});
  };
  add(health.frozen, "frozen", "The video is frozen: the same picture keeps arriving.");
  add(health.featureless, "featureless", "The picture shows nothing. Look for fog or a covered lens.");
  add(health.colour_palette, "colour_palette",
      "The picture is in colour, so counts may be wrong. Choose the white-hot palette on the camera.");
  add(health.view_shifted, "view_shifted",
      "The view has shifted since the lines and zones were drawn. Check them on the page.");
  add(health.people_too_small, "people_too_small",
      "Most people are too few pixels tall, so some will be missed. Aim closer or use a longer lens.");
  add(health.too_slow_to_track, "too_slow_to_track",
      "Fewer than 1.5 frames a second are too few to follow people, so there are no crossings, speeds or times.");
  return found;
}

std::string to_json(const Frame& frame) { return frame_json(frame, false); }
std::string to_florence_json(const Frame& frame) { return frame_json(frame, true); }

std::string to_json(const Crossing& crossing) {
  JsonWriter json(128);
  json.open('{').key("timestamp").text(iso_time(crossing.timestamp, true)).key("line").text(crossing.line);
  json.key("direction").text(crossing.direction == Direction::kLeft ? "left" : "right");
  return json.key("class").text(crossing.class_name).key("id").whole(crossing.id).close('}').take();
}

std::string to_json(const Window& window, bool with_heatmap) {
  const WindowFigures figures(window);
  JsonWriter json(with_heatmap ? 3072 : 512);
  json.open('{').key("sequence").whole(window.sequence);
  json.key("from").text(iso_time(window.from, false)).key("to").text(iso_time(window.to, false));
  json.key("coverage").number(figures.coverage(), 4);
  json.key("tracking_coverage").number(figures.tracking_coverage(), 4).key("reason");
  if (figures.tracked()) {
    json.raw("null");
  } else {
    json.text(figures.observed() ? "frame rate too low to track (under 1.5 fps), or a model without boxes"
                                 : "no usable video");
  }
  json.key("lines").open('{');
  for (const auto& line : window.lines) {
    write_crossings(json.name(line.name).open('{'), figures, line.people);
    if (!line.others.empty()) {
      json.key("classes").open('{');
      for (const auto& [name, crossings] : line.others) {
        write_crossings(json.name(name).open('{'), figures, crossings);
        json.close('}');
      }
      json.close('}');
    }
    json.close('}');
  }
  write_people(json.close('}').key("people").open('{'), window.people);
  json.close('}').key("zones").open('{');
  for (const auto& zone : window.zones) {
    write_people(json.name(zone.name).open('{'), zone);
    write_dwell(json, figures, zone);
    json.close('}');
  }
  json.close('}').key("speed_mps").number(figures.speed_mps(), 3);
  write_dwell(json, figures, window.people);
  json.key("distancing_pct").number(figures.distancing_pct(), 1);
  if (with_heatmap) json.key("heatmap").raw(figures.observed() ? to_json(window.heat_s) : "null");
  return json.close('}').take();
}

std::string to_json(const analytics::Heat& heat) {
  JsonWriter json(2560);
  json.open('[');
  for (int row = 0; row < analytics::kHeatRows; ++row) {
    json.open('[');
    for (int column = 0; column < analytics::kHeatColumns; ++column) {
      const float seconds = heat[row * analytics::kHeatColumns + column];
      seconds > 0 ? json.number(seconds, 2) : json.raw("0");
    }
    json.close(']');
  }
  return json.close(']').take();
}

std::string to_json(const Status& status) {
  static constexpr std::array<const char*, 3> kStates{"online", "stale", "offline"};
  JsonWriter json(256);
  json.open('{').key("state").text(kStates[static_cast<size_t>(status.state)]).key("timestamp");
  status.timestamp ? json.text(iso_time(*status.timestamp, false)) : json.raw("null");
  json.key("name").text(status.name).key("version").text(status.version).key("fps").number(status.fps, 2);
  write_warning_codes(json, status.health);
  if (const auto& last = status.sequences) {
    json.key("sequences").open('{').key("window").whole(last->window).key("alert").whole(last->alert).close('}');
  }
  return json.close('}').take();
}

std::string to_json(const Alert& alert, bool late) {
  JsonWriter json(256);
  json.open('{').key("sequence").whole(alert.sequence).key("timestamp").text(iso_time(alert.timestamp, true));
  write_place(json, alert.place);
  return json.key("previous").text(name_of(alert.previous)).key("late").flag(late).close('}').take();
}

std::string to_json(const PlaceLevel& place) {
  JsonWriter json(160);
  write_place(json.open('{'), place);
  return json.close('}').take();
}

std::string to_json(const Levels& levels) {
  JsonWriter json(128 + 160 * levels.places.size());
  json.open('{').key("timestamp").text(iso_time(levels.timestamp, true)).key("level").text(name_of(levels.level));
  if (levels.valid_until) json.key("valid_until").text(iso_time(*levels.valid_until, false));
  json.key("places").open('[');
  for (const PlaceLevel& place : levels.places) json.raw(to_json(place));
  return json.close(']').close('}').take();
}

std::string to_json(const CrowdMap& map) {
  JsonWriter json(128 + 6 * map.people.size());
  json.open('{').key("columns").whole(map.cells.width).key("rows").whole(map.cells.height);
  json.key("cell").open('[').number(map.cell.x, 6).number(map.cell.y, 6).close(']').key("people").open('[');
  for (const float people : map.people) people >= 0.0005F ? json.number(people, 3) : json.raw("0");
  std::string initials;
  for (const Level level : map.levels) initials += *name_of(level);
  return json.close(']').key("levels").text(initials).close('}').take();
}

}  // namespace thermocount::pipeline
