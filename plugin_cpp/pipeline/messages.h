#pragma once

#include <string>
#include <vector>

#include "pipeline/events.h"

namespace thermocount::pipeline {

// The one place where events become JSON, each on one line; docs/messages.md describes them.

std::string to_json(const Frame& frame);
std::string to_json(const Crossing& crossing);
std::string to_json(const Window& window, bool with_heatmap = true);
std::string to_json(const analytics::Heat& heat);
std::string to_json(const Status& status);
std::string to_json(const Alert& alert, bool late = false);
std::string to_json(const PlaceLevel& place);
std::string to_json(const Levels& levels);
std::string to_json(const CrowdMap& map);

inline constexpr const char* kFlorenceTopic = "disit/object_detection";

/// With the Florence plugin's class names, pixel scale and whole seconds. Its readers take an empty
/// list for an empty street, so do not send a frame that has no count.
std::string to_florence_json(const Frame& frame);

struct Warning {
  const char* code;  ///< The name of the field in Health.
  const char* text;  ///< For an installer: what is wrong and what to do.
};
std::vector<Warning> warnings(const Health& health);

/// 2027-01-02T03:04:05.678Z, or without the fraction.
std::string iso_time(UtcTime time, bool with_milliseconds);

}  // namespace thermocount::pipeline
