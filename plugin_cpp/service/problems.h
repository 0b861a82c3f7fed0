#pragma once

#include <map>
#include <mutex>
#include <string>

namespace thermocount::service {

/// Writes one line to standard error, which a camera sends to its system log.
void log(const std::string& line);

/// What is wrong right now, by topic, for the page and the log. A fault that lasts is logged once.
/// For any thread.
class Problems {
 public:
  void raise(const std::string& topic, const std::string& message);
  /// Logs `recovery`, if there is one and the topic had a problem.
  void clear(const std::string& topic, const std::string& recovery = "");
  std::map<std::string, std::string> current() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::string> messages_;
};

}  // namespace thermocount::service
