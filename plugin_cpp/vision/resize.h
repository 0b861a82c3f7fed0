#pragma once

#include <vector>

#include "vision/picture.h"

namespace thermocount::vision {

/// Shrinks by area averaging, so that a person of a few pixels never falls between two samples.
/// Enlarges linearly, which is the same with an area of one pixel.
class Resizer {
 public:
  Resizer(Size from, Size to);

  /// Writes to the top left corner of `target`, which may be larger.
  void resize(PictureView source, Picture& target);

 private:
  /// For each output line, `count` weights that sum to 128, starting at input line `first`.
  struct Taps {
    int count = 0;
    std::vector<int> first;
    std::vector<uint8_t> weights;
  };
  static Taps area_taps(int from, int to);
  static void blend_rows(PictureView source, const Taps& taps, int line, uint8_t* target);

  Size to_;
  Taps rows_;
  Taps columns_;
  // Columns are blended as the rows of a transposed band, so both passes work on whole vectors.
  Picture band_;
  Picture turned_band_;
  Picture turned_result_;
  Picture result_;
};

}  // namespace thermocount::vision
