// The few GLib and GObject calls that the camera's libraries make their users need.

#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <mutex>
#include <thread>
#include <unordered_set>

#include "standins/object.h"

namespace thermocount::standins {
namespace {

class Ledger {
 public:
  ~Ledger() { report("leaked " + std::to_string(alive_.size())); }
  void add(const void* pointer) {
    const std::lock_guard lock(mutex_);
    alive_.insert(pointer);
  }
  void remove(const void* pointer) {
    const std::lock_guard lock(mutex_);
    require(alive_.erase(pointer) == 1, "something was freed twice, or by the wrong function");
  }
  bool has(const void* pointer) {
    const std::lock_guard lock(mutex_);
    return alive_.count(pointer) == 1;
  }

 private:
  std::mutex mutex_;
  std::unordered_set<const void*> alive_;
};
Ledger ledger;

struct Idle {
  int (*function)(void*);
  void* data;
};

struct Context {
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<Idle> idle;
  std::atomic<std::thread::id> thread;
} context;

struct MainLoop : Object {
  bool running = false;
};

}  // namespace

void report(const std::string& text) { std::fprintf(stderr, "standin: %s\n", text.c_str()); }

void require(bool condition, const char* rule) {
  if (condition) return;
  report(std::string("misuse: ") + rule);
  std::abort();
}

void require_alive(const void* pointer) { require(ledger.has(pointer), "a dead object was used"); }

void* allocate(size_t size) {
  void* memory = std::calloc(1, size);
  ledger.add(memory);
  return memory;
}

void set_error(GError** error, uint32_t domain, int code, const char* message) {
  if (error == nullptr) return;
  require(*error == nullptr, "a GError was not cleared before its next use");
  *error = static_cast<GError*>(allocate(sizeof(GError)));
  **error = {domain, code, strdup(message)};
}

bool on_loop_thread() { return context.thread.load() == std::this_thread::get_id(); }

Object::Object() { ledger.add(this); }
Object::~Object() { ledger.remove(this); }

STANDIN_API void g_free(void* memory) {
  if (memory != nullptr) ledger.remove(memory);
  std::free(memory);
}

STANDIN_API void g_clear_error(GError** error) {
  if (*error != nullptr) std::free((*error)->message);
  g_free(*error);
  *error = nullptr;
}

STANDIN_API void g_object_unref(void* object) { delete &as<Object>(object); }

STANDIN_API void* g_main_loop_new(void* own_context, int /*is_running*/) {
  require(own_context == nullptr, "events need the loop on the default context");
  return new MainLoop;
}

STANDIN_API void g_main_loop_unref(void* loop) { delete &as<MainLoop>(loop); }

STANDIN_API unsigned g_idle_add(int (*function)(void*), void* data) {
  const std::lock_guard lock(context.mutex);
  context.idle.push_back({function, data});
  context.changed.notify_one();
  return static_cast<unsigned>(context.idle.size());
}

STANDIN_API void g_main_loop_quit(void* loop) {
  const std::lock_guard lock(context.mutex);
  as<MainLoop>(loop).running = false;
  context.changed.notify_one();
}

STANDIN_API void g_main_loop_run(void* handle) {
  auto& loop = as<MainLoop>(handle);
  std::unique_lock lock(context.mutex);
  context.thread = std::this_thread::get_id();
  loop.running = true;
  while (true) {
    context.changed.wait(lock, [&] { return !loop.running || !context.idle.empty(); });
    if (!loop.running) return;
    const Idle idle = context.idle.front();
    context.idle.pop_front();
    lock.unlock();
    if (idle.function(idle.data) != 0) g_idle_add(idle.function, idle.data);
    lock.lock();
  }
}

}  // namespace thermocount::standins
