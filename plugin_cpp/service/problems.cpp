#include "service/problems.h"

#include <cstdio>

namespace thermocount::service {

void log(const std::string& line) { std::fputs((line + "\n").c_str(), stderr); }

void Problems::raise(const std::string& topic, const std::string& message) {
  const std::lock_guard lock(mutex_);
  std::string& current = messages_[topic];
  if (current != message) log(message);
  current = message;
}

void Problems::clear(const std::string& topic, const std::string& recovery) {
  const std::lock_guard lock(mutex_);
  if (messages_.erase(topic) == 1 && !recovery.empty()) log(recovery);
}

std::map<std::string, std::string> Problems::current() const {
  const std::lock_guard lock(mutex_);
  return messages_;
}

}  // namespace thermocount::service
