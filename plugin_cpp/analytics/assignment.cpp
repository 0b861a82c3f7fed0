#include "analytics/assignment.h"

#include <algorithm>

namespace thermocount::analytics {

void Assignment::reset(int columns) {
  offers_.clear();
  rows_.clear();
  columns_.assign(columns, Column{});
}

/// `loss` is what it costs to leave `row` with no column.
void Assignment::reach_columns(int row, float loss) {
  const int search = static_cast<int>(rows_.size()) - 1;
  for (int i = row > 0 ? rows_[row - 1].end_offer : 0; i < rows_[row].end_offer; ++i) {
    const Offer& offer = offers_[i];
    Column& column = columns_[offer.column];
    const float reached = loss - (offer.gain - column.price);
    if (reached >= loss) continue;
    if (column.searched_for == search && (column.settled || column.loss <= reached)) continue;
    column = {column.row, column.price, search, false, reached, row, offer.gain};
    frontier_.emplace_back(-reached, offer.column);
    std::push_heap(frontier_.begin(), frontier_.end());
  }
}

void Assignment::shift_along_path(int column) {
  while (column != kNone) {
    Column& taken = columns_[column];
    taken.row = taken.from_row;
    rows_[taken.row].gain = taken.gain;
    std::swap(column, rows_[taken.row].column);
  }
}

void Assignment::add_row() {
  rows_.push_back({static_cast<int>(offers_.size())});
  frontier_.clear();
  settled_.clear();
  reach_columns(static_cast<int>(rows_.size()) - 1, 0);

  // The path ends at a free column, or at one whose row does better to go without.
  float least_loss = 0;
  int last_column = kNone;
  while (!frontier_.empty() && -frontier_.front().first < least_loss) {
    const int index = frontier_.front().second;
    std::pop_heap(frontier_.begin(), frontier_.end());
    frontier_.pop_back();
    Column& column = columns_[index];
    if (column.settled) continue;
    column.settled = true;
    settled_.push_back(index);
    const float profit = column.row == kNone ? 0 : rows_[column.row].gain - column.price;
    if (column.loss + profit < least_loss) {
      least_loss = column.loss + profit;
      last_column = index;
    }
    if (column.row != kNone) reach_columns(column.row, column.loss + profit);
  }

  for (const int index : settled_) {
    columns_[index].price += std::max(0.F, least_loss - columns_[index].loss);
  }
  if (last_column == kNone) return;
  if (const int ousted = columns_[last_column].row; ousted != kNone) {
    rows_[ousted] = {rows_[ousted].end_offer};
  }
  shift_along_path(last_column);
}

float Assignment::total_gain() const {
  float total = 0;
  for (const Row& row : rows_) total += row.gain;
  return total;
}

}  // namespace thermocount::analytics
