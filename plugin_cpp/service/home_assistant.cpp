#include "service/home_assistant.h"

#include <nlohmann/json.hpp>

namespace thermocount::service {
namespace {

using nlohmann::json;

/// Ids allow only letters, digits, - and _, so other bytes are spelled out as _ and two digits.
std::string id_from(const std::string& name) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string id;
  for (const unsigned char byte : name) {
    if (std::isalnum(byte) != 0) {
      id += static_cast<char>(byte);
    } else {
      id += {'_', kDigits[byte / 16], kDigits[byte % 16]};
    }
  }
  return id;
}

/// A JSON string is also a Jinja string, so a name cannot break out of the template.
std::string field(const char* group, const std::string& name, const char* key) {
  return std::string("value_json['") + group + "'].get(" + json(name).dump() + ", {}).get('" + key + "')";
}

}  // namespace

std::string discovery_topic(const std::string& device, const std::string& sensor) {
  return "homeassistant/sensor/thermocount_" + device + "/" + sensor + "/config";
}

std::map<std::string, std::string> discovery_messages(const pipeline::Site& site, const Identity& identity) {
  std::map<std::string, std::string> messages;
  if (!site.mqtt.home_assistant) return messages;
  const Topics topics(site.mqtt, identity.device);
  const std::string device_id = "thermocount_" + identity.device;
  const auto add = [&](const std::string& id, const std::string& name, const std::string& topic,
                       const std::string& value, const json& kind) {
    json sensor{{"name", name},
                {"unique_id", device_id + "_" + id},
                {"state_topic", topic},
                {"value_template", "{{ " + value + " }}"},
                {"availability_topic", topics.status},
                {"availability_template", "{{ 'online' if value_json.state == 'online' else 'offline' }}"},
                {"device",
                 {{"identifiers", json::array({device_id})},
                  {"name", site.name.empty() ? "ThermoCount " + identity.device : site.name},
                  {"model", "ThermoCount"},
                  {"sw_version", identity.version}}}};
    sensor.update(kind);
    messages[discovery_topic(identity.device, id)] = sensor.dump();
  };
  const json people{{"unit_of_measurement", "people"}, {"state_class", "measurement"}};
  // A broker that loses its power with the camera sends no last will.
  const json level{{"device_class", "enum"},
                   {"options", {"normal", "elevated", "high", "critical"}},
                   {"expire_after", kLevelValidFor.count()}};
  // None is Home Assistant's own unknown.
  const auto known = [](const std::string& value) {
    return "(" + value + " or 'unknown') | replace('unknown', 'None')";
  };

  add("level", "Crowd level", topics.level, known("value_json['level']"), level);
  for (const auto& zone : site.zones) {
    add("level-" + id_from(zone.name), zone.name + " level", topics.level,
        known("value_json['places'] | selectattr('zone', 'eq', " + json(zone.name).dump() +
              ") | map(attribute='level') | join"),
        level);
  }
  if (site.mqtt.format == pipeline::MessageFormat::kFlorence) {
    add("people", "People", topics.frame, "value_json.results | selectattr('class', 'eq', 'person') | list | count",
        people);
  } else {
    add("people", "People", topics.frame, "value_json['count']", people);
    for (const auto& zone : site.zones) {
      add("zone-" + id_from(zone.name), zone.name, topics.frame, field("zones", zone.name, "people"), people);
    }
  }
  for (const auto& line : site.lines) {
    for (const char* side : {"left", "right"}) {
      add("line-" + id_from(line.name) + "-" + side, line.name + " " + side, topics.window,
          field("lines", line.name, side), people);
    }
  }
  return messages;
}

}  // namespace thermocount::service
