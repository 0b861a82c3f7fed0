#pragma once

#include <deque>
#include <memory>
#include <thread>
#include <variant>

#include "pipeline/events.h"
#include "service/history.h"
#include "service/mqtt_client.h"
#include "service/settings.h"
#include "service/topics.h"

namespace thermocount::service {

/// Keeps a connection to the broker on a thread of its own, and sends the history's windows and
/// alerts in order. Frames and crossings are dropped while the broker is absent or slow. No call but
/// `test_connection` waits for the network.
class Publisher {
 public:
  Publisher(Identity identity, Path roots, const SettingsStore& settings, History& history, Problems& problems);
  Publisher(const Publisher&) = delete;
  Publisher& operator=(const Publisher&) = delete;
  /// Says "offline" first.
  ~Publisher();

  /// Sent if the site's frame interval has passed.
  void offer(std::shared_ptr<const pipeline::Frame> frame);
  void offer(const pipeline::Crossing& crossing);
  /// Sent when it says something new, and once a minute.
  void set_status(const pipeline::Status& status);
  /// Sent first after each connection, whenever more than the figures has `changed`, and once a minute.
  void set_levels(std::shared_ptr<const pipeline::Levels> levels, bool changed);

  /// "off", "connecting", "connected" or "failed", always of the broker in the current settings.
  const char* state() const;

  /// Tries other settings without disturbing the connection. Unset if they work, else why not.
  std::optional<std::string> test_connection(const pipeline::MqttSettings& mqtt) const;

 private:
  class Session;
  using Offer = std::variant<std::shared_ptr<const pipeline::Frame>, pipeline::Crossing>;

  void run();
  /// Returns when the connection ends or the settings name another; in the first case, with why.
  std::optional<std::string> serve(const pipeline::MqttSettings& mqtt);
  bool is_current(const pipeline::MqttSettings& mqtt) const;
  void set_state(const pipeline::MqttSettings& mqtt, const char* state);
  void enqueue(Offer offer);

  const Identity identity_;
  const Path roots_;
  const SettingsStore& settings_;
  History& history_;
  Problems& problems_;

  mutable std::mutex mutex_;
  std::deque<Offer> offers_;
  pipeline::Status status_;
  std::shared_ptr<const pipeline::Levels> levels_;
  int64_t level_changes_ = 0;
  SteadyClock::time_point frame_due_;
  pipeline::MqttSettings state_of_;
  const char* state_ = "connecting";

  Wakeup wakeup_;
  std::thread thread_;
};

}  // namespace thermocount::service
