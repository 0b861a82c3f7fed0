#include "standins/sensor.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cstdlib>
#include <string>

#include "standins/object.h"

namespace thermocount::standins {
namespace {

constexpr uint32_t kNoVideo = 21;

bool receive_all(int fd, void* target, size_t size) {
  return size == 0 || recv(fd, target, size, MSG_WAITALL) == static_cast<ssize_t>(size);
}

}  // namespace

Sensor::Sensor() {
  const char* fd = std::getenv("STANDIN_SENSOR_FD");
  require(fd != nullptr, "STANDIN_SENSOR_FD is not set");
  fd_ = std::stoi(fd);
}

void Sensor::request(uint32_t width, uint32_t height) {
  if (requested_) return;
  const std::array size{width, height};
  requested_ = send(fd_, size.data(), sizeof size, MSG_NOSIGNAL) > 0;
}

std::optional<SensorMessage> Sensor::receive(std::vector<uint8_t>& pixels, bool wait) {
  pollfd waiting{fd_, POLLIN, 0};
  if (poll(&waiting, 1, wait ? -1 : 0) <= 0) return std::nullopt;
  requested_ = false;
  const SensorMessage gone{kNoVideo, rotation_, 0, 0, 0};
  SensorMessage message{};
  if (!receive_all(fd_, &message, sizeof message)) return gone;
  rotation_ = message.rotation;
  pixels.resize(size_t{message.width} * message.height * 3 / 2);
  return receive_all(fd_, pixels.data(), pixels.size()) ? message : gone;
}

}  // namespace thermocount::standins
