#include "service/window_table.h"

#include "analytics/window_figures.h"
#include "pipeline/json_writer.h"
#include "pipeline/messages.h"

namespace thermocount::service {
namespace {

using analytics::WindowFigures;

/// In quotes, as RFC 4180 has it. A column's name never starts with the user's text, so it is no formula.
std::string quoted_name(const std::string& name) {
  std::string cell = "\"";
  for (const char letter : name) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

/// The items of a JSON list are a row of CSV, but for the nulls.
struct Cells {
  pipeline::JsonWriter items{256};

  void add(WindowFigures::Count count) { count ? items.whole(*count) : items.raw(""); }
  void add(WindowFigures::Figure figure, int decimals) { figure ? items.number(figure, decimals) : items.raw(""); }
};

}  // namespace

std::string WindowTable::header() const {
  pipeline::JsonWriter names(256);
  const auto add = [&names](const std::string& place, std::initializer_list<const char*> keys) {
    for (const char* key : keys) names.raw(quoted_name(place + key));
  };
  add("",
      {"sequence", "from", "to", "coverage", "people.mean", "people.max", "speed_mps", "dwell_s", "distancing_pct"});
  for (const auto& line : total_.lines) add("lines." + line.name, {".left", ".right"});
  for (const auto& zone : total_.zones) add("zones." + zone.name, {".mean", ".max", ".dwell_s"});
  return names.take() + "\r\n";
}

std::string WindowTable::row(const analytics::Window& window) const {
  const WindowFigures figures(window);
  Cells cells;
  cells.items.whole(window.sequence).raw(pipeline::iso_time(window.from, false));
  cells.items.raw(pipeline::iso_time(window.to, false)).number(figures.coverage(), 4);
  cells.add(WindowFigures::mean(window.people), 3);
  cells.add(WindowFigures::max(window.people));
  cells.add(figures.speed_mps(), 3);
  cells.add(figures.dwell_s(window.people), 2);
  cells.add(figures.distancing_pct(), 1);
  for (size_t column = 0; column < total_.lines.size(); ++column) {
    const size_t at = find_named(window.lines, total_.lines[column].name, column);
    const bool drawn = at < window.lines.size();
    cells.add(drawn ? figures.followed(window.lines[at].people.left) : std::nullopt);
    cells.add(drawn ? figures.followed(window.lines[at].people.right) : std::nullopt);
  }
  const analytics::PresenceTotals unseen;
  for (size_t column = 0; column < total_.zones.size(); ++column) {
    const size_t at = find_named(window.zones, total_.zones[column].name, column);
    const analytics::PresenceTotals& zone = at < window.zones.size() ? window.zones[at] : unseen;
    cells.add(WindowFigures::mean(zone), 3);
    cells.add(WindowFigures::max(zone));
    cells.add(figures.dwell_s(zone), 2);
  }
  return cells.items.take() + "\r\n";
}

}  // namespace thermocount::service
