#include "pipeline/site_mqtt.h"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace thermocount::pipeline {
namespace {

constexpr size_t kLongestText = 1024;
constexpr size_t kLongestPem = size_t{512} * 1024;

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    uint8_t byte = 0;
    const char* digits = text.data() + i + 1;
    if (text[i] == '%' && i + 2 < text.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2 &&
        byte != 0) {
      decoded.push_back(static_cast<char>(byte));
      i += 2;
    } else {
      decoded.push_back(text[i]);
    }
  }
  return decoded;
}

std::string lower_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

bool is_host(std::string_view host) {
  const bool bracketed = host.size() > 2 && host.front() == '[' && host.back() == ']';
  if (bracketed) host = host.substr(1, host.size() - 2);
  return !host.empty() && std::all_of(host.begin(), host.end(), [&](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || (bracketed ? letter == ':' : letter == '-' || letter == '_');
  });
}

bool is_address(std::string_view address) {
  const size_t colon = address.rfind(':');
  if (colon == std::string_view::npos || address.back() == ']') return is_host(address);
  uint16_t port = 0;
  const char* end = address.data() + address.size();
  return std::from_chars(address.data() + colon + 1, end, port).ptr == end && port != 0 &&
         is_host(address.substr(0, colon));
}

void read_url(const SiteValue& value, MqttSettings& mqtt) {
  std::string url = value.text(kLongestText);
  url.erase(url.find_last_not_of(" /") + 1).erase(0, url.find_first_not_of(' '));
  if (url.empty()) return;
  const size_t separator = url.find("://");
  const std::string scheme = lower_case(url.substr(0, separator));
  if (separator == std::string::npos || (scheme != "mqtt" && scheme != "mqtts")) {
    value.refuse("must start with mqtt://, or with mqtts:// for TLS.");
  }
  std::string address = url.substr(separator + 3);
  if (const size_t at = address.rfind('@'); at != std::string::npos) {
    const std::string login = address.substr(0, at);
    const size_t colon = login.find(':');
    mqtt.username = percent_decoded(login.substr(0, colon));
    if (colon != std::string::npos) mqtt.password = percent_decoded(login.substr(colon + 1));
    address.erase(0, at + 1);
  }
  if (!is_address(address)) value.refuse("must be mqtt://host or mqtt://host:port, with nothing after it.");
  mqtt.url = scheme + "://" + address;
}

std::string read_topic(const SiteValue& value) {
  std::string topic = value.text(kLongestText);
  topic.erase(topic.find_last_not_of('/') + 1);
  const bool has_controls = std::any_of(topic.begin(), topic.end(), [](unsigned char c) { return std::iscntrl(c); });
  if (has_controls || topic.find_first_of("#+") != std::string::npos || topic.rfind('$', 0) == 0) {
    value.refuse("must not hold #, + or a control character, or start with $.");
  }
  return topic;
}

std::string read_certificates(const SiteValue& value) {
  std::string pem = value.text(kLongestPem);
  if (pem.find("PRIVATE KEY") != std::string::npos)
    value.refuse("holds a private key. Put that in \"client_key\" alone.");
  if (!pem.empty() && pem.find("-----BEGIN") == std::string::npos) {
    value.refuse("must be the certificate's own text, from -----BEGIN CERTIFICATE----- on.");
  }
  return pem;
}

}  // namespace

MqttSettings read_mqtt(const SiteValue& value) {
  value.allow({"url", "username", "password", "topic", "client_id", "format", "frame_interval_s", "verify", "ca",
               "client_certificate", "client_key", "home_assistant"});
  MqttSettings mqtt;
  if (const auto key = value.find("username")) mqtt.username = key->text(kLongestText);
  if (const auto key = value.find("password")) mqtt.password = key->text(kLongestText);
  if (const auto key = value.find("url")) read_url(*key, mqtt);
  if (const auto key = value.find("topic")) mqtt.topic = read_topic(*key);
  if (const auto key = value.find("client_id")) mqtt.client_id = key->text(kLongestText);
  if (const auto key = value.find("format")) {
    const std::string format = lower_case(key->text(kLongestText));
    if (format != "thermocount" && format != "florence") key->refuse(R"(must be "thermocount" or "florence".)");
    if (format == "florence") mqtt.format = MessageFormat::kFlorence;
  }
  if (const auto key = value.find("frame_interval_s")) mqtt.frame_interval_s = key->number(0, 86400);
  if (const auto key = value.find("verify")) mqtt.verify = key->flag();
  if (const auto key = value.find("ca")) mqtt.ca = read_certificates(*key);
  if (const auto key = value.find("client_certificate")) mqtt.client_certificate = read_certificates(*key);
  if (const auto key = value.find("client_key")) mqtt.client_key = key->text(kLongestPem);
  if (const auto key = value.find("home_assistant")) mqtt.home_assistant = key->flag();
  return mqtt;
}

}  // namespace thermocount::pipeline
