#pragma once

// What the stand-ins for the camera's libraries share. They are strict: a misuse that a camera
// might punish only now and then stops the program at once.

#include <cstdint>
#include <string>

#define STANDIN_API extern "C" __attribute__((visibility("default")))

namespace thermocount::standins {

struct GError {
  uint32_t domain;
  int code;
  char* message;
};

/// Writes "standin: <text>" to the log, where the emulator reads it.
void report(const std::string& text);
/// Reports a breach of the library's contract and aborts.
void require(bool condition, const char* rule);
void set_error(GError** error, uint32_t domain, int code, const char* message);
/// Memory that the caller must hand to g_free.
void* allocate(size_t size);
bool on_loop_thread();

/// Anything that the caller must give back. Those still alive at exit are reported as leaked.
class Object {
 public:
  Object();
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object();
};

void require_alive(const void* pointer);

/// Checks that a pointer from the caller is a living object of the right type.
template <typename T>
T& as(const void* pointer) {
  require_alive(pointer);
  auto* object = dynamic_cast<T*>(static_cast<Object*>(const_cast<void*>(pointer)));
  require(object != nullptr, "an object of another type was passed");
  return *object;
}

}  // namespace thermocount::standins
