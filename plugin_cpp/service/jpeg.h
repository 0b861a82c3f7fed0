#pragma once

#include <string>

#include "vision/picture.h"

namespace thermocount::service {

std::string to_jpeg(vision::PictureView picture);

}  // namespace thermocount::service
