#include "service/window_database.h"

namespace thermocount::service {
namespace {

constexpr int64_t kVersion = 1;
constexpr int64_t kDayMs = 86'400'000;

// Small pages and a write-ahead log keep each save to a few kilobytes of flash.
constexpr const char* kTuning = R"(
  PRAGMA page_size = 1024;
  PRAGMA locking_mode = EXCLUSIVE;
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = FULL;
  PRAGMA secure_delete = OFF;
  PRAGMA temp_store = MEMORY;
  PRAGMA wal_autocheckpoint = 300;
  PRAGMA journal_size_limit = 400000;
  PRAGMA cache_size = -256;)";

constexpr const char* kSchema = R"(
  BEGIN;
  CREATE TABLE layouts (id INTEGER PRIMARY KEY, names BLOB UNIQUE);
  CREATE TABLE windows (sequence INTEGER PRIMARY KEY, from_ms INTEGER, layout INTEGER, sums BLOB);
  CREATE INDEX windows_by_time ON windows (from_ms);
  CREATE TABLE heat (sequence INTEGER PRIMARY KEY, from_ms INTEGER, cells BLOB);
  CREATE TABLE daily_heat (day INTEGER PRIMARY KEY, last_sequence INTEGER, cells BLOB);
  CREATE TABLE open_window (sequence INTEGER, from_ms INTEGER, names BLOB, sums BLOB, cells BLOB);
  CREATE TABLE outbox (sent INTEGER);
  INSERT INTO outbox VALUES (0);
  PRAGMA user_version = 1;
  COMMIT;)";

std::vector<PackedWindow> windows_from(Sqlite::Rows rows) {
  std::vector<PackedWindow> windows;
  while (rows.next())
    windows.push_back({rows.integer(0), rows.integer(1), rows.bytes(2), rows.bytes(3), rows.bytes(4)});
  return windows;
}

void add_rows(Sqlite::Rows rows, Heat& total) {
  while (rows.next()) add_heat(rows.bytes(0), total);
}

}  // namespace

WindowDatabase::WindowDatabase(const Path& file, int64_t max_bytes) : sqlite_(file), max_bytes_(max_bytes) {
  sqlite_.script(kTuning);
  const int64_t version = sqlite_.integer("PRAGMA user_version");
  if (version > kVersion) throw LaterHistory();
  if (version == 0) sqlite_.script(kSchema);
}

void WindowDatabase::write(const std::deque<PackedWindow>& finished, const std::optional<PackedWindow>& open,
                           int64_t sent) {
  sqlite_.script("BEGIN; DELETE FROM open_window");
  for (const PackedWindow& window : finished) insert(window);
  if (open) {
    sqlite_.execute("INSERT INTO open_window VALUES (?, ?, ?, ?, ?)",
                    {open->sequence, open->from_ms, open->names, open->sums, open->heat});
  }
  sqlite_.execute("UPDATE outbox SET sent = ?1 WHERE sent < ?1", {sent});
  if (!finished.empty()) {
    merge_old_heat();
    evict();
  }
  sqlite_.script("COMMIT");
}

void WindowDatabase::insert(const PackedWindow& window) {
  sqlite_.execute("INSERT OR IGNORE INTO layouts (names) VALUES (?)", {window.names});
  sqlite_.execute("INSERT OR REPLACE INTO windows SELECT ?, ?, id, ? FROM layouts WHERE names = ?",
                  {window.sequence, window.from_ms, window.sums, window.names});
  sqlite_.execute("INSERT OR REPLACE INTO heat VALUES (?, ?, ?)", {window.sequence, window.from_ms, window.heat});
}

void WindowDatabase::merge_old_heat() {
  const int64_t last_old = last_sequence() - kWindowsInAWeek;
  for (const PackedWindow& old : windows_from(
           sqlite_.query("SELECT sequence, from_ms, '', '', cells FROM heat WHERE sequence <= ?", {last_old}))) {
    const int64_t day = old.from_ms / kDayMs;
    Heat total{};
    add_heat(old.heat, total);
    add_rows(sqlite_.query("SELECT cells FROM daily_heat WHERE day = ?", {day}), total);
    sqlite_.execute("INSERT OR REPLACE INTO daily_heat VALUES (?, ?, ?)", {day, old.sequence, pack(total)});
  }
  sqlite_.execute("DELETE FROM heat WHERE sequence <= ?", {last_old});
}

void WindowDatabase::evict() {
  while (bytes() > max_bytes_ && last_sequence() > 0) {
    sqlite_.script(R"(
      DELETE FROM windows WHERE sequence IN (SELECT sequence FROM windows ORDER BY sequence LIMIT 50);
      DELETE FROM heat WHERE sequence < (SELECT min(sequence) FROM windows);
      DELETE FROM daily_heat WHERE last_sequence < (SELECT min(sequence) FROM windows);)");
  }
}

int64_t WindowDatabase::last_sequence() { return sqlite_.integer("SELECT max(sequence) FROM windows"); }

int64_t WindowDatabase::sent() { return sqlite_.integer("SELECT sent FROM outbox"); }

std::optional<PackedWindow> WindowDatabase::open_window() {
  auto found = windows_from(sqlite_.query("SELECT * FROM open_window"));
  if (found.empty()) return std::nullopt;
  return found.front();
}

int64_t WindowDatabase::bytes() {
  const int64_t pages = sqlite_.integer("PRAGMA page_count") - sqlite_.integer("PRAGMA freelist_count");
  return pages * sqlite_.integer("PRAGMA page_size");
}

std::vector<PackedWindow> WindowDatabase::by_sequence(int64_t first, int64_t last, int limit) {
  return windows_from(sqlite_.query(R"(
      SELECT sequence, windows.from_ms, names, sums, cells
      FROM windows JOIN layouts ON layouts.id = layout LEFT JOIN heat USING (sequence)
      WHERE sequence BETWEEN ? AND ? ORDER BY sequence LIMIT ?)",
                                    {first, last, int64_t{limit}}));
}

std::vector<PackedWindow> WindowDatabase::by_time(int64_t from_ms, int64_t sequence, int64_t to_ms, int limit) {
  return windows_from(sqlite_.query(R"(
      SELECT sequence, from_ms, names, sums, ''
      FROM windows JOIN layouts ON layouts.id = layout
      WHERE from_ms >= ?1 AND from_ms < ?3 AND (from_ms > ?1 OR sequence > ?2) ORDER BY from_ms, sequence LIMIT ?4)",
                                    {from_ms, sequence, to_ms, int64_t{limit}}));
}

Heat WindowDatabase::heat(int64_t from_ms, int64_t to_ms) {
  Heat total{};
  add_rows(sqlite_.query("SELECT cells FROM heat WHERE from_ms >= ? AND from_ms < ?", {from_ms, to_ms}), total);
  add_rows(
      sqlite_.query("SELECT cells FROM daily_heat WHERE day BETWEEN ? AND ?", {from_ms / kDayMs, (to_ms - 1) / kDayMs}),
      total);
  return total;
}

}  // namespace thermocount::service
