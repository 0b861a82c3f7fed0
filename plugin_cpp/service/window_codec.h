#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "analytics/window.h"

namespace thermocount::service {

using analytics::UtcTime;
using analytics::Window;
using Heat = decltype(Window::heat_s);

/// A window as stored: variable-length integers, so that a year of them fits a camera's flash.
/// Times are rounded to a hundredth of a second, and in heat maps to a tenth.
struct PackedWindow {
  int64_t sequence = 0;
  int64_t from_ms = 0;
  std::string names;  ///< Of its lines and zones. They seldom change, so the database stores them once.
  std::string sums;
  std::string heat;  ///< Empty once merged into its day.
};

int64_t milliseconds_of(UtcTime time);

PackedWindow pack(const Window& window);
std::string pack(const Heat& heat);

// Both throw DamagedData.
Window unpack(const PackedWindow& packed);
void add_heat(std::string_view packed, Heat& total);

}  // namespace thermocount::service
