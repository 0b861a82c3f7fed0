#pragma once

#include <optional>
#include <string>

#include "pipeline/site.h"
#include "service/files.h"

namespace thermocount::service {

struct BrokerAddress {
  /// From a URL that `parse_site` has accepted; an empty one gives an empty host.
  explicit BrokerAddress(const std::string& url);
  std::string host_and_port() const;

  bool tls = false;
  std::string host;  ///< In lower case; an IPv6 address has no brackets.
  std::string port;
};

/// The certificates of one connection, as the files that Paho and OpenSSL ask for.
class TlsFiles {
 public:
  /// `roots` is used unless the settings name a CA of their own.
  TlsFiles(const pipeline::MqttSettings& settings, Path roots);
  const char* trusted() const { return ca_ ? ca_->path() : roots_.c_str(); }
  const char* certificate() const { return certificate_ ? certificate_->path() : nullptr; }
  const char* key() const { return key_ ? key_->path() : certificate(); }

 private:
  Path roots_;
  std::optional<MemoryFile> ca_;
  std::optional<MemoryFile> certificate_;
  std::optional<MemoryFile> key_;
};

/// Says in plain words why a connection failed. `refusal` is the broker's CONNACK code, if it sent
/// one. Otherwise this retraces the steps (name, port, certificate), which can take some seconds,
/// because Paho reports them all as the same failure.
std::string explain_failure(const pipeline::MqttSettings& settings, const TlsFiles& files, int refusal);

}  // namespace thermocount::service
