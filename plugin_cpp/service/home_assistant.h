#pragma once

#include <map>
#include <string>

#include "service/topics.h"

namespace thermocount::service {

/// Where Home Assistant finds one of a camera's sensors. The sensor "+" gives a filter for them all.
std::string discovery_topic(const std::string& device, const std::string& sensor);

/// Its discovery messages, by topic; none unless the site asks for them.
std::map<std::string, std::string> discovery_messages(const pipeline::Site& site, const Identity& identity);

}  // namespace thermocount::service
