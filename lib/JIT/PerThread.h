#pragma once

namespace reduc::engine {

/// The calling thread's own `T`. It is null once that has been destroyed, as it
/// has for a call from a static destructor.
template <typename T>
T *perThread() {
  thread_local bool destroyed = false;
  struct Holder {
    ~Holder() { destroyed = true; }
    T value;
  };
  if (destroyed)
    return nullptr;
  thread_local Holder holder;
  return &holder.value;
}

} // namespace reduc::engine
