#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "axis/library.h"

namespace thermocount::axis {

/// An event that the camera's rules can use: one data key, and at most one source key.
struct EventType {
  std::string topic;
  std::string nice_name;
  std::string source_key;  ///< empty for an event of the whole camera
  std::string source;
  std::string data_key;
  bool stateful = false;  ///< a boolean that is raised and lowered, rather than a number
};

/// Sends events to the camera's rule engine. Calls return at once: the library is only ever used
/// from the thread of its GLib loop.
class EventSender {
 public:
  /// `on_failure` is called on that thread, with the library's message.
  explicit EventSender(std::function<void(const std::string&)> on_failure);
  EventSender(const EventSender&) = delete;
  EventSender& operator=(const EventSender&) = delete;
  ~EventSender();

  /// Replaces all earlier declarations.
  void declare(std::vector<EventType> types);
  /// Sends the event at `index` of the last declaration, as soon as the camera has accepted that.
  void send(size_t index, int value);

 private:
  class Declarations;
  void post(std::function<void()> job);

  std::function<void(const std::string&)> on_failure_;
  Owned<> loop_;
  std::unique_ptr<Declarations> declarations_;
  std::thread thread_;
};

}  // namespace thermocount::axis
