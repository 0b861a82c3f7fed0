#include "analytics/window.h"

namespace thermocount::analytics {
namespace {

void add(Crossings& to, const Crossings& more) {
  to.left += more.left;
  to.right += more.right;
}

void add(LineTotals& to, const LineTotals& more) {
  add(to.people, more.people);
  for (const auto& [name, crossings] : more.others) add(to.others[name], crossings);
}

void add(PresenceTotals& to, const PresenceTotals& more) {
  to.observed_s += more.observed_s;
  to.person_s += more.person_s;
  to.max = std::max(to.max, more.max);
  to.visits += more.visits;
  to.visit_s += more.visit_s;
}

template <typename Totals>
void add(std::vector<Totals>& to, const std::vector<Totals>& more) {
  for (size_t i = 0; i < more.size(); ++i) add(to[index_named(to, more[i].name, i)], more[i]);
}

}  // namespace

Window& Window::operator+=(const Window& other) {
  sequence = std::max(sequence, other.sequence);
  from = std::min(from, other.from);
  to = std::max(to, other.to);
  tracked_s += other.tracked_s;
  add(people, other.people);
  add(lines, other.lines);
  add(zones, other.zones);
  walked_m += other.walked_m;
  walked_s += other.walked_s;
  located_person_s += other.located_person_s;
  distant_person_s += other.distant_person_s;
  for (size_t cell = 0; cell < heat_s.size(); ++cell) heat_s[cell] += other.heat_s[cell];
  return *this;
}

}  // namespace thermocount::analytics
