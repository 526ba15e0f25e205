// Giving up Python's lock, and taking it back.

#pragma once

#include <nanobind/nanobind.h>

#include <cxxabi.h>
#include <memory>
#include <unistd.h>

namespace reduc::python {

/// Before 3.14, an interpreter that is exiting ends each daemon thread that
/// asks for the GIL by unwinding it, which would abort the process from a C++
/// frame. Such a thread sleeps here instead.
auto parkingAtExit(std::invocable auto takeGil) {
  try {
    return takeGil();
  } catch (abi::__forced_unwind &) {
    for (;;)
      pause();
  }
}

/// Python code gives the GIL up at will, so no destructor may lie between it
/// and the parking place.
template <typename... Arguments>
nanobind::object callPython(nanobind::handle function,
                            Arguments &&...arguments) {
  nanobind::tuple packed =
      nanobind::make_tuple(std::forward<Arguments>(arguments)...);
  PyObject *result = parkingAtExit(
      [&] { return PyObject_CallObject(function.ptr(), packed.ptr()); });
  if (!result)
    throw nanobind::python_error();
  return nanobind::steal(result);
}

class GilReleased {
public:
  GilReleased() : state(PyEval_SaveThread()) {}
  GilReleased(const GilReleased &) = delete;
  ~GilReleased() {
    parkingAtExit([&] { PyEval_RestoreThread(state); });
  }

private:
  PyThreadState *state;
};

auto withoutGil(std::invocable auto work) {
  GilReleased released;
  return work();
}

/// Keeps `object` alive, and may be dropped on a thread without the GIL.
inline std::shared_ptr<void> holding(nanobind::handle object) {
  return {object.inc_ref().ptr(), [](PyObject *held) {
            parkingAtExit([&] {
              PyGILState_STATE state = PyGILState_Ensure();
              Py_DECREF(held);
              PyGILState_Release(state);
            });
          }};
}

} // namespace reduc::python
