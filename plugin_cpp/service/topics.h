#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "pipeline/site.h"
#include "service/numbering.h"

namespace thermocount::service {

/// Who this plugin is.
struct Identity {
  std::string device;  ///< The camera's MAC address as 12 hexadecimal digits.
  std::string version;
};

/// A broker may keep `status` and `level` after a power cut, so both are repeated, and a level runs out.
inline constexpr std::chrono::seconds kRepeatRetainedEvery{60};
inline constexpr std::chrono::seconds kLevelValidFor{150};

/// The MQTT topics of one camera; docs/mqtt.md describes them.
struct Topics {
  Topics(const pipeline::MqttSettings& settings, const std::string& device);

  std::string frame;
  std::string crossing;
  std::string window;
  std::string alert;
  std::string level;
  std::string status;
  std::string replay;
};

struct ReplayRequest {
  Kind kind = Kind::kWindow;
  SequenceRange range;
};

/// Reads {"kind": "alert", "from": 12, "to": 20}, where only "from" is needed. Unset for anything else.
std::optional<ReplayRequest> parse_replay_request(const std::string& payload);

}  // namespace thermocount::service
