#include "service/reports.h"

#include <nlohmann/json.hpp>

#include "pipeline/ground_grid.h"
#include "pipeline/messages.h"

namespace thermocount::service {
namespace {

using nlohmann::json;

/// Messages may quote bytes that a user sent.
std::string text_of(const json& value) { return value.dump(-1, ' ', false, json::error_handler_t::replace); }

int64_t unsent(Progress outbox) { return std::max<int64_t>(0, outbox.last - outbox.sent); }

}  // namespace

std::string status_report(const Station& station) {
  const auto snapshot = station.live.snapshot();
  const pipeline::Frame& frame = *snapshot->frame;
  pipeline::Status status = snapshot->status;
  status.sequences = station.history.sequences();
  json report = json::parse(pipeline::to_json(status));
  report["timestamp"] = pipeline::iso_time(utc_now(), true);
  report["device"] = station.identity.device;
  report["uptime_s"] = std::chrono::duration_cast<std::chrono::seconds>(SteadyClock::now() - station.started).count();
  report["revision"] = station.settings.current()->revision;
  report["frames"] = snapshot->frames;
  report["jpegs"] = station.live.jpegs_made();
  report["count"] = frame.count ? json(*frame.count) : json();
  report["extime"] = frame.count ? json(frame.extime_s) : json();
  report["level"] = analytics::name_of(frame.level);
  report["history"] = {{"sequence", status.sequences->window}, {"bytes", station.history.bytes()}};
  report["broker"] = {{"state", station.publisher.state()},
                      {"unsent", unsent(station.history.progress(Kind::kWindow))},
                      {"unsent_alerts", unsent(station.history.progress(Kind::kAlert))}};
  report["platform"] = station.facts.all();
  report["backend"] = snapshot->backend;
  report["has_density"] = station.has_density.load();
  report["problems"] = json::array();
  for (const auto& [topic, message] : station.problems.current()) {
    report["problems"].push_back({{"topic", topic}, {"message", message}});
  }
  return text_of(report);
}

std::string timing_report(const Timing& timing) {
  json samples = json::array();
  for (const auto& [boxes, sample] : timing.by_boxes) {
    samples.push_back({{"boxes", boxes},
                       {"frames", sample.frames},
                       {"mean_s", sample.total_s / static_cast<double>(sample.frames)},
                       {"min_s", sample.min_s},
                       {"max_s", sample.max_s}});
  }
  return text_of({{"width", timing.size.width}, {"height", timing.size.height}, {"samples", samples}});
}

std::string drawing_report(const pipeline::Site& site, vision::Size picture) {
  const json whole = json::parse(pipeline::to_json(site));
  json report;
  for (const char* key : {"name", "lines", "zones", "masks", "ground", "crowding"})
    report[key] = whole.value(key, json());
  const pipeline::GroundGrid grid = pipeline::ground_grid(site, picture);
  report["grid"] = {{"step_m", grid.step_m}, {"lines", json::array()}};
  for (const auto& [from, to] : grid.lines) report["grid"]["lines"].push_back({{from.x, from.y}, {to.x, to.y}});
  return text_of(report);
}

std::string secrets_report(const pipeline::MqttSettings& mqtt) {
  return text_of({{"has_password", mqtt.password.has_value()}, {"has_client_key", mqtt.client_key.has_value()}});
}

std::string broker_test_report(const std::optional<std::string>& failure) {
  return text_of({{"ok", !failure}, {"message", failure.value_or("The broker accepted the connection.")}});
}

}  // namespace thermocount::service
