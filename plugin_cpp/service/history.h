#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <thread>

#include "service/problems.h"
#include "service/wakeup.h"
#include "service/window_database.h"

namespace thermocount::service {

/// Windows that start from `from` up to, but not including, `to`.
struct TimeRange {
  UtcTime from;
  UtcTime to;
};

/// The finished windows, which are also the MQTT outbox. A thread of its own writes them. While
/// storage is full or read-only, a week of them waits in memory and can be read as usual.
/// For any thread; nothing here throws.
class History {
 public:
  /// A power cut loses at most this much of the open window.
  static constexpr std::chrono::seconds kSaveInterval{50};

  History(Path folder, Problems& problems);
  History(const History&) = delete;
  History& operator=(const History&) = delete;
  ~History();

  /// Never waits for storage.
  void record(const std::optional<Window>& finished, std::optional<Window> open);
  /// Writes what has been recorded, now.
  void save();

  /// At the start, the one that the last run left.
  std::optional<Window> open_window() const;
  /// Of the last window that can be read. A window is saved first, so a kill cannot reuse its number.
  int64_t last_sequence() const { return last_sequence_; }
  int64_t sent() const { return sent_; }
  void mark_sent(int64_t sequence);
  int64_t bytes() const { return bytes_; }

  struct Numbered {
    Window window;
    bool has_heat;
  };
  std::vector<Numbered> by_sequence(int64_t first, int64_t last, int limit);
  /// In order of time, without heat maps, until `visit` returns false. It holds no lock meanwhile.
  void for_each(TimeRange range, const std::function<bool(const Window&)>& visit);
  Heat heat(TimeRange range);

 private:
  /// Opens the file if need be, and turns failures into problems. `storage_mutex_` must be held.
  bool with_database(const std::function<void(WindowDatabase&)>& use);
  void reserve_sequence_numbers(int64_t in_use);

  Path folder_;
  Problems& problems_;

  mutable std::mutex inbox_mutex_;
  std::deque<PackedWindow> inbox_;
  std::optional<Window> open_;

  std::mutex storage_mutex_;
  std::optional<WindowDatabase> database_;
  std::deque<PackedWindow> unsaved_;
  int64_t reserved_ = 0;
  SteadyClock::time_point damaged_at_;

  std::atomic<int64_t> last_sequence_ = 0;
  std::atomic<int64_t> sent_ = 0;
  std::atomic<int64_t> bytes_ = 0;
  Wakeup wakeup_;
  std::thread thread_;
};

}  // namespace thermocount::service
