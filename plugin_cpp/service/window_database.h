#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "service/sqlite.h"
#include "service/window_codec.h"

namespace thermocount::service {

/// With the journal, the history stays under 25 MB.
inline constexpr int64_t kHistoryBytes = 23'500'000;
/// A week of five-minute windows. Older heat maps are merged by day.
inline constexpr int64_t kWindowsInAWeek = 2016;

/// The file is sound, but only a later release can read it.
class LaterHistory : public StorageError {
 public:
  LaterHistory() : StorageError("The history was written by a later version of ThermoCount.") {}
};

/// The history file. What it keeps depends on size and order alone, never on the clock.
/// For one thread at a time; after a StorageError, open it anew.
class WindowDatabase {
 public:
  explicit WindowDatabase(const Path& file, int64_t max_bytes = kHistoryBytes);

  /// All or nothing. `sent` is the last window that the broker has confirmed.
  void write(const std::deque<PackedWindow>& finished, const std::optional<PackedWindow>& open, int64_t sent);

  int64_t last_sequence();
  int64_t sent();
  std::optional<PackedWindow> open_window();
  int64_t bytes();

  std::vector<PackedWindow> by_sequence(int64_t first, int64_t last, int limit);
  /// Those after (`from_ms`, `sequence`) that start before `to_ms`, in order of time, without heat maps.
  std::vector<PackedWindow> by_time(int64_t from_ms, int64_t sequence, int64_t to_ms, int limit);
  /// Of the windows that start in the range; of the whole day where they have been merged.
  Heat heat(int64_t from_ms, int64_t to_ms);

 private:
  void insert(const PackedWindow& window);
  void merge_old_heat();
  void evict();

  Sqlite sqlite_;
  int64_t max_bytes_;
};

}  // namespace thermocount::service
