#include "analytics/assignment.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

using thermocount::analytics::Assignment;

namespace {

using Gains = std::vector<std::vector<float>>;

float best_by_trying_all(const Gains& gains, size_t row, unsigned taken) {
  if (row == gains.size()) return 0;
  float best = best_by_trying_all(gains, row + 1, taken);
  for (size_t column = 0; column < gains[row].size(); ++column) {
    if (gains[row][column] > 0 && (taken >> column & 1) == 0) {
      best = std::max(best, gains[row][column] + best_by_trying_all(gains, row + 1, taken | 1U << column));
    }
  }
  return best;
}

}  // namespace

TEST_CASE("the assignment is the best of all possible ones") {
  std::minstd_rand random(1);
  Assignment assignment;
  for (int round = 0; round < 600; ++round) {
    const int columns = 1 + static_cast<int>(random() % 6);
    Gains gains(1 + random() % 7, std::vector<float>(columns));
    assignment.reset(columns);
    for (auto& row : gains) {
      for (int column = 0; column < columns; ++column) {
        if (random() % 2 == 0) continue;
        row[column] = static_cast<float>(1 + random() % (round % 2 == 0 ? 4 : 1000)) / 7;
        assignment.offer(column, row[column]);
      }
      assignment.add_row();
    }
    float total = 0;
    std::vector<int> uses(columns);
    for (size_t row = 0; row < gains.size(); ++row) {
      const int column = assignment.column_of(static_cast<int>(row));
      if (column == Assignment::kNone) continue;
      REQUIRE(++uses[column] == 1);
      total += gains[row][column];
    }
    REQUIRE(total == doctest::Approx(best_by_trying_all(gains, 0, 0)));
    REQUIRE(assignment.total_gain() == doctest::Approx(total));
  }
}
