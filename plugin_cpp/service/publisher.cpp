#include "service/publisher.h"

#include <tuple>
#include <utility>

#include "pipeline/messages.h"

namespace thermocount::service {
namespace {

using namespace std::chrono_literals;
using pipeline::MqttSettings;

constexpr auto kPollInterval = 250ms;
constexpr auto kStatusInterval = 60s;
constexpr std::chrono::seconds kFirstRetry = 1s;
constexpr std::chrono::seconds kSlowestRetry = 30s;
constexpr size_t kMaxOffers = 64;
constexpr size_t kMaxReceived = 256;
constexpr int kWindowBatch = 20;

/// What a connection cannot change without starting anew.
auto connection_of(const MqttSettings& mqtt) {
  return std::tie(mqtt.url, mqtt.username, mqtt.password, mqtt.client_id, mqtt.topic, mqtt.format, mqtt.verify, mqtt.ca,
                  mqtt.client_certificate, mqtt.client_key);
}

/// A status without the parts that change all the time.
std::string news_of(pipeline::Status status) {
  status.timestamp.reset();
  status.fps.reset();
  return pipeline::to_json(status);
}

}  // namespace

class Publisher::Session {
 public:
  Session(Publisher& owner, const MqttSettings& mqtt)
      : owner_(owner),
        topics_(mqtt, owner.identity_.device),
        florence_(mqtt.format == pipeline::MessageFormat::kFlorence),
        // Every broker must accept 23 letters and digits, which is just what this comes to.
        client_(mqtt, mqtt.client_id.empty() ? "thermocount" + owner.identity_.device : mqtt.client_id, owner.roots_,
                owner.wakeup_, offline(), [this](MqttMessage message) { receive(std::move(message)); }) {}

  ~Session() {
    if (client_.connected()) client_.publish(offline());
  }

  MqttClient& client() { return client_; }
  void listen() { client_.subscribe(topics_.replay); }

  void step() {
    confirm_windows();
    send_status();
    announce_sensors();
    answer_messages();
    send_windows();
    send_offers();
  }

 private:
  MqttMessage offline() const {
    pipeline::Status status;
    status.version = owner_.identity_.version;
    status.name = owner_.settings_.current()->site.name;
    return {topics_.status, pipeline::to_json(status), Delivery::kRetained};
  }

  void receive(MqttMessage message) {
    const std::lock_guard lock(owner_.mutex_);
    if (received_.size() < kMaxReceived) received_.push_back(std::move(message));
    owner_.wakeup_.notify();
  }

  template <typename Queue>
  Queue take(Queue& queue) {
    const std::lock_guard lock(owner_.mutex_);
    return std::exchange(queue, {});
  }

  void send_status() {
    std::unique_lock lock(owner_.mutex_);
    const pipeline::Status status = owner_.status_;
    lock.unlock();
    std::string news = news_of(status);
    if (news == status_news_ && SteadyClock::now() < status_due_) return;
    client_.publish({topics_.status, pipeline::to_json(status), Delivery::kRetained});
    status_news_ = std::move(news);
    status_due_ = SteadyClock::now() + kStatusInterval;
  }

  void announce_sensors() {
    const auto settings = owner_.settings_.current();
    if (std::exchange(announced_revision_, settings->revision) == settings->revision) return;
    auto sensors = discovery_messages(settings->site, owner_.identity_);
    for (const auto& [topic, payload] : sensors_) {
      if (sensors.count(topic) == 0) client_.publish({topic, "", Delivery::kRetained});
    }
    for (const auto& [topic, payload] : sensors) {
      const auto known = sensors_.find(topic);
      if (known == sensors_.end() || known->second != payload) client_.publish({topic, payload, Delivery::kRetained});
    }
    // The broker answers with what it has retained, which shows sensors removed while we were away.
    if (sensors_.empty() && !sensors.empty()) client_.subscribe(topics_.discovery);
    sensors_ = std::move(sensors);
  }

  void answer_messages() {
    for (const MqttMessage& message : take(received_)) {
      const bool retained = message.delivery == Delivery::kRetained;
      if (message.topic != topics_.replay) {
        if (retained && sensors_.count(message.topic) == 0) client_.publish({message.topic, "", Delivery::kRetained});
      } else if (!retained) {
        add_replay(parse_replay_request(message.payload));
      }
    }
  }

  void add_replay(std::optional<SequenceRange> asked) {
    if (!asked) {
      if (!std::exchange(complained_, true)) log(R"(A replay request was ignored: write {"from": 12, "to": 20}.)");
      return;
    }
    asked->last = std::min(asked->last, owner_.history_.last_sequence());
    if (asked->empty()) return;
    if (!replay_.empty()) asked = {std::min(asked->first, replay_.first), std::max(asked->last, replay_.last)};
    replay_ = *asked;
  }

  void confirm_windows() {
    if (!in_flight_ || client_.unconfirmed() > 0) return;
    owner_.history_.mark_sent(std::max(*in_flight_, owner_.history_.sent()));
    in_flight_.reset();
  }

  void send_windows() {
    if (in_flight_) return;
    const SequenceRange unsent{owner_.history_.sent() + 1, owner_.history_.last_sequence()};
    if (!unsent.empty()) in_flight_ = send_batch(unsent);
    if (in_flight_ || replay_.empty()) return;
    const auto last = send_batch(replay_);
    replay_.first = last.value_or(replay_.last) + 1;
    if (last) in_flight_ = owner_.history_.sent();
  }

  /// Returns the last sequence number that went out.
  std::optional<int64_t> send_batch(SequenceRange range) {
    std::optional<int64_t> last;
    for (const auto& [window, has_heat] : owner_.history_.by_sequence(range.first, range.last, kWindowBatch)) {
      client_.publish({topics_.window, pipeline::to_json(window, has_heat), Delivery::kConfirmed});
      last = window.sequence;
    }
    return last;
  }

  void send_offers() {
    for (const Offer& offer : take(owner_.offers_)) {
      if (client_.unconfirmed() >= static_cast<int>(kMaxOffers)) return;
      if (const auto* crossing = std::get_if<pipeline::Crossing>(&offer)) {
        client_.publish({topics_.crossing, pipeline::to_json(*crossing)});
      } else if (const pipeline::Frame& frame = *std::get<0>(offer); !florence_) {
        client_.publish({topics_.frame, pipeline::to_json(frame)});
      } else if (frame.count) {
        client_.publish({topics_.frame, pipeline::to_florence_json(frame)});
      }
    }
  }

  Publisher& owner_;
  const Topics topics_;
  const bool florence_;
  std::deque<MqttMessage> received_;
  std::string status_news_;
  SteadyClock::time_point status_due_;
  int announced_revision_ = -1;
  std::map<std::string, std::string> sensors_;
  std::optional<int64_t> in_flight_;  ///< Where the outbox stands once the broker has confirmed all.
  SequenceRange replay_;
  bool complained_ = false;
  MqttClient client_;  ///< Last, so that its callbacks end before the rest is gone.
};

Publisher::Publisher(Identity identity, Path roots, const SettingsStore& settings, History& history, Problems& problems)
    : identity_(std::move(identity)),
      roots_(std::move(roots)),
      settings_(settings),
      history_(history),
      problems_(problems) {
  status_.state = pipeline::State::kStale;
  status_.version = identity_.version;
  thread_ = std::thread(&Publisher::run, this);
}

Publisher::~Publisher() {
  wakeup_.stop();
  thread_.join();
}

void Publisher::run() {
  auto retry = kFirstRetry;
  while (!wakeup_.stopped()) {
    const MqttSettings mqtt = settings_.current()->site.mqtt;
    const auto began = SteadyClock::now();
    if (mqtt.url.empty()) {
      // Nothing is owed to a broker that is chosen later.
      history_.mark_sent(history_.last_sequence());
      wakeup_.wait(kPollInterval);
    } else if (const auto failure = serve(mqtt); failure && is_current(mqtt)) {
      problems_.raise("broker", *failure);
      set_state(mqtt, "failed");
      if (SteadyClock::now() - began > kSlowestRetry) retry = kFirstRetry;
      const auto due = SteadyClock::now() + retry;
      while (SteadyClock::now() < due && is_current(mqtt)) wakeup_.wait(kPollInterval);
      retry = std::min(retry * 2, kSlowestRetry);
    }
    if (!is_current(mqtt)) {
      problems_.clear("broker");
      set_state({}, "connecting");
      retry = kFirstRetry;
    }
  }
}

std::optional<std::string> Publisher::serve(const MqttSettings& mqtt) {
  Session session(*this, mqtt);
  if (auto failure = session.client().await_connection()) return failure;
  const std::string broker = "the broker at " + BrokerAddress(mqtt.url).host_and_port();
  if (session.client().connected()) {
    session.listen();
    problems_.clear("broker");
    log("Connected to " + broker + ".");
    set_state(mqtt, "connected");
  }
  while (is_current(mqtt)) {
    if (!session.client().connected()) return "The connection to " + broker + " was lost.";
    session.step();
    wakeup_.wait(kPollInterval);
  }
  return std::nullopt;
}

bool Publisher::is_current(const MqttSettings& mqtt) const {
  return !wakeup_.stopped() && connection_of(mqtt) == connection_of(settings_.current()->site.mqtt);
}

void Publisher::set_state(const MqttSettings& mqtt, const char* state) {
  const std::lock_guard lock(mutex_);
  state_of_ = mqtt;
  state_ = state;
  offers_.clear();
}

const char* Publisher::state() const {
  if (settings_.current()->site.mqtt.url.empty()) return "off";
  const std::lock_guard lock(mutex_);
  return is_current(state_of_) ? state_ : "connecting";
}

void Publisher::offer(std::shared_ptr<const pipeline::Frame> frame) {
  const auto interval = std::chrono::duration_cast<SteadyClock::duration>(
      std::chrono::duration<double>(settings_.current()->site.mqtt.frame_interval_s));
  const auto now = SteadyClock::now();
  if (now < frame_due_ && frame_due_ <= now + interval) return;
  // Counted from the last due time, so that the average holds although frames come in between.
  frame_due_ = std::clamp(frame_due_ + interval, now + interval / 2, now + interval);
  enqueue(std::move(frame));
}

void Publisher::offer(const pipeline::Crossing& crossing) { enqueue(crossing); }

void Publisher::enqueue(Offer offer) {
  const std::lock_guard lock(mutex_);
  if (state_ != std::string_view("connected") || offers_.size() >= kMaxOffers) return;
  offers_.push_back(std::move(offer));
  wakeup_.notify();
}

void Publisher::set_status(const pipeline::Status& status) {
  const std::lock_guard lock(mutex_);
  status_ = status;
}

std::optional<std::string> Publisher::test_connection(const MqttSettings& mqtt) const {
  if (mqtt.url.empty()) return "Enter the broker's address, such as mqtts://broker.example:8883.";
  Wakeup wakeup;
  // A second client with the same id would push the real one off the broker.
  const std::string id = mqtt.client_id.empty() ? "thermotest" + identity_.device : mqtt.client_id + "test";
  return MqttClient(mqtt, id, roots_, wakeup).await_connection();
}

}  // namespace thermocount::service
