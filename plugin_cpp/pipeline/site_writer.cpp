#include "pipeline/json_writer.h"
#include "pipeline/site.h"

namespace thermocount::pipeline {
namespace {

using vision::Point;

void write_point(JsonWriter& json, Point point, int decimals = 6) {
  json.open('[').number(point.x, decimals).number(point.y, decimals).close(']');
}

void write_points(JsonWriter& json, const std::vector<Point>& points, int decimals = 6) {
  json.open('[');
  for (const Point& point : points) write_point(json, point, decimals);
  json.close(']');
}

void write_size(JsonWriter& json, vision::Size size) { json.open('[').whole(size.width).whole(size.height).close(']'); }

void write_thresholds(JsonWriter& json, const std::optional<analytics::Thresholds>& thresholds) {
  if (!thresholds) {
    json.raw("null");
    return;
  }
  json.open('[');
  for (const float threshold : *thresholds) json.number(threshold, 2);
  json.close(']');
}

void write_crowding(JsonWriter& json, const analytics::CrowdLimits& limits) {
  write_thresholds(json.key("crowding").open('{').key("per_m2"), limits.per_m2);
  write_thresholds(json.key("people"), limits.people);
  json.key("area_m2").number(limits.area_m2, 2).close('}');
}

void write_areas(JsonWriter& json, const std::vector<analytics::Area>& areas) {
  json.open('[');
  for (const auto& area : areas) {
    write_points(json.open('{').key("name").text(area.name).key("polygon"), area.polygon);
    if (area.crowding.per_m2 || area.crowding.people || area.crowding.area_m2) write_crowding(json, area.crowding);
    json.close('}');
  }
  json.close(']');
}

void write_lens(JsonWriter& json, const vision::Lens& lens) {
  write_size(json.open('{').key("size"), lens.size);
  json.key("fx").number(lens.fx, 4).key("fy").number(lens.fy, 4);
  json.key("cx").number(lens.cx, 4).key("cy").number(lens.cy, 4);
  json.key("skew").number(lens.skew, 6).key("k").open('[');
  for (const double k : lens.k) json.number(k, 6);
  json.close(']').key("zoom").number(lens.zoom, 4).close('}');
}

void write_ground(JsonWriter& json, const analytics::GroundCalibration& ground) {
  if (const auto* points = std::get_if<analytics::GroundPoints>(&ground)) {
    write_points(json.open('{').key("image"), points->image);
    write_points(json.key("metres"), points->metres, 3);
    json.close('}');
  } else if (const auto* pose = std::get_if<analytics::CameraPose>(&ground)) {
    json.open('{').key("height_m").number(pose->height_m, 3).key("tilt_deg").number(pose->tilt_deg, 3);
    json.key("fov_deg").number(pose->fov_deg, 3).close('}');
  } else {
    json.raw("null");
  }
}

void write_mqtt(JsonWriter& json, const MqttSettings& mqtt) {
  json.open('{').key("url").text(mqtt.url).key("username").text(mqtt.username);
  json.key("topic").text(mqtt.topic).key("client_id").text(mqtt.client_id);
  json.key("format").text(mqtt.format == MessageFormat::kFlorence ? "florence" : "thermocount");
  json.key("frame_interval_s").number(mqtt.frame_interval_s, 3).key("verify").flag(mqtt.verify);
  json.key("ca").text(mqtt.ca).key("client_certificate").text(mqtt.client_certificate);
  json.key("home_assistant").flag(mqtt.home_assistant).close('}');
}

}  // namespace

std::string to_json(const Site& site) {
  JsonWriter json(1024);
  json.open('{').key("version").whole(kSiteVersion).key("name").text(site.name);
  write_size(json.key("capture"), site.capture);
  json.key("rotation").whole(site.mounting.rotation_deg).key("lens");
  if (site.mounting.lens) {
    write_lens(json, *site.mounting.lens);
  } else {
    json.raw("null");
  }
  json.key("confidence").number(site.confidence, 4).key("classes").open('[');
  for (const auto& name : site.classes) json.text(name);
  json.close(']').key("lines").open('[');
  for (const auto& line : site.lines) {
    write_point(json.open('{').key("name").text(line.name).key("from"), line.from);
    write_point(json.key("to"), line.to);
    json.close('}');
  }
  write_areas(json.close(']').key("zones"), site.zones);
  write_areas(json.key("masks"), site.masks);
  write_ground(json.key("ground"), site.ground);
  write_crowding(json, site.crowding);
  json.key("window_s").whole(site.window_s).key("distancing_m").number(site.distancing_m, 3);
  json.key("max_fps").number(site.max_fps, 3).key("max_cpu").number(site.max_cpu, 3);
  json.key("idle").flag(site.idle).key("ignore_fixtures").flag(site.ignore_fixtures);
  json.key("picture").flag(site.picture).key("events").flag(site.events);
  write_mqtt(json.key("mqtt"), site.mqtt);
  return json.close('}').take();
}

}  // namespace thermocount::pipeline
