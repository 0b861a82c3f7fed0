#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "pipeline/site.h"

namespace thermocount::service {

/// Who this plugin is.
struct Identity {
  std::string device;  ///< The camera's MAC address as 12 hexadecimal digits.
  std::string version;
};

/// The MQTT topics of one camera; docs/mqtt.md describes them.
struct Topics {
  Topics(const pipeline::MqttSettings& settings, const std::string& device);

  std::string frame;
  std::string crossing;
  std::string window;
  std::string status;
  std::string replay;
  std::string discovery;  ///< A filter that matches all of this camera's Home Assistant sensors.
};

/// Home Assistant's discovery messages, by topic; none unless the site asks for them.
std::map<std::string, std::string> discovery_messages(const pipeline::Site& site, const Identity& identity);

/// Both ends are included.
struct SequenceRange {
  int64_t first = 0;
  int64_t last = -1;
  bool empty() const { return first > last; }
};

/// Reads {"from": 12, "to": 20}, where "to" is optional. Unset if the payload is anything else.
std::optional<SequenceRange> parse_replay_request(const std::string& payload);

}  // namespace thermocount::service
