#pragma once

#include <initializer_list>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace thermocount::pipeline {

/// A value in a site file that knows its key. Whatever is amiss throws a SiteError that names it.
class SiteValue {
 public:
  static SiteValue parse(std::string_view text);

  /// Requires an object with no other keys than these.
  void allow(std::initializer_list<std::string_view> keys) const;

  /// A null is the same as no key.
  std::optional<SiteValue> find(const char* key) const;
  SiteValue at(const char* key) const;

  /// `wanted` says what the list should be, such as "a point, [x, y]".
  std::vector<SiteValue> items(size_t least, size_t most, const std::string& wanted) const;
  double number(double least, double most, const std::string& kind = "a number") const;
  int whole(int least, int most) const;
  bool flag() const;
  std::string text(size_t most_bytes) const;

  /// As it was typed, but without comments.
  std::string plain_json() const;

  [[noreturn]] void refuse(const std::string& fault) const;

 private:
  SiteValue(std::shared_ptr<const nlohmann::json> json, std::string path)
      : json_(std::move(json)), path_(std::move(path)) {}

  std::shared_ptr<const nlohmann::json> json_;
  std::string path_;
};

}  // namespace thermocount::pipeline
