// `reduc._core`, which binds the public C++ API for the package beside it.

#include "Bindings.h"

namespace reduc::python {

void setPythonError(const Error &error) {
  nb::object type = nb::borrow(PyExc_ValueError);
  switch (error.kind()) {
  case Error::Kind::Type:
    type = nb::borrow(PyExc_TypeError);
    break;
  case Error::Kind::Dims:
    type = nb::module_::import_("numpy.exceptions").attr("AxisError");
    break;
  case Error::Kind::Overflow:
    type = nb::borrow(PyExc_OverflowError);
    break;
  case Error::Kind::Memory:
    type = nb::borrow(PyExc_MemoryError);
    break;
  case Error::Kind::Device:
  case Error::Kind::Internal:
    type = nb::borrow(PyExc_RuntimeError);
    break;
  default:
    break;
  }
  PyErr_SetString(type.ptr(), error.what());
}

static const Context kContext{.keepOrder = true};

const Context &context() { return kContext; }

static void bindSettings(nb::module_ &module) {
  module.attr("version") = REDUC_VERSION;
  module.def("get_num_threads", numThreads,
             "The most threads that a call runs on, the caller's included.");
  module.def("set_num_threads", setNumThreads, nb::arg("count"),
             "Sets that for every thread. The default is REDUC_NUM_THREADS, or "
             "else the number of CPUs that this process may use.");
  nb::class_<CacheInfo>(module, "CacheInfo")
      .def_ro("compilations", &CacheInfo::compilations)
      .def_ro("compile_seconds", &CacheInfo::compileSeconds)
      .def_ro("disk_loads", &CacheInfo::diskLoads)
      .def("__repr__", [](const CacheInfo &info) {
        return nb::str("CacheInfo(compilations={}, compile_seconds={:.3f}, "
                       "disk_loads={})")
            .format(info.compilations, info.compileSeconds, info.diskLoads);
      });
  module.def("cache_info", cacheInfo,
             "How many kernels this process has compiled, and in what time.");
}

} // namespace reduc::python

NB_MODULE(_core, module) { // NOLINT(performance-unnecessary-value-param)
  using namespace reduc::python;
  // Traced functions at the top of a module live until exit, by design.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(
      [](const std::exception_ptr &thrown, void *) {
        try {
          std::rethrow_exception(thrown);
        } catch (const reduc::Error &error) {
          setPythonError(error);
        }
      });
  bindSettings(module);
  bindArrays(module);
  bindArrow(module);
  bindQueue(module);
  bindDLPack(module);
  bindPlainCall(module);
  bindExpressions(module);
  bindBins(module);
  bindSteps(module);
  bindShortcut(module);
}
