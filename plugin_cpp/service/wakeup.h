#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

namespace thermocount::service {

using SteadyClock = std::chrono::steady_clock;

/// Lets one thread sleep until there is work, or until it is told to stop.
class Wakeup {
 public:
  void notify() {
    const std::lock_guard lock(mutex_);
    notified_ = true;
    changed_.notify_all();
  }

  void stop() {
    stopped_ = true;
    notify();
  }

  bool stopped() const { return stopped_; }

  /// Returns at once if `notify` was called since the last wait. False once stopped.
  bool wait(SteadyClock::duration at_most) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, at_most, [this] { return notified_ || stopped_; });
    notified_ = false;
    return !stopped_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool notified_ = false;
  std::atomic<bool> stopped_ = false;
};

}  // namespace thermocount::service
