#pragma once

#include "pipeline/site.h"
#include "pipeline/site_value.h"

namespace thermocount::pipeline {

/// Reads the site file's "mqtt" object, and takes any login out of its URL.
MqttSettings read_mqtt(const SiteValue& value);

}  // namespace thermocount::pipeline
