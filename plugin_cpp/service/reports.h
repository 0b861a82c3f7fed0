#pragma once

#include <optional>
#include <string>
#include <vector>

#include "service/station.h"

namespace thermocount::service {

// The bodies of REST replies that are not MQTT messages as well; docs/plugin.md describes them.

std::string error_report(const std::string& message);
std::string status_report(const Station& station);
std::string timing_report(const Timing& timing);
/// What a viewer may know of the site: the drawing, with its ground grid, and nothing of the broker.
std::string drawing_report(const pipeline::Site& site, vision::Size picture);
std::string secrets_report(const pipeline::MqttSettings& mqtt);
std::string broker_test_report(const std::optional<std::string>& failure);
std::string heat_report(const Heat& heat);

/// Window messages as rows of CSV. A figure that is not known is an empty cell.
class WindowTable {
 public:
  /// Has columns for the lines and zones of `total`.
  explicit WindowTable(const Window& total);
  std::string header() const;
  std::string row(const Window& window) const;

 private:
  std::vector<std::vector<std::string>> columns_;  ///< Each is a path into the message.
};

}  // namespace thermocount::service
