#include "service/publisher.h"

#include <tuple>
#include <utility>

#include "pipeline/messages.h"
#include "service/home_assistant.h"
#include "service/outbox.h"

namespace thermocount::service {
namespace {

using namespace std::chrono_literals;
using pipeline::MqttSettings;

constexpr auto kPollInterval = 250ms;
constexpr std::chrono::seconds kFirstRetry = 1s;
constexpr std::chrono::seconds kSlowestRetry = 30s;
constexpr size_t kMaxOffers = 64;
constexpr size_t kMaxReceived = 256;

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

pipeline::Levels unknown_levels() { return {utc_now(), pipeline::Level::kUnknown, {}}; }

}  // namespace

class Publisher::Session {
 public:
  Session(Publisher& owner, const MqttSettings& mqtt)
      : owner_(owner),
        topics_(mqtt, owner.identity_.device),
        florence_(mqtt.format == pipeline::MessageFormat::kFlorence),
        alerts_(owner.history_, Kind::kAlert, topics_.alert),
        windows_(owner.history_, Kind::kWindow, topics_.window),
        // Every broker must accept 23 letters and digits, which is just what this comes to.
        client_(mqtt, mqtt.client_id.empty() ? "thermocount" + owner.identity_.device : mqtt.client_id, owner.roots_,
                owner.wakeup_, offline(), [this](MqttMessage message) { receive(std::move(message)); }) {}

  ~Session() {
    if (!client_.connected()) return;
    // What stays retained must not read as an all-clear.
    publish(unknown_levels());
    client_.publish(offline());
  }

  MqttClient& client() { return client_; }
  void listen() { client_.subscribe(topics_.replay); }

  void step() {
    if (client_.unconfirmed() == 0) {
      alerts_.confirm();
      windows_.confirm();
    }
    send_levels();
    send_status();
    announce_sensors();
    answer_messages();
    alerts_.send(client_);
    windows_.send(client_);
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

  void send_levels() {
    std::unique_lock lock(owner_.mutex_);
    const auto levels = owner_.levels_;
    const bool changed = std::exchange(level_changes_, owner_.level_changes_) != owner_.level_changes_;
    lock.unlock();
    // Only newer figures show that the counting goes on.
    if (!changed && (SteadyClock::now() < levels_due_ || levels == sent_levels_)) return;
    publish(*levels);
    sent_levels_ = levels;
    levels_due_ = SteadyClock::now() + kRepeatRetainedEvery;
  }

  void publish(pipeline::Levels levels) {
    levels.valid_until = utc_now() + kLevelValidFor;
    client_.publish({topics_.level, pipeline::to_json(levels), Delivery::kRetained});
  }

  void send_status() {
    std::unique_lock lock(owner_.mutex_);
    pipeline::Status status = owner_.status_;
    lock.unlock();
    status.sequences = owner_.history_.sequences();
    std::string news = news_of(status);
    if (news == status_news_ && SteadyClock::now() < status_due_) return;
    client_.publish({topics_.status, pipeline::to_json(status), Delivery::kRetained});
    status_news_ = std::move(news);
    status_due_ = SteadyClock::now() + kRepeatRetainedEvery;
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
    if (sensors_.empty() && !sensors.empty()) client_.subscribe(discovery_topic(owner_.identity_.device, "+"));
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

  void add_replay(std::optional<ReplayRequest> asked) {
    if (asked) {
      (asked->kind == Kind::kAlert ? alerts_ : windows_).replay(asked->range);
    } else if (!std::exchange(complained_, true)) {
      log(R"(A replay request was ignored: write {"kind": "window", "from": 12, "to": 20}, or "kind": "alert".)");
    }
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
  Outbox alerts_;
  Outbox windows_;
  std::deque<MqttMessage> received_;
  int64_t level_changes_ = -1;
  std::shared_ptr<const pipeline::Levels> sent_levels_;
  SteadyClock::time_point levels_due_;
  std::string status_news_;
  SteadyClock::time_point status_due_;
  int announced_revision_ = -1;
  std::map<std::string, std::string> sensors_;
  bool complained_ = false;
  MqttClient client_;  ///< Last, so that its callbacks end before the rest is gone.
};

Publisher::Publisher(Identity identity, Path roots, const SettingsStore& settings, History& history, Problems& problems)
    : identity_(std::move(identity)),
      roots_(std::move(roots)),
      settings_(settings),
      history_(history),
      problems_(problems),
      levels_(std::make_shared<const pipeline::Levels>(unknown_levels())) {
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
      for (const Kind kind : {Kind::kWindow, Kind::kAlert}) {
        const auto [last, sent] = history_.progress(kind);
        history_.mark_sent(kind, sent, last);
      }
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

void Publisher::set_levels(std::shared_ptr<const pipeline::Levels> levels, bool changed) {
  const std::lock_guard lock(mutex_);
  levels_ = std::move(levels);
  if (!changed) return;
  ++level_changes_;
  wakeup_.notify();
}

std::optional<std::string> Publisher::test_connection(const MqttSettings& mqtt) const {
  if (mqtt.url.empty()) return "Enter the broker's address, such as mqtts://broker.example:8883.";
  Wakeup wakeup;
  // A second client with the same id would push the real one off the broker.
  const std::string id = mqtt.client_id.empty() ? "thermotest" + identity_.device : mqtt.client_id + "test";
  return MqttClient(mqtt, id, roots_, wakeup).await_connection();
}

}  // namespace thermocount::service
