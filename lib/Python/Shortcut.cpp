// A small reduction takes less time than entering a Python function does. So
// `ifelse` and each of NumPy's names is a `Shortcut`: it serves plain calls
// itself, and passes all others to the Python function that it wraps.

#include "PlainCall.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <structmember.h>

namespace reduc::python {
namespace {

/// Taking the GIL back from a busy thread costs milliseconds, so a reduction of
/// fewer elements keeps it.
constexpr int64_t kMinElementsWithoutGil = 4096;

/// Null where the Python function has to take the call.
using Server =
    std::function<nb::object(Arguments positional, PyObject *keywords)>;

struct Shortcut {
  PyObject base;
  vectorcallfunc call;
  PyObject *attributes, *weakReferences, *general;
  const Server *server;
};

bool readDims(nb::handle axis, Dims &dims) {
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
      if (list.size() == kMaxRank || !add(dim))
        return false;
  }
  dims = list;
  return true;
}

/// Whether it is an argument that `options` could take as it is.
bool readOption(std::string_view name, nb::handle value, PlainCall &call,
                Options &options) {
  if (value.is_none())
    return name == "axis" || name == "dtype" || name == "out";
  if (name == "axis")
    return readDims(value, options.dims);
  if (name == "keepdims")
    return nb::try_cast(value, options.keepdims);
  if (name == "ddof")
    return nb::try_cast(value, options.ddof);
  if (name == "dtype")
    return (options.dtype = toPlainDType(value)).has_value();
  if (name == "out")
    return (options.out = call.view(value)).has_value();
  if (name == "where")
    return (options.where = call.view(value)).has_value();
  if (name == "initial" &&
      (PyLong_Check(value.ptr()) || PyFloat_Check(value.ptr())))
    return (options.init = toPlainLeaf(value)).has_value();
  return false;
}

struct ReductionServer {
  const Reduction &reduction;
  /// The parameters after the array, of which the first may be positional.
  std::vector<std::string> names;
  size_t numPositional;

  nb::object operator()(Arguments positional, PyObject *keywords) const {
    if (positional.empty() || positional.size() > 1 + numPositional)
      return {};
    PlainCall call;
    std::optional<Array> x = call.view(positional[0]);
    if (!x || x->rank() == 0)
      return {};
    Options options;
    nb::handle out;
    auto read = [&](const std::string &name, nb::handle value) {
      out = name == "out" ? value : out;
      return readOption(name, value, call, options);
    };
    auto unused = names.begin();
    for (PyObject *value : positional.subspan(1))
      if (!read(*unused++, value))
        return {};
    for (Py_ssize_t index = 0; keywords && index < PyTuple_GET_SIZE(keywords);
         ++index) {
      std::string_view keyword;
      nb::try_cast(nb::handle(PyTuple_GET_ITEM(keywords, index)), keyword);
      auto name = std::find(unused, names.end(), keyword);
      if (name == names.end() ||
          !read(*name, positional.data()[positional.size() + index]))
        return {};
    }

    options.context = &contextOf(call.queue());
    auto run = [&] { return reduction(*x, options); };
    bool isBrief =
        x->size() < kMinElementsWithoutGil && !options.where && !call.queue();
    Array result = isBrief ? run() : withoutGil(run);
    return options.out ? nb::borrow(out) : call.deliver(result);
  }
};

nb::object serveIfElse(Arguments positional, PyObject *keywords) {
  static const auto kIfElse = jit(ifelse);
  if (keywords || positional.size() != 3)
    return {};
  nb::object results = runPlain(kIfElse, positional);
  return results.is_none() ? nb::object() : nb::object(results[0]);
}

PyObject *call(PyObject *self, PyObject *const *arguments, size_t flaggedCount,
               PyObject *keywords) {
  auto *shortcut = reinterpret_cast<Shortcut *>(self);
  size_t count = PyVectorcall_NARGS(flaggedCount);
  try {
    if (nb::object result = (*shortcut->server)({arguments, count}, keywords))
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

/// Shortcuts are never freed, so the type has no code for that.
nb::object makeType() {
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(Shortcut, call), READONLY,
       nullptr},
      {"__weaklistoffset__", T_PYSSIZET, offsetof(Shortcut, weakReferences),
       READONLY, nullptr},
      {"__dictoffset__", T_PYSSIZET, offsetof(Shortcut, attributes), READONLY,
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
  auto wrap = [type](nb::handle general, Server server) {
    nb::object self = nb::steal(PyType_GenericAlloc(type, 0));
    if (!self)
      throw nb::python_error();
    auto *shortcut = reinterpret_cast<Shortcut *>(self.ptr());
    shortcut->call = call;
    shortcut->general = general.inc_ref().ptr();
    shortcut->server = new Server(std::move(server));
    return nb::borrow(self.release());
  };
  module.def(
      "reduction_shortcut",
      [=](nb::handle general, std::string_view name,
          const std::vector<std::string> &names, size_t numPositional) {
        return wrap(general, ReductionServer{Reduction::named(name), names,
                                             numPositional});
      },
      nb::sig("def reduction_shortcut(general: object, name: str, parameters: "
              "tuple[str, ...], positional: int, /) -> typing.Any"));
  module.def(
      "ifelse_shortcut",
      [=](nb::handle general) { return wrap(general, serveIfElse); },
      nb::sig("def ifelse_shortcut(general: object, /) -> typing.Any"));
}

} // namespace reduc::python
