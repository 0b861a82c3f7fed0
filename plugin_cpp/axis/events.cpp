#include "axis/events.h"

#include <optional>
#include <utility>

namespace thermocount::axis {
namespace {

enum ValueType { kInt = 0, kBool = 1, kString = 3 };
constexpr const char* kTopicSpace = "tnsaxis";

struct AxEvent {
  using Mark = int (*)(void*, const char*, const char*, GError**);
  Library library{"libaxevent.so.1"};
  void* (*handler_new)() = library["ax_event_handler_new"];
  void (*handler_free)(void*) = library["ax_event_handler_free"];
  void* (*set_new)() = library["ax_event_key_value_set_new"];
  void (*set_free)(void*) = library["ax_event_key_value_set_free"];
  int (*add)(void*, const char*, const char*, const void*, ValueType,
             GError**) = library["ax_event_key_value_set_add_key_value"];
  Mark mark_as_source = library["ax_event_key_value_set_mark_as_source"];
  Mark mark_as_data = library["ax_event_key_value_set_mark_as_data"];
  int (*add_nice_names)(void*, const char*, const char*, const char*, const char*,
                        GError**) = library["ax_event_key_value_set_add_nice_names"];
  int (*declare)(void*, void*, int, unsigned*, void (*)(unsigned, void*), void*,
                 GError**) = library["ax_event_handler_declare"];
  int (*undeclare)(void*, unsigned, GError**) = library["ax_event_handler_undeclare"];
  void* (*event_new)(void*, void*) = library["ax_event_new2"];
  void (*event_free)(void*) = library["ax_event_free"];
  int (*send)(void*, unsigned, void*, GError**) = library["ax_event_handler_send_event"];
};

const AxEvent& ax() {
  static const AxEvent instance;
  return instance;
}

template <typename Function, typename... Arguments>
void call(Function function, Arguments... arguments) {
  ErrorSlot error;
  if (function(arguments..., error.out()) == 0) throw PlatformError(error.message());
}

Owned<> data_set(const EventType& type, int value) {
  Owned<> set(ax().set_new(), ax().set_free);
  call(ax().add, set.get(), type.data_key.c_str(), nullptr, &value, type.stateful ? kBool : kInt);
  return set;
}

Owned<> declaration_set(const EventType& type) {
  auto set = data_set(type, 0);
  call(ax().mark_as_data, set.get(), type.data_key.c_str(), nullptr);
  call(ax().add, set.get(), "topic0", kTopicSpace, "CameraApplicationPlatform", kString);
  call(ax().add, set.get(), "topic1", kTopicSpace, "ThermoCount", kString);
  call(ax().add, set.get(), "topic2", kTopicSpace, type.topic.c_str(), kString);
  call(ax().add_nice_names, set.get(), "topic2", kTopicSpace, nullptr, type.nice_name.c_str());
  if (!type.source_key.empty()) {
    call(ax().add, set.get(), type.source_key.c_str(), nullptr, type.source.c_str(), kString);
    call(ax().mark_as_source, set.get(), type.source_key.c_str(), nullptr);
  }
  return set;
}

}  // namespace

class EventSender::Declarations {
 public:
  explicit Declarations(EventSender& sender) : sender_(sender) {}

  void replace(const std::vector<EventType>& types) {
    for (const Declared& old : std::exchange(declared_, {})) {
      call(ax().undeclare, handler_.get(), old.id);
    }
    for (const EventType& type : types) {
      unsigned id = 0;
      call(ax().declare, handler_.get(), declaration_set(type).get(), type.stateful ? 0 : 1, &id, on_accepted, this);
      declared_.push_back({type, id, false, std::nullopt});
    }
  }

  void send(size_t index, int value) {
    if (index >= declared_.size()) return;  // Its declaration failed, and that was reported.
    Declared& declared = declared_[index];
    if (!declared.accepted) {
      declared.waiting = value;
      return;
    }
    const Owned<> event(ax().event_new(data_set(declared.type, value).get(), nullptr), ax().event_free);
    call(ax().send, handler_.get(), declared.id, event.get());
  }

 private:
  struct Declared {
    EventType type;
    unsigned id;
    bool accepted;
    std::optional<int> waiting;
  };

  static void on_accepted(unsigned id, void* context) {
    auto& self = *static_cast<Declarations*>(context);
    for (size_t index = 0; index < self.declared_.size(); ++index) {
      Declared& declared = self.declared_[index];
      if (declared.id != id) continue;
      declared.accepted = true;
      try {
        if (declared.waiting) self.send(index, *declared.waiting);
      } catch (const PlatformError& error) {
        self.sender_.on_failure_(error.what());
      }
    }
  }

  EventSender& sender_;
  Owned<> handler_{ax().handler_new(), ax().handler_free};
  std::vector<Declared> declared_;
};

EventSender::EventSender(std::function<void(const std::string&)> on_failure)
    : on_failure_(std::move(on_failure)), loop_(glib().main_loop_new(nullptr, 0), glib().main_loop_unref) {
  ax();  // A missing library fails here, in the caller's thread.
  post([this] { declarations_ = std::make_unique<Declarations>(*this); });
  thread_ = std::thread(glib().main_loop_run, loop_.get());
}

EventSender::~EventSender() {
  declare({});
  post([this] {
    declarations_.reset();
    glib().main_loop_quit(loop_.get());
  });
  thread_.join();
}

void EventSender::declare(std::vector<EventType> types) {
  post([this, types = std::move(types)] { declarations_->replace(types); });
}

void EventSender::send(size_t index, int value) {
  post([this, index, value] { declarations_->send(index, value); });
}

void EventSender::post(std::function<void()> job) {
  using Posted = std::pair<EventSender*, std::function<void()>>;
  const auto run_once = [](void* data) {
    const std::unique_ptr<Posted> posted(static_cast<Posted*>(data));
    try {
      posted->second();
    } catch (const PlatformError& error) {
      posted->first->on_failure_(error.what());
    }
    return 0;
  };
  glib().idle_add(run_once, new Posted(this, std::move(job)));
}

}  // namespace thermocount::axis
