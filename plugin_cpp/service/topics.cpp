#include "service/topics.h"

#include <limits>
#include <nlohmann/json.hpp>

#include "pipeline/messages.h"

namespace thermocount::service {
namespace {

using nlohmann::json;

constexpr size_t kMaxRequestBytes = 200;

}  // namespace

Topics::Topics(const pipeline::MqttSettings& settings, const std::string& device) {
  const bool florence = settings.format == pipeline::MessageFormat::kFlorence;
  const bool own_prefix = !settings.topic.empty() && !florence;
  const std::string prefix = own_prefix ? settings.topic : "thermocount/" + device;
  const std::string florence_topic = settings.topic.empty() ? pipeline::kFlorenceTopic : settings.topic;
  frame = florence ? florence_topic : prefix + "/frame";
  crossing = prefix + "/crossing";
  window = prefix + "/window";
  alert = prefix + "/alert";
  level = prefix + "/level";
  status = prefix + "/status";
  replay = prefix + "/replay";
}

std::optional<ReplayRequest> parse_replay_request(const std::string& payload) {
  if (payload.size() > kMaxRequestBytes) return std::nullopt;
  const json request = json::parse(payload, nullptr, /*allow_exceptions=*/false);
  if (!request.is_object()) return std::nullopt;
  const json first = request.value("from", json());
  const json last = request.value("to", json(std::numeric_limits<int64_t>::max()));
  if (!first.is_number_integer() || !last.is_number_integer()) return std::nullopt;
  const json kind = request.value("kind", json("window"));
  if (kind != "window" && kind != "alert") return std::nullopt;
  return ReplayRequest{kind == "alert" ? Kind::kAlert : Kind::kWindow, {first.get<int64_t>(), last.get<int64_t>()}};
}

}  // namespace thermocount::service
