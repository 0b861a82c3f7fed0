#pragma once

#include <filesystem>

namespace thermocount::app {

/// `thermocount --detect`: pictures on standard input, a frame message for each on standard output.
///
/// A picture is a line "WIDTH HEIGHT MICROSECONDS NAME_BYTES", then its name and its grey pixels.
/// Either all have a time and make one video, or all have -1 and each stands on its own.
void detect_batch(const std::filesystem::path& package);

}  // namespace thermocount::app
