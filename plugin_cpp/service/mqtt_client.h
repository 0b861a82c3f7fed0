#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>

#include "service/broker.h"
#include "service/wakeup.h"

namespace thermocount::service {

enum class Delivery : uint8_t { kAtMostOnce, kConfirmed, kRetained };

struct MqttMessage {
  std::string topic;
  std::string payload;
  Delivery delivery = Delivery::kAtMostOnce;
};

/// One connection to a broker; make a new one to reconnect. Paho may block on a name lookup in any
/// call, so keep this off the thread that counts.
class MqttClient {
 public:
  enum class State : uint8_t { kConnecting, kConnected, kFailed, kLost };
  /// Called on Paho's thread.
  using Receiver = std::function<void(MqttMessage)>;

  /// Starts to connect. `wakeup` is notified whenever the state or `unconfirmed` changes.
  MqttClient(const pipeline::MqttSettings& settings, const std::string& client_id, const Path& roots, Wakeup& wakeup,
             const std::optional<MqttMessage>& will = {}, Receiver receiver = {});
  MqttClient(const MqttClient&) = delete;
  MqttClient& operator=(const MqttClient&) = delete;
  /// Gives what was published a moment to leave, then disconnects.
  ~MqttClient();

  /// Waits until connected, and returns why not if that failed. Returns early once `wakeup` stops.
  std::optional<std::string> await_connection();
  bool connected() const { return state_ == State::kConnected; }

  void publish(const MqttMessage& message);
  void subscribe(const std::string& filter);
  /// Messages not yet written to the network or, if they need it, confirmed by the broker.
  int unconfirmed() const { return unconfirmed_; }

 private:
  void become(State state);

  pipeline::MqttSettings settings_;
  TlsFiles files_;
  Wakeup& wakeup_;
  Receiver receiver_;
  std::atomic<State> state_ = State::kConnecting;
  std::atomic<int> refusal_ = 0;
  std::atomic<int> unconfirmed_ = 0;
  void* handle_ = nullptr;
};

}  // namespace thermocount::service
