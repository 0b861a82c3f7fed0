#pragma once

#include <algorithm>

namespace thermocount::vision {

struct Size {
  int width = 0;
  int height = 0;
};
inline bool operator==(Size a, Size b) { return a.width == b.width && a.height == b.height; }
inline bool operator!=(Size a, Size b) { return !(a == b); }

struct Point {
  float x = 0;
  float y = 0;
};
inline bool operator==(Point a, Point b) { return a.x == b.x && a.y == b.y; }
inline Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
inline Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
inline Point operator*(Point a, float factor) { return {a.x * factor, a.y * factor}; }
inline float dot(Point a, Point b) { return a.x * b.x + a.y * b.y; }
inline float cross(Point a, Point b) { return a.x * b.y - a.y * b.x; }

/// Turns a site file's fractions of the picture into pixels.
inline Point to_pixels(Point fraction, Size size) {
  return {fraction.x * static_cast<float>(size.width), fraction.y * static_cast<float>(size.height)};
}

/// Edges in pixels; the picture's top left corner is (0, 0).
struct Box {
  float left = 0;
  float top = 0;
  float right = 0;
  float bottom = 0;

  float width() const { return right - left; }
  float height() const { return bottom - top; }
  float area() const { return width() * height(); }
  Point centre() const { return {(left + right) * 0.5F, (top + bottom) * 0.5F}; }
  Point feet() const { return {(left + right) * 0.5F, bottom}; }
};
inline bool operator==(const Box& a, const Box& b) {
  return a.left == b.left && a.top == b.top && a.right == b.right && a.bottom == b.bottom;
}

inline float shared_area(const Box& a, const Box& b) {
  const float width = std::min(a.right, b.right) - std::max(a.left, b.left);
  if (width <= 0) return 0;
  const float height = std::min(a.bottom, b.bottom) - std::max(a.top, b.top);
  return height > 0 ? width * height : 0;
}

struct Detection {
  Box box;
  float confidence = 0;
  int class_index = 0;
  int id = 0;  ///< The track's number, from 1; 0 while untracked.
};

inline constexpr auto is_surer = [](const Detection& a, const Detection& b) { return a.confidence > b.confidence; };

}  // namespace thermocount::vision
