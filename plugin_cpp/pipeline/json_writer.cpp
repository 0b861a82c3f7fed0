#include "pipeline/json_writer.h"

#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

namespace thermocount::pipeline {

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

JsonWriter& JsonWriter::raw(std::string_view json) {
  if (needs_comma_) text_.push_back(',');
  text_.append(json);
  needs_comma_ = true;
  return *this;
}

JsonWriter& JsonWriter::open(char bracket) {
  if (needs_comma_) text_.push_back(',');
  text_.push_back(bracket);
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
  text_.push_back(bracket);
  needs_comma_ = true;
  return *this;
}

JsonWriter& JsonWriter::key(std::string_view plain) {
  open('"');
  text_.append(plain);
  text_.push_back('"');
  text_.push_back(':');
  return *this;
}

JsonWriter& JsonWriter::name(std::string_view text) {
  raw(json_string(text));
  text_.push_back(':');
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::whole(std::optional<int64_t> value) {
  if (!value) return raw("null");
  std::array<char, 24> digits{};
  const auto narrow = static_cast<int32_t>(*value);  // The camera divides 64 bits in software.
  const auto result = narrow == *value ? std::to_chars(digits.begin(), digits.end(), narrow)
                                       : std::to_chars(digits.begin(), digits.end(), *value);
  return raw({digits.data(), static_cast<size_t>(result.ptr - digits.data())});
}

JsonWriter& JsonWriter::number(std::optional<double> value, int decimals) {
  static constexpr std::array<double, 7> kPowers{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};
  if (!value || !(std::abs(*value) < 1e18)) return raw("null");
  const double scaled = std::abs(*value) * kPowers[decimals] + 0.5;
  if (scaled >= UINT32_MAX) return whole(static_cast<int64_t>(*value));

  std::array<char, 16> digits{};
  char* first = digits.end();
  auto rest = static_cast<uint32_t>(scaled);
  const bool negative = *value < 0 && rest > 0;
  for (int place = -decimals; place <= 0 || rest > 0; ++place, rest /= 10) {
    if (place == 0) *--first = '.';
    const bool trailing_zero = rest % 10 == 0 && first == digits.end() && place < -1;
    if (!trailing_zero) *--first = static_cast<char>('0' + rest % 10);
  }
  if (negative) *--first = '-';
  return raw({first, static_cast<size_t>(digits.end() - first)});
}

}  // namespace thermocount::pipeline
