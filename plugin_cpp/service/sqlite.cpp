#include "service/sqlite.h"

#include <sqlite3.h>

namespace thermocount::service {
namespace {

int check(int result) {
  if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return result;
  // Our statements are fixed, so a plain error means that the tables are not the ones we made.
  if (result == SQLITE_CORRUPT || result == SQLITE_NOTADB || result == SQLITE_ERROR) {
    throw DamagedData(sqlite3_errstr(result));
  }
  throw StorageError(sqlite3_errstr(result));
}

}  // namespace

Sqlite::Rows::Rows(sqlite3_stmt* statement) : statement_(statement, sqlite3_finalize) {}

bool Sqlite::Rows::next() { return check(sqlite3_step(statement_.get())) == SQLITE_ROW; }

int64_t Sqlite::Rows::integer(int column) const { return sqlite3_column_int64(statement_.get(), column); }

std::string Sqlite::Rows::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return data == nullptr ? std::string() : std::string(data, sqlite3_column_bytes(statement_.get(), column));
}

Sqlite::Sqlite(const Path& file) : connection_(nullptr, sqlite3_close) {
  sqlite3* opened = nullptr;
  const int result = sqlite3_open(file.c_str(), &opened);
  connection_.reset(opened);
  check(result);
}

void Sqlite::script(const char* statements) {
  check(sqlite3_exec(connection_.get(), statements, nullptr, nullptr, nullptr));
}

Sqlite::Rows Sqlite::query(const char* statement, Values values) {
  sqlite3_stmt* prepared = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), statement, -1, &prepared, nullptr));
  Rows rows(prepared);
  int index = 0;
  for (const auto& value : values) {
    if (const auto* blob = std::get_if<std::string_view>(&value)) {
      check(sqlite3_bind_blob64(prepared, ++index, blob->data(), blob->size(), SQLITE_TRANSIENT));  // NOLINT
    } else {
      check(sqlite3_bind_int64(prepared, ++index, std::get<int64_t>(value)));
    }
  }
  return rows;
}

int64_t Sqlite::integer(const char* statement, Values values) {
  Rows rows = query(statement, values);
  return rows.next() ? rows.integer(0) : 0;
}

}  // namespace thermocount::service
