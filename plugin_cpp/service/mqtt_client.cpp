#include "service/mqtt_client.h"

#include <MQTTAsync.h>
#include <openssl/ssl.h>

#include <thread>

namespace thermocount::service {
namespace {

using namespace std::chrono_literals;

constexpr int kKeepAliveS = 30;
constexpr int kConnectTimeoutS = 8;
constexpr auto kFarewell = 600ms;

/// Paho starts and stops its threads with the first and last client, and does not guard that.
std::mutex lifetime_mutex;

MqttClient& client_of(void* context) { return *static_cast<MqttClient*>(context); }

template <typename Condition>
void linger(SteadyClock::time_point deadline, Condition pending) {
  while (pending() && SteadyClock::now() < deadline) std::this_thread::sleep_for(10ms);
}

}  // namespace

MqttClient::MqttClient(const pipeline::MqttSettings& settings, const std::string& client_id, const Path& roots,
                       Wakeup& wakeup, const std::optional<MqttMessage>& will, Receiver receiver)
    : settings_(settings), files_(settings, roots), wakeup_(wakeup), receiver_(std::move(receiver)) {
  // The camera's openssl.cnf belongs to its own OpenSSL.
  OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, nullptr);
  const BrokerAddress address(settings.url);
  const std::string uri = (address.tls ? "ssl://" : "tcp://") + address.host_and_port();

  MQTTAsync_connectOptions options = MQTTAsync_connectOptions_initializer;
  options.MQTTVersion = MQTTVERSION_3_1_1;
  options.keepAliveInterval = kKeepAliveS;
  options.connectTimeout = kConnectTimeoutS;
  // Paho keeps these two pointers.
  if (!settings_.username.empty()) options.username = settings_.username.c_str();
  if (options.username != nullptr && settings_.password) options.password = settings_.password->c_str();
  options.context = this;
  options.onSuccess = [](void* context, MQTTAsync_successData*) { client_of(context).become(State::kConnected); };
  options.onFailure = [](void* context, MQTTAsync_failureData* failure) {
    client_of(context).refusal_ = failure != nullptr ? failure->code : 0;
    client_of(context).become(State::kFailed);
  };

  MQTTAsync_willOptions will_options = MQTTAsync_willOptions_initializer;
  if (will) {
    will_options.topicName = will->topic.c_str();
    will_options.message = will->payload.c_str();
    will_options.qos = 1;
    will_options.retained = 1;
    options.will = &will_options;
  }

  MQTTAsync_SSLOptions tls = MQTTAsync_SSLOptions_initializer;
  if (address.tls) {
    tls.enableServerCertAuth = tls.verify = settings.verify ? 1 : 0;
    tls.trustStore = settings.verify ? files_.trusted() : nullptr;
    tls.disableDefaultTrustStore = 1;
    tls.keyStore = files_.certificate();
    tls.privateKey = files_.key();
    tls.privateKeyPassword = "";  // Never prompt for one.
    options.ssl = &tls;
  }

  const auto on_lost = [](void* context, char*) { client_of(context).become(State::kLost); };
  const auto on_message = [](void* context, char* topic, int, MQTTAsync_message* message) {
    client_of(context).receiver_({topic, std::string(static_cast<const char*>(message->payload), message->payloadlen),
                                  message->retained != 0 ? Delivery::kRetained : Delivery::kAtMostOnce});
    MQTTAsync_freeMessage(&message);
    MQTTAsync_free(topic);
    return 1;
  };
  if (!receiver_) receiver_ = [](const MqttMessage&) {};

  const std::lock_guard lock(lifetime_mutex);
  if (MQTTAsync_create(&handle_, uri.c_str(), client_id.c_str(), MQTTCLIENT_PERSISTENCE_NONE, nullptr) != 0 ||
      MQTTAsync_setCallbacks(handle_, this, on_lost, on_message, nullptr) != 0 ||
      MQTTAsync_connect(handle_, &options) != 0) {
    become(State::kFailed);
  }
}

MqttClient::~MqttClient() {
  const auto deadline = SteadyClock::now() + kFarewell;
  linger(deadline, [this] { return connected() && unconfirmed_ > 0; });
  // Without a goodbye the broker sends the last will, which is right if the rest did not get through.
  if (connected() && unconfirmed_ == 0) {
    const MQTTAsync_disconnectOptions options = MQTTAsync_disconnectOptions_initializer;
    MQTTAsync_disconnect(handle_, &options);
    linger(deadline, [this] { return MQTTAsync_isConnected(handle_) != 0; });
  }
  const std::lock_guard lock(lifetime_mutex);
  MQTTAsync_destroy(&handle_);
}

std::optional<std::string> MqttClient::await_connection() {
  const auto deadline = SteadyClock::now() + std::chrono::seconds(2 * kConnectTimeoutS);
  while (state_ == State::kConnecting && SteadyClock::now() < deadline) {
    if (!wakeup_.wait(1s)) return std::nullopt;
  }
  if (state_ == State::kConnected || state_ == State::kLost) return std::nullopt;
  return explain_failure(settings_, files_, refusal_);
}

void MqttClient::publish(const MqttMessage& message) {
  MQTTAsync_responseOptions options = MQTTAsync_responseOptions_initializer;
  options.context = this;
  options.onSuccess = [](void* context, MQTTAsync_successData*) {
    if (--client_of(context).unconfirmed_ == 0) client_of(context).wakeup_.notify();
  };
  options.onFailure = [](void* context, MQTTAsync_failureData*) { client_of(context).become(State::kLost); };
  ++unconfirmed_;
  if (MQTTAsync_send(handle_, message.topic.c_str(), static_cast<int>(message.payload.size()), message.payload.data(),
                     message.delivery == Delivery::kAtMostOnce ? 0 : 1, message.delivery == Delivery::kRetained ? 1 : 0,
                     &options) != MQTTASYNC_SUCCESS) {
    become(State::kLost);
  }
}

void MqttClient::subscribe(const std::string& filter) { MQTTAsync_subscribe(handle_, filter.c_str(), 0, nullptr); }

void MqttClient::become(State state) {
  state_ = state;
  wakeup_.notify();
}

}  // namespace thermocount::service
