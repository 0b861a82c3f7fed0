#pragma once

#include <utility>
#include <vector>

namespace thermocount::analytics {

/// Pairs rows with columns, each at most once, for the greatest total gain. It follows shortest
/// augmenting paths over the offered pairs alone, so a crowd costs little more for each person than
/// a quiet street does.
class Assignment {
 public:
  static constexpr int kNone = -1;

  void reset(int columns);

  /// Offers a column to the row that the next `add_row` adds. The gain is positive.
  void offer(int column, float gain) { offers_.push_back({column, gain}); }
  void add_row();

  /// Final once every row is added.
  int column_of(int row) const { return rows_[row].column; }
  float total_gain() const;

 private:
  struct Offer {
    int column;
    float gain;
  };
  struct Row {
    int end_offer = 0;
    int column = kNone;
    float gain = 0;
  };
  struct Column {
    int row = kNone;
    float price = 0;
    // Of the search for the row `searched_for`: the least loss with which this column is reached.
    int searched_for = kNone;
    bool settled = false;
    float loss = 0;
    int from_row = kNone;
    float gain = 0;
  };

  void reach_columns(int row, float loss);
  void shift_along_path(int column);

  std::vector<Offer> offers_;
  std::vector<Row> rows_;
  std::vector<Column> columns_;
  std::vector<std::pair<float, int>> frontier_;  // A heap of (-loss, column).
  std::vector<int> settled_;
};

}  // namespace thermocount::analytics
