#include "service/window_codec.h"

#include <cmath>

#include "service/files.h"

namespace thermocount::service {
namespace {

using analytics::Crossings;
using analytics::PresenceTotals;
using std::chrono::milliseconds;

constexpr double kSumSteps = 100;
constexpr double kHeatSteps = 10;
constexpr int kBitsPerByte = 7;
constexpr uint8_t kMore = 0x80;
/// Far above any real value, and low enough that sums and conversions cannot overflow.
constexpr int kMaxBits = 49;
constexpr int64_t kMaxCount = 1 << 24;

class Writer {
 public:
  void integer(int64_t signed_value) {
    auto value = static_cast<uint64_t>(std::max<int64_t>(signed_value, 0));
    for (; value >= kMore; value >>= kBitsPerByte) bytes += static_cast<char>(value | kMore);
    bytes += static_cast<char>(value);
  }
  void real(double value, double steps = kSumSteps) { integer(std::llround(value * steps)); }
  void text(const std::string& value) {
    integer(static_cast<int64_t>(value.size()));
    bytes += value;
  }
  void crossings(Crossings value) {
    integer(value.left);
    integer(value.right);
  }
  /// Most places were watched for as long as the whole picture, so only the difference is stored.
  void presence(const PresenceTotals& place, double whole_observed_s) {
    real(whole_observed_s - place.observed_s);
    real(place.person_s);
    integer(place.max);
    integer(place.visits);
    real(place.visit_s);
  }

  std::string bytes;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {}

  int64_t integer() {
    int64_t value = 0;
    for (int shift = 0; shift < kMaxBits; shift += kBitsPerByte) {
      const auto byte = static_cast<uint8_t>(take(1)[0]);
      value |= int64_t{byte % kMore} << shift;
      if (byte < kMore) return value;
    }
    throw DamagedData("a stored number is too long");
  }
  int count() { return static_cast<int>(std::min(integer(), kMaxCount)); }
  double real(double steps = kSumSteps) { return static_cast<double>(integer()) / steps; }
  std::string text() { return std::string(take(count())); }
  Crossings crossings() { return {count(), count()}; }
  PresenceTotals presence(std::string name, double whole_observed_s) {
    return {std::move(name), std::max(0.0, whole_observed_s - real()), real(), count(), count(), real()};
  }

 private:
  std::string_view take(size_t size) {
    if (size > bytes_.size()) throw DamagedData("a stored window is cut short");
    const std::string_view taken = bytes_.substr(0, size);
    bytes_.remove_prefix(size);
    return taken;
  }

  std::string_view bytes_;
};

}  // namespace

int64_t milliseconds_of(UtcTime time) { return std::chrono::floor<milliseconds>(time.time_since_epoch()).count(); }

std::string pack(const Heat& heat) {
  Writer cells;
  for (const float cell : heat) cells.real(cell, kHeatSteps);
  return cells.bytes;
}

void add_heat(std::string_view packed, Heat& total) {
  if (packed.empty()) return;
  Reader cells(packed);
  for (float& cell : total) cell += static_cast<float>(cells.real(kHeatSteps));
}

PackedWindow pack(const Window& window) {
  Writer names;
  Writer sums;
  const double observed_s = window.people.observed_s;
  sums.integer(milliseconds_of(window.to) - milliseconds_of(window.from));
  for (const double sum : {observed_s, window.tracked_s, window.walked_m, window.walked_s, window.located_person_s,
                           window.distant_person_s}) {
    sums.real(sum);
  }
  sums.presence(window.people, observed_s);
  names.integer(static_cast<int64_t>(window.lines.size()));
  for (const auto& line : window.lines) {
    names.text(line.name);
    sums.crossings(line.people);
    sums.integer(static_cast<int64_t>(line.others.size()));
    for (const auto& [class_name, crossings] : line.others) {
      sums.text(class_name);
      sums.crossings(crossings);
    }
  }
  names.integer(static_cast<int64_t>(window.zones.size()));
  for (const auto& zone : window.zones) {
    names.text(zone.name);
    sums.presence(zone, observed_s);
  }
  return {window.sequence, milliseconds_of(window.from), names.bytes, sums.bytes, pack(window.heat_s)};
}

Window unpack(const PackedWindow& packed) {
  constexpr int64_t kMaxTimeMs = int64_t{1} << kMaxBits;
  if (packed.from_ms < -kMaxTimeMs || packed.from_ms > kMaxTimeMs) throw DamagedData("a stored time is absurd");
  Reader names(packed.names);
  Reader sums(packed.sums);
  Window window;
  window.sequence = packed.sequence;
  window.from = UtcTime(milliseconds(packed.from_ms));
  window.to = window.from + milliseconds(sums.integer());
  double observed_s = 0;
  for (double* sum : {&observed_s, &window.tracked_s, &window.walked_m, &window.walked_s, &window.located_person_s,
                      &window.distant_person_s}) {
    *sum = sums.real();
  }
  window.people = sums.presence("", observed_s);
  for (int lines = names.count(); lines > 0; --lines) {
    auto& line = window.lines.emplace_back(analytics::LineTotals{names.text(), sums.crossings(), {}});
    for (int others = sums.count(); others > 0; --others) {
      const std::string class_name = sums.text();
      line.others[class_name] = sums.crossings();
    }
  }
  for (int zones = names.count(); zones > 0; --zones) window.zones.push_back(sums.presence(names.text(), observed_s));
  add_heat(packed.heat, window.heat_s);
  return window;
}

}  // namespace thermocount::service
