#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "analytics/places.h"
#include "vision/correction.h"

namespace thermocount::pipeline {

enum class MessageFormat : uint8_t { kThermoCount, kFlorence };

struct MqttSettings {
  std::string url;  ///< mqtt:// or mqtts://host[:port], without a login; empty turns MQTT off.
  std::string username;
  /// From the "password" key or from inside the URL. `to_json` never writes it.
  std::optional<std::string> password;
  std::string topic;      ///< Empty means thermocount/<device>, or Florence's topic in its format.
  std::string client_id;  ///< Empty means one made from <device>.
  MessageFormat format = MessageFormat::kThermoCount;
  double frame_interval_s = 1;            ///< 0 sends every frame.
  bool verify = true;                     ///< Check the broker's certificate.
  std::string ca;                         ///< PEM; empty means the roots that we ship.
  std::string client_certificate;         ///< PEM.
  std::optional<std::string> client_key;  ///< PEM; never written, like the password.
  bool home_assistant = false;
};

/// The site file; docs/site-file.md describes each key.
struct Site {
  std::string name;
  vision::Size capture{384, 288};
  vision::Mounting mounting;
  std::optional<double> confidence;  ///< Unset means the model's own.
  std::vector<std::string> classes;  ///< Empty means those that the model reports by default.
  std::vector<analytics::Line> lines;
  std::vector<analytics::Area> zones;
  std::vector<analytics::Area> masks;
  analytics::GroundCalibration ground;
  analytics::CrowdLimits crowding{analytics::kUsualPerM2, {}, {}};
  int window_s = 300;
  double distancing_m = 2;
  double max_fps = 10;
  double max_cpu = 0.8;  ///< Share of one core.
  bool idle = true;      ///< Skip the network while an empty scene does not change.
  bool ignore_fixtures = true;
  bool picture = true;  ///< Let admins see the live picture.
  bool events = true;   ///< Send Axis events.
  MqttSettings mqtt;
};

/// One line that names the key, for example: lines[0] has an unknown key "form". Did you mean "from"?
class SiteError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

inline constexpr int kSiteVersion = 1;
inline constexpr size_t kMaxSiteBytes = size_t{1} << 20;

/// Reads and validates a site file, or throws SiteError. No message repeats a password or a URL.
Site parse_site(std::string_view text);

/// Every key with its value, and no password. `parse_site` reads it back unchanged.
std::string to_json(const Site& site);

}  // namespace thermocount::pipeline
