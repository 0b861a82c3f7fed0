#pragma once

#include <string>

#include "analytics/window.h"

namespace thermocount::service {

/// Windows as rows of CSV, with the figures of their messages. One that is not known is an empty cell.
class WindowTable {
 public:
  /// Has columns for the lines and zones of `total`.
  explicit WindowTable(analytics::Window total) : total_(std::move(total)) {}

  std::string header() const;
  std::string row(const analytics::Window& window) const;

 private:
  analytics::Window total_;
};

}  // namespace thermocount::service
