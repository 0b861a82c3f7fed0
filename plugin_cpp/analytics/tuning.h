#pragma once

namespace thermocount::analytics {

/// Lengths are in body sizes and times in seconds, so one set suits every view and frame rate.
/// bench/tracking searches for these values.
struct TrackerTuning {
  float position_noise = 0.03F;
  float vertical_noise = 0.041F;
  float width_noise = 0.12F;
  float height_noise = 0.15F;
  float weak_noise = 2.5F;       ///< How much noisier a box of no confidence is than a certain one.
  float start_speed = 0.6F;      ///< The spread of a newcomer's velocity.
  float wander = 0.14F;          ///< The spread that a velocity gains in a second,
  float brisk_wander = 0.17F;    ///< and more, as a share of the speed.
  float vertical_share = 0.53F;  ///< Of both, for movement up and down the picture.
  float width_drift = 0.12F;
  float height_drift = 0.065F;
  float tail = 4.5F;             ///< Degrees of freedom of the errors; fewer forgive more.
  float match_gain = 8.7F;       ///< The log odds of a perfect match against a newcomer,
  float weak_match_gain = 4.6F;  ///< and against a false box.
  float missed_cost = 0.99F;
  float newcomer_cost = 0.88F;
  float confidence_cost = 2;    ///< For a confidence unlike the track's last.
  float start_margin = 0.078F;  ///< How far from the threshold towards 1 a box shows a track at once.
  float lost_s = 3;             ///< How long a track outlives its last box,
  float coast_s = 0.16F;        ///< and how long it is still shown.
  float line_margin = 0.034F;   ///< How far past a line the feet must be to count,
  float line_run = 0.093F;      ///< and how far they must have come in all.

  /// Boxes down to this share of the confidence threshold start tracks, which may cross lines.
  float start_share = 1;
};

}  // namespace thermocount::analytics
