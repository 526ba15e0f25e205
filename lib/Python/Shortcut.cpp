// A small reduction takes less time than entering a Python function does. So
// each of NumPy's names is a `Shortcut`: it serves the commonest calls itself,
// and passes all others to the Python function that it wraps.

#include "Bindings.h"

#include <nanobind/stl/string_view.h>

#include <structmember.h>

namespace reduc::python {
namespace {

/// Taking the GIL back from a busy thread costs milliseconds, so a call on
/// fewer elements keeps it.
constexpr int64_t kMinElementsWithoutGil = 4096;

struct Shortcut {
  PyObject base;
  vectorcallfunc call;
  PyObject *attributes, *general;
  const Reduction *reduction;
};

bool readDims(nb::handle axis, Dims &dims) {
  if (axis.is_none())
    return true;
  Shape list;
  auto add = [&](nb::handle dim) {
    int64_t value = 0;
    bool isPlain = PyLong_CheckExact(dim.ptr()) && nb::try_cast(dim, value);
    list.push_back(value);
    return isPlain;
  };
  if (!PyTuple_CheckExact(axis.ptr())) {
    if (!add(axis))
      return false;
  } else {
    for (nb::handle dim : nb::borrow<nb::tuple>(axis))
      if (!add(dim))
        return false;
  }
  dims = list;
  return true;
}

/// Whether the arguments are an ndarray and some of axis, keepdims and ddof.
bool readPlainCall(const Reduction &reduction, std::span<PyObject *const> given,
                   PyObject *keywords, Options &options) {
  if (given.empty() || given.size() > 2 || !isExactNdarray(given[0]) ||
      (given.size() == 2 && !readDims(given[1], options.dims)))
    return false;
  for (Py_ssize_t index = 0; keywords && index < PyTuple_GET_SIZE(keywords);
       ++index) {
    std::string_view name;
    nb::try_cast(nb::handle(PyTuple_GET_ITEM(keywords, index)), name);
    nb::handle value = given.data()[given.size() + index];
    bool isPlain =
        name == "axis" ? given.size() == 1 && readDims(value, options.dims)
        : name == "keepdims" ? nb::try_cast(value, options.keepdims)
                             : name == "ddof" &&
                                   (reduction.kind == Reduction::Kind::Var ||
                                    reduction.kind == Reduction::Kind::Std) &&
                                   nb::try_cast(value, options.ddof);
    if (!isPlain)
      return false;
  }
  return true;
}

nb::object callPlainly(const Reduction &reduction,
                       std::span<PyObject *const> given, PyObject *keywords) {
  Options options;
  options.context = &context();
  if (!readPlainCall(reduction, given, keywords, options))
    return {};
  Array x = viewNdarray(given[0], nullptr);
  if (x.rank() == 0)
    return {};
  if (x.size() < kMinElementsWithoutGil)
    return toNumPy(reduction(x, options));
  return toNumPy([&] {
    nb::gil_scoped_release release;
    return reduction(x, options);
  }());
}

PyObject *call(PyObject *self, PyObject *const *arguments, size_t flaggedCount,
               PyObject *keywords) {
  auto *shortcut = reinterpret_cast<Shortcut *>(self);
  size_t count = PyVectorcall_NARGS(flaggedCount);
  try {
    if (nb::object result =
            callPlainly(*shortcut->reduction, {arguments, count}, keywords))
      return result.release().ptr();
    return PyObject_Vectorcall(shortcut->general, arguments, flaggedCount,
                               keywords);
  } catch (const Error &error) {
    setPythonError(error);
  } catch (nb::python_error &error) {
    error.restore();
  } catch (const std::bad_alloc &) {
    PyErr_NoMemory();
  } catch (const std::exception &error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

/// Shortcuts last as long as the process, so the type frees nothing.
nb::object makeType() {
  static PyMemberDef members[] = {{"__vectorcalloffset__", T_PYSSIZET,
                                   offsetof(Shortcut, call), READONLY, nullptr},
                                  {"__dictoffset__", T_PYSSIZET,
                                   offsetof(Shortcut, attributes), READONLY,
                                   nullptr},
                                  {}};
  static PyGetSetDef properties[] = {
      {"__dict__", PyObject_GenericGetDict, nullptr, nullptr, nullptr}, {}};
  PyType_Slot slots[] = {
      {Py_tp_call, reinterpret_cast<void *>(PyVectorcall_Call)},
      {Py_tp_members, members},
      {Py_tp_getset, properties},
      {}};
  PyType_Spec spec{
      "reduc._core.Shortcut", sizeof(Shortcut), 0,
      Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
  nb::object type = nb::steal(PyType_FromSpec(&spec));
  if (!type)
    throw nb::python_error();
  auto method = [&](const char *name, auto body) {
    nb::cpp_function_def(body, nb::scope(type), nb::name(name),
                         nb::is_method());
  };
  // As a function does, it pickles by name, and `help` shows its signature.
  method("__reduce__",
         [](nb::handle self) -> nb::object { return self.attr("__name__"); });
  method("__repr__", [](nb::handle self) {
    return nb::str("<function reduc.{}>").format(self.attr("__name__"));
  });
  method("__get__",
         [](nb::handle self, const nb::args &) { return nb::borrow(self); });
  return type;
}

} // namespace

void bindShortcut(nb::module_ &module) {
  auto *type = reinterpret_cast<PyTypeObject *>(makeType().release().ptr());
  module.def(
      "shortcut",
      [type](std::string_view name, nb::handle general) {
        const Reduction &reduction = Reduction::named(name);
        nb::object self = nb::steal(PyType_GenericAlloc(type, 0));
        if (!self)
          throw nb::python_error();
        auto *shortcut = reinterpret_cast<Shortcut *>(self.ptr());
        shortcut->call = call;
        shortcut->general = general.inc_ref().ptr();
        shortcut->reduction = &reduction;
        return self;
      },
      nb::sig("def shortcut(name: str, general: object, /) -> typing.Any"));
}

} // namespace reduc::python
