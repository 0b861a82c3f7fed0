#include "service/history.h"

#include <fstream>
#include <utility>

namespace thermocount::service {
namespace {

constexpr const char* kFile = "history.db";
/// Holds a number above every window so far, so that a lost history does not restart the numbering.
constexpr const char* kReserveFile = "sequence";
constexpr int64_t kReserveStep = 1000;
constexpr int kPage = 500;
constexpr std::chrono::hours kDamageShownFor{7 * 24};

void append_bounded(std::deque<PackedWindow>& queue, PackedWindow window) {
  if (queue.size() >= kWindowsInAWeek) queue.pop_front();
  queue.push_back(std::move(window));
}

bool starts_in(const PackedWindow& window, TimeRange range) {
  return window.from_ms >= milliseconds_of(range.from) && window.from_ms < milliseconds_of(range.to);
}

/// One damaged row must not hide the others.
std::optional<Window> readable(const PackedWindow& packed) {
  try {
    return unpack(packed);
  } catch (const DamagedData&) {
    return std::nullopt;
  }
}

}  // namespace

History::History(Path folder, Problems& problems) : folder_(std::move(folder)), problems_(problems) {
  int32_t reserved = 0;
  std::ifstream(folder_ / kReserveFile) >> reserved;
  reserved_ = std::max(reserved, 0);
  last_sequence_ = sent_ = reserved_;
  with_database([this](WindowDatabase& database) {
    const auto open = database.open_window();
    if (const int64_t last = database.last_sequence(); last > 0) {
      sent_ = database.sent();
      last_sequence_ = last;
    } else if (open) {
      // A file begun anew after damage. The reserve is above this window, which would then pass for sent.
      last_sequence_ = sent_ = open->sequence - 1;
    }
    if (open) open_ = readable(*open);
    bytes_ = database.bytes();
  });
  thread_ = std::thread([this] {
    while (wakeup_.wait(kSaveInterval)) save();
  });
}

History::~History() {
  wakeup_.stop();
  thread_.join();
  save();
}

void History::record(const std::optional<Window>& finished, std::optional<Window> open) {
  const std::lock_guard lock(inbox_mutex_);
  open_ = std::move(open);
  if (!finished) return;
  append_bounded(inbox_, pack(*finished));
  wakeup_.notify();
}

void History::save() {
  const std::lock_guard lock(storage_mutex_);
  std::optional<PackedWindow> open;
  {
    const std::lock_guard inbox_lock(inbox_mutex_);
    for (PackedWindow& window : inbox_) append_bounded(unsaved_, std::move(window));
    inbox_.clear();
    if (open_) open = pack(*open_);
  }
  const int64_t last = unsaved_.empty() ? last_sequence_.load() : unsaved_.back().sequence;
  const bool saved = with_database([&](WindowDatabase& database) {
    database.write(unsaved_, open, sent_);
    const bool added = !std::exchange(unsaved_, {}).empty();
    bytes_ = database.bytes();
    if (added) reserve_sequence_numbers(last);
  });
  if (saved) problems_.clear("storage", "The history is being saved again.");
  if (SteadyClock::now() - damaged_at_ > kDamageShownFor) problems_.clear("history");
  last_sequence_ = last;
}

void History::reserve_sequence_numbers(int64_t in_use) {
  if (in_use < reserved_) return;
  write_atomically(folder_ / kReserveFile, std::to_string(in_use + kReserveStep));
  reserved_ = in_use + kReserveStep;
}

bool History::with_database(const std::function<void(WindowDatabase&)>& use) {
  try {
    if (!database_) database_.emplace(folder_ / kFile);
    use(*database_);
    return true;
  } catch (const DamagedData&) {
    database_.reset();
    damaged_at_ = SteadyClock::now();
    set_aside(folder_ / kFile);
    set_aside(folder_ / (std::string(kFile) + "-wal"));
    problems_.raise("history", "The history was damaged, so a new one has begun. The old file is history.db.damaged.");
  } catch (const LaterHistory& error) {
    problems_.raise("storage", std::string(error.what()) +
                                   " Counting goes on, but no window is saved until you reinstall that version.");
  } catch (const StorageError& error) {
    database_.reset();
    problems_.raise("storage", std::string("The history cannot be saved (") + error.what() +
                                   "). Counting goes on; check that the camera's storage is not full or read-only.");
  }
  return false;
}

std::optional<Window> History::open_window() const {
  const std::lock_guard lock(inbox_mutex_);
  return open_;
}

void History::mark_sent(int64_t sequence) {
  if (sent_.exchange(sequence) != sequence) wakeup_.notify();
}

std::vector<History::Numbered> History::by_sequence(int64_t first, int64_t last, int limit) {
  const std::lock_guard lock(storage_mutex_);
  std::vector<Numbered> windows;
  const auto add = [&](const PackedWindow& packed) {
    if (auto window = readable(packed)) windows.push_back({std::move(*window), !packed.heat.empty()});
  };
  with_database([&](WindowDatabase& database) {
    for (const PackedWindow& packed : database.by_sequence(first, last, limit)) add(packed);
  });
  for (const PackedWindow& packed : unsaved_) {
    if (packed.sequence >= first && packed.sequence <= last && static_cast<int>(windows.size()) < limit) add(packed);
  }
  return windows;
}

void History::for_each(TimeRange range, const std::function<bool(const Window&)>& visit) {
  int64_t from_ms = milliseconds_of(range.from);
  int64_t sequence = -1;
  for (bool more = true; more;) {
    std::vector<PackedWindow> page;
    {
      const std::lock_guard lock(storage_mutex_);
      with_database([&](WindowDatabase& database) {
        page = database.by_time(from_ms, sequence, milliseconds_of(range.to), kPage);
      });
      more = page.size() == kPage;
      for (const PackedWindow& packed : unsaved_) {
        if (!more && starts_in(packed, range)) page.push_back(packed);
      }
    }
    for (const PackedWindow& packed : page) {
      if (const auto window = readable(packed); window && !visit(*window)) return;
      from_ms = packed.from_ms;
      sequence = packed.sequence;
    }
  }
}

Heat History::heat(TimeRange range) {
  const std::lock_guard lock(storage_mutex_);
  Heat total{};
  with_database(
      [&](WindowDatabase& database) { total = database.heat(milliseconds_of(range.from), milliseconds_of(range.to)); });
  for (const PackedWindow& packed : unsaved_) {
    if (starts_in(packed, range)) add_heat(packed.heat, total);
  }
  return total;
}

}  // namespace thermocount::service
