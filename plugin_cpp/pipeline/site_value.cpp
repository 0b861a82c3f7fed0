#include "pipeline/site_value.h"

#include <cctype>
#include <cmath>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "pipeline/json_writer.h"
#include "pipeline/site.h"

namespace thermocount::pipeline {
namespace {

using nlohmann::json;

constexpr int kDeepest = 8;
constexpr size_t kLongestShownKey = 40;

size_t edit_distance(std::string_view typed, std::string_view key) {
  std::vector<size_t> row(key.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : typed) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (std::tolower(letter) == key[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

std::string advice(std::string_view typed, std::initializer_list<std::string_view> keys) {
  const auto distance = [&](std::string_view key) { return edit_distance(typed, key); };
  const std::string_view nearest = std::min(keys, [&](auto a, auto b) { return distance(a) < distance(b); });
  if (distance(nearest) <= std::min<size_t>(2, nearest.size() / 2)) return "Did you mean " + json_string(nearest) + "?";
  std::string list;
  for (const std::string_view key : keys) list.append(list.empty() ? "" : ", ").append(key);
  return "The keys are " + list + ".";
}

std::string short_number(double value) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%g", value);
  return text.data();
}

/// The parser's own message quotes the text, which may be a password.
std::string syntax_fault(std::string_view text, size_t byte) {
  if (text.find('\0') != std::string_view::npos) return "The site file is not UTF-8 text. Save it as UTF-8.";
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) return "The site file is empty. Write {} at least.";
  const std::string_view before = text.substr(0, byte > 0 ? byte - 1 : 0);
  const size_t line_start = before.rfind('\n') + 1;
  return "The site file is not valid JSON at line " +
         std::to_string(std::count(before.begin(), before.end(), '\n') + 1) + ", column " +
         std::to_string(before.size() - line_start + 1) +
         ". Look there for a missing or extra comma, quote or bracket, and save it as UTF-8.";
}

/// Refuses deep nesting and repeated keys, of which the parser would silently keep the last.
class StructureCheck : public nlohmann::json_sax<json> {
 public:
  explicit StructureCheck(std::string_view text) : text_(text) {}

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool string(string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool start_object(size_t) override { return enter(); }
  bool start_array(size_t) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }
  bool key(string_t& name) override {
    if (keys_.back().insert(name).second) return true;
    throw SiteError("The site file has the key " + json_string(name.substr(0, kLongestShownKey)) + " twice. Keep one.");
  }
  bool parse_error(size_t byte, const std::string&, const json::exception&) override {
    throw SiteError(syntax_fault(text_, byte));
  }

 private:
  bool enter() {
    if (keys_.size() == kDeepest) throw SiteError("The site file is nested too deeply.");
    keys_.emplace_back();
    return true;
  }
  bool leave() {
    keys_.pop_back();
    return true;
  }

  std::string_view text_;
  std::vector<std::set<std::string>> keys_;
};

}  // namespace

SiteValue SiteValue::parse(std::string_view text) {
  if (text.size() > kMaxSiteBytes) throw SiteError("The site file is larger than 1 MB.");
  StructureCheck check(text);
  json::sax_parse(text, &check, json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return {std::make_shared<const json>(json::parse(text, nullptr, true, /*ignore_comments=*/true)), ""};
}

std::string SiteValue::plain_json() const { return json_->dump(); }

void SiteValue::refuse(const std::string& fault) const {
  throw SiteError((path_.empty() ? "The site file" : path_) + " " + fault);
}

void SiteValue::allow(std::initializer_list<std::string_view> keys) const {
  if (!json_->is_object()) refuse("must be an object in { }.");
  for (const auto& item : json_->items()) {
    if (std::find(keys.begin(), keys.end(), item.key()) != keys.end()) continue;
    const std::string shown = item.key().substr(0, kLongestShownKey);
    refuse("has an unknown key " + json_string(shown) + ". " + advice(shown, keys));
  }
}

std::optional<SiteValue> SiteValue::find(const char* key) const {
  const auto found = json_->find(key);
  if (found == json_->end() || found->is_null()) return std::nullopt;
  return SiteValue({json_, &*found}, path_.empty() ? key : path_ + "." + key);
}

SiteValue SiteValue::at(const char* key) const {
  const auto found = find(key);
  if (!found) refuse("needs the key " + json_string(key) + ".");
  return *found;
}

std::vector<SiteValue> SiteValue::items(size_t least, size_t most, const std::string& wanted) const {
  if (!json_->is_array() || json_->size() < least || json_->size() > most) refuse("must be " + wanted + ".");
  std::vector<SiteValue> found;
  for (const json& item : *json_) found.push_back({{json_, &item}, path_ + "[" + std::to_string(found.size()) + "]"});
  return found;
}

double SiteValue::number(double least, double most, const std::string& kind) const {
  const double value = json_->is_number() ? json_->get<double>() : std::nan("");
  if (!(value >= least && value <= most)) {
    refuse("must be " + kind + " from " + short_number(least) + " to " + short_number(most) +
           (json_->is_string() ? ", without quotes." : "."));
  }
  return value;
}

int SiteValue::whole(int least, int most) const {
  const double value = number(least, most);
  if (value != std::floor(value)) refuse("must be a whole number.");
  return static_cast<int>(value);
}

bool SiteValue::flag() const {
  if (!json_->is_boolean()) refuse("must be true or false, without quotes.");
  return json_->get<bool>();
}

std::string SiteValue::text(size_t most_bytes) const {
  if (!json_->is_string()) refuse("must be text in quotes.");
  const auto& value = json_->get_ref<const std::string&>();
  if (value.size() > most_bytes) refuse("is longer than " + std::to_string(most_bytes) + " bytes.");
  if (value.find('\0') != std::string::npos) refuse("holds a NUL character.");
  return value;
}

}  // namespace thermocount::pipeline
