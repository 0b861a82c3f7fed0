#include "service/broker.h"

#include <netdb.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>

namespace thermocount::service {
namespace {

constexpr timeval kPatience{4, 0};
enum Refusal { kOldProtocol = 1, kBadClientId, kUnavailable, kBadLogin, kNotAuthorized };

/// The step that failed, in words.
class Obstacle : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

std::string the_broker(const BrokerAddress& address) { return "The broker at " + address.host_and_port(); }

std::unique_ptr<FileDescriptor> open_socket(const BrokerAddress& address) {
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (getaddrinfo(address.host.c_str(), address.port.c_str(), &wanted, &found) != 0) {
    throw Obstacle("The broker's name " + address.host + " is not known. Check its spelling and the camera's DNS.");
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> candidates(found, freeaddrinfo);
  bool refused = false;
  for (const addrinfo* candidate = found; candidate != nullptr; candidate = candidate->ai_next) {
    auto link = std::make_unique<FileDescriptor>(socket(candidate->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    setsockopt(link->get(), SOL_SOCKET, SO_SNDTIMEO, &kPatience, sizeof kPatience);
    setsockopt(link->get(), SOL_SOCKET, SO_RCVTIMEO, &kPatience, sizeof kPatience);
    if (connect(link->get(), candidate->ai_addr, candidate->ai_addrlen) == 0) return link;
    refused = refused || errno == ECONNREFUSED;
  }
  if (refused) {
    throw Obstacle("No broker listens at " + address.host_and_port() + ". Check the port, and that it is running.");
  }
  throw Obstacle(the_broker(address) + " cannot be reached. Check the address, the port and any firewall.");
}

using TlsContext = std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)>;

TlsContext load_certificates(const pipeline::MqttSettings& settings, const TlsFiles& files) {
  TlsContext context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  // Otherwise an encrypted key makes OpenSSL wait for a passphrase on the terminal.
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });
  SSL_CTX_set_verify(context.get(), settings.verify ? SSL_VERIFY_PEER : SSL_VERIFY_NONE, nullptr);
  if (settings.verify && SSL_CTX_load_verify_file(context.get(), files.trusted()) != 1) {
    throw Obstacle("The CA certificate cannot be read. Give it in PEM form.");
  }
  if (files.certificate() == nullptr) return context;
  if (SSL_CTX_use_certificate_chain_file(context.get(), files.certificate()) != 1) {
    throw Obstacle("The client certificate cannot be read. Give it in PEM form.");
  }
  if (SSL_CTX_use_PrivateKey_file(context.get(), files.key(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context.get()) != 1) {
    throw Obstacle("The client key is missing or does not fit the certificate. Give it in PEM form, unencrypted.");
  }
  return context;
}

std::string certificate_advice(long verdict) {
  switch (verdict) {
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
      return "Use the name that the certificate was made for.";
    case X509_V_ERR_CERT_HAS_EXPIRED:
    case X509_V_ERR_CERT_NOT_YET_VALID:
      return "Check its dates and the camera's clock.";
    default:
      return "Add the certificate of the CA that signed it.";
  }
}

void shake_hands(const BrokerAddress& address, const TlsContext& context, int fd) {
  const std::unique_ptr<SSL, void (*)(SSL*)> tls(SSL_new(context.get()), SSL_free);
  SSL_set_fd(tls.get(), fd);
  SSL_set_tlsext_host_name(tls.get(), address.host.c_str());
  SSL_set1_host(tls.get(), address.host.c_str());
  ERR_clear_error();
  const bool connected = SSL_connect(tls.get()) == 1;
  const long verdict = SSL_get_verify_result(tls.get());
  if (!connected && verdict != X509_V_OK && SSL_get_verify_mode(tls.get()) != SSL_VERIFY_NONE) {
    throw Obstacle(the_broker(address) + " has a certificate that is not trusted (" +
                   X509_verify_cert_error_string(verdict) + "). " + certificate_advice(verdict));
  }
  // Under TLS 1.3 a broker objects to a client only after the handshake.
  char byte = 0;
  if (connected) SSL_read(tls.get(), &byte, 1);
  if (ERR_GET_REASON(ERR_peek_error()) > SSL_AD_REASON_OFFSET) {
    throw Obstacle(the_broker(address) + " turned the camera away. Check the client certificate that it asks for.");
  }
  if (!connected) throw Obstacle(the_broker(address) + " does not speak TLS. Check the port, or use mqtt://.");
}

}  // namespace

BrokerAddress::BrokerAddress(const std::string& url) : tls(url.rfind("mqtts", 0) == 0), port(tls ? "8883" : "1883") {
  if (url.empty()) return;
  host = url.substr(url.find("//") + 2);
  const size_t last = host.find_last_of(":]");
  if (last != std::string::npos && host[last] == ':') {
    port = host.substr(last + 1);
    host.erase(last);
  }
  if (!host.empty() && host.front() == '[') host = host.substr(1, host.size() - 2);
  std::transform(host.begin(), host.end(), host.begin(), [](unsigned char letter) { return std::tolower(letter); });
}

std::string BrokerAddress::host_and_port() const {
  return (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" + port;
}

TlsFiles::TlsFiles(const pipeline::MqttSettings& settings, Path roots) : roots_(std::move(roots)) {
  if (!settings.ca.empty()) ca_.emplace(settings.ca);
  if (settings.client_certificate.empty()) return;
  certificate_.emplace(settings.client_certificate);
  if (settings.client_key) key_.emplace(*settings.client_key);
}

std::string explain_failure(const pipeline::MqttSettings& settings, const TlsFiles& files, int refusal) {
  const BrokerAddress address(settings.url);
  switch (refusal) {
    case kOldProtocol:
      return the_broker(address) + " does not speak MQTT 3.1.1.";
    case kBadClientId:
      return the_broker(address) + " refused the client id. Choose another.";
    case kUnavailable:
      return the_broker(address) + " says that it is unavailable.";
    case kBadLogin:
    case kNotAuthorized:
      return the_broker(address) + " refused the login. Check the user name and password.";
    default:
      break;
  }
  try {
    const auto link = open_socket(address);
    if (address.tls) shake_hands(address, load_certificates(settings, files), link->get());
  } catch (const Obstacle& obstacle) {
    ERR_clear_error();
    return obstacle.what();
  }
  return the_broker(address) + " does not answer in MQTT. Check the port" +
         (address.tls ? "." : ", and whether it needs mqtts://.");
}

}  // namespace thermocount::service
