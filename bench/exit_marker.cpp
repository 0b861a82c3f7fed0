// Preloaded into the real plugin, which has no markers: the counter then reports its whole life.
#include "toolchain/cycle_counter/markers.h"

namespace {

__attribute__((destructor)) void mark_exit() { cycles_end(); }

}  // namespace
