#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace thermocount::pipeline {

/// As a JSON string. Bytes that are not UTF-8 become the replacement character.
std::string json_string(std::string_view text);

/// Appends JSON to a string. A tree of values, and the shortest digits of each double, would cost
/// several times what finding and tracking a box does.
class JsonWriter {
 public:
  explicit JsonWriter(size_t expected_bytes) { text_.reserve(expected_bytes); }

  /// `bracket` is { or [, and then } or ].
  JsonWriter& open(char bracket);
  JsonWriter& close(char bracket);

  /// For our own keys, which need no escaping; `name` is for those that users chose.
  JsonWriter& key(std::string_view plain);
  JsonWriter& name(std::string_view text);

  JsonWriter& raw(std::string_view json);
  JsonWriter& text(std::string_view text) { return raw(json_string(text)); }
  JsonWriter& flag(bool value) { return raw(value ? "true" : "false"); }
  JsonWriter& whole(std::optional<int64_t> value);
  /// With up to six decimals, and at least one. Unset, or not a number, is null.
  JsonWriter& number(std::optional<double> value, int decimals);

  std::string take() { return std::move(text_); }

 private:
  std::string text_;
  bool needs_comma_ = false;
};

}  // namespace thermocount::pipeline
