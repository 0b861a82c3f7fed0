#pragma once

#include <random>

#include "vision/picture.h"

namespace thermocount::vision {

inline Picture random_picture(Size size, unsigned seed) {
  std::minstd_rand random(seed);
  Picture picture(size);
  for (uint8_t& pixel : picture.pixels) pixel = static_cast<uint8_t>(random() >> 8);
  return picture;
}

}  // namespace thermocount::vision
