#include "service/window_query.h"

#include <array>
#include <charconv>

#include "service/station.h"

namespace thermocount::service {
namespace {

using std::chrono::hours;
using std::chrono::minutes;
using std::chrono::seconds;

constexpr int kLastYear = 9999;

class TimeText {
 public:
  explicit TimeText(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  bool skip(std::string_view any_of) {
    if (done() || any_of.find(rest_.front()) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }
  int number(size_t digits, int lowest, int highest) {
    int value = 0;
    require(rest_.size() >= digits &&
            std::from_chars(rest_.data(), rest_.data() + digits, value).ptr == rest_.data() + digits);
    require(value >= lowest && value <= highest);
    rest_.remove_prefix(digits);
    return value;
  }
  static void require(bool condition) {
    if (!condition) throw std::invalid_argument("Write times as 2027-01-31, 2027-01-31T08:00:00Z or with an offset.");
  }

 private:
  std::string_view rest_;
};

/// By hand, because `timegm` ends in 2038 on a 32-bit camera.
int days_since_1970(int year, int month) {
  constexpr std::array kDaysBefore{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
  const auto leap_days_through = [](int last) { return last / 4 - last / 100 + last / 400; };
  return (year - 1970) * 365 + kDaysBefore.at(month - 1) + leap_days_through(month > 2 ? year : year - 1) -
         leap_days_through(1969);
}

void add_to(std::optional<Window>& merged, const Window& window) {
  if (merged) {
    *merged += window;
  } else {
    merged = window;
  }
}

}  // namespace

UtcTime parse_time(const std::string& text) {
  TimeText time(text);
  const int year = time.number(4, 1970, kLastYear);
  TimeText::require(time.skip("-"));
  const int month = time.number(2, 1, 12);
  TimeText::require(time.skip("-"));
  const int first_day = days_since_1970(year, month);
  UtcTime result(hours(24) * (first_day + time.number(2, 1, days_since_1970(year, month + 1) - first_day) - 1));
  if (time.skip("Tt ")) {
    result += hours(time.number(2, 0, 24));
    TimeText::require(time.skip(":"));
    result += minutes(time.number(2, 0, 59));
    if (time.skip(":")) result += seconds(time.number(2, 0, 60));
    if (time.skip(".")) {
      while (time.skip("0123456789")) continue;
    }
    // A plus sign typed into an address arrives as a space.
    const bool west = time.skip("-");
    if (west || time.skip("+ ")) {
      minutes offset = hours(time.number(2, 0, 23));
      if (time.skip(":") || !time.done()) offset += minutes(time.number(2, 0, 59));
      result += west ? offset : -offset;
    } else {
      time.skip("Zz");
    }
  }
  TimeText::require(time.done());
  return result;
}

WindowQuery::WindowQuery(const Request& request) : with_open_(request.parameter("open") == "true") {
  const std::string from = request.parameter("from");
  const std::string to = request.parameter("to");
  range_ = {from.empty() ? UtcTime() : parse_time(from), parse_time(to.empty() ? "9999-12-31" : to)};
  if (range_.to < range_.from) throw std::invalid_argument(R"("to" is before "from".)");
  if (const std::string every = request.parameter("every"); !every.empty()) {
    int32_t length_s = 0;
    const char* end = every.data() + every.size();
    if (std::from_chars(every.data(), end, length_s).ptr != end || length_s <= 0) {
      throw std::invalid_argument(R"("every" is a whole number of seconds, such as 3600.)");
    }
    every_ = seconds(length_s);
  }
}

std::optional<Window> WindowQuery::open_window(const History& history) const {
  auto open = with_open_ ? history.open_window() : std::nullopt;
  if (!open || open->from < range_.from || open->from >= range_.to) return std::nullopt;
  // Its coverage is of the time so far.
  open->to = std::max(open->from + seconds(1), std::min(open->to, utc_now()));
  return open;
}

void WindowQuery::for_each_unmerged(History& history, const std::function<bool(const Window&)>& visit) const {
  const auto open = open_window(history);
  bool wanted = true;
  bool closed_meanwhile = false;
  history.for_each(range_, [&](const Window& window) {
    closed_meanwhile = closed_meanwhile || (open && window.sequence == open->sequence);
    return wanted = visit(window);
  });
  if (open && wanted && !closed_meanwhile) visit(*open);
}

void WindowQuery::for_each(History& history, const std::function<bool(const Window&)>& visit) const {
  if (every_ == seconds(0)) return for_each_unmerged(history, visit);
  std::optional<Window> merged;
  bool wanted = true;
  const auto finish = [&] {
    // The whole period so far, so that time with no window at all lowers the coverage.
    merged->to = std::max(merged->to, std::min(merged->from + every_, utc_now()));
    wanted = visit(*merged);
    merged.reset();
  };
  for_each_unmerged(history, [&](const Window& window) {
    const UtcTime start = window.from - (window.from - range_.from) % every_;
    if (merged && merged->from != start) finish();
    add_to(merged, window);
    merged->from = start;
    return wanted;
  });
  if (merged && wanted) finish();
}

std::optional<Window> WindowQuery::total(History& history) const {
  std::optional<Window> merged;
  for_each_unmerged(history, [&](const Window& window) {
    add_to(merged, window);
    return true;
  });
  return merged;
}

Heat WindowQuery::heat(History& history) const {
  Heat total = history.heat(range_);
  if (const auto open = open_window(history)) add_heat(pack(open->heat_s), total);
  return total;
}

}  // namespace thermocount::service
