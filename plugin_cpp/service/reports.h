#pragma once

#include <optional>
#include <string>

#include "service/station.h"

namespace thermocount::service {

// The bodies of REST replies that are not MQTT messages as well; docs/plugin.md describes them.

std::string status_report(const Station& station);
std::string timing_report(const Timing& timing);
/// What a viewer may know of the site: the drawing, with its ground grid, and nothing of the broker.
std::string drawing_report(const pipeline::Site& site, vision::Size picture);
std::string secrets_report(const pipeline::MqttSettings& mqtt);
std::string broker_test_report(const std::optional<std::string>& failure);

}  // namespace thermocount::service
