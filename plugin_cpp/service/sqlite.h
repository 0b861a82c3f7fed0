#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "service/files.h"

struct sqlite3;
struct sqlite3_stmt;

namespace thermocount::service {

/// A connection for one thread at a time. Everything throws StorageError, or DamagedData.
class Sqlite {
 public:
  /// Text is bound as a blob.
  using Values = std::initializer_list<std::variant<int64_t, std::string_view>>;

  class Rows {
   public:
    bool next();
    int64_t integer(int column) const;
    std::string bytes(int column) const;

   private:
    friend class Sqlite;
    explicit Rows(sqlite3_stmt* statement);
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
  };

  explicit Sqlite(const Path& file);

  void script(const char* statements);
  Rows query(const char* statement, Values values = {});
  void execute(const char* statement, Values values) { query(statement, values).next(); }
  /// The first column of the first row; 0 if there is none.
  int64_t integer(const char* statement, Values values = {});

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace thermocount::service
