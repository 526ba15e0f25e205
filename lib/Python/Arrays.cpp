// NumPy arrays in and out, through NumPy's C API: the buffer protocol and
// DLPack each refuse some that users have, such as times and the other byte
// order.

#include "Bindings.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

namespace reduc::python {
namespace {

using namespace nb::literals;

/// A result up to this size is copied, which is quicker than sharing it.
constexpr int64_t kMaxCopiedBytes = 512;

PyArray_DatetimeMetaData &timeMetadata(PyArray_Descr *descr) {
  return reinterpret_cast<PyArray_DatetimeDTypeMetaData *>(
             PyDataType_C_METADATA(descr))
      ->meta;
}

/// A NumPy time type, as the number that reduc tells times apart by.
struct TimeUnit {
  uint32_t isDuration : 1;
  uint32_t base : 4;
  uint32_t multiple : 27;
};

[[noreturn]] void refuse(PyArray_Descr *descr) {
  throw Error(
      Error::Kind::Type,
      std::string("reduc does not support the dtype ") +
          nb::str(nb::handle(reinterpret_cast<PyObject *>(descr))).c_str());
}

uint32_t timeUnitOf(PyArray_Descr *descr) {
  const PyArray_DatetimeMetaData &metadata = timeMetadata(descr);
  TimeUnit unit{descr->kind == 'm', static_cast<uint32_t>(metadata.base),
                static_cast<uint32_t>(metadata.num)};
  if (unit.multiple != metadata.num)
    refuse(descr);
  return std::bit_cast<uint32_t>(unit);
}

DType elementTypeOf(PyArray_Descr *descr) {
  int number = descr->type_num;
  if (PyTypeNum_ISINTEGER(number))
    return integerType(PyTypeNum_ISSIGNED(number), PyDataType_ELSIZE(descr));
  switch (number) {
  case NPY_BOOL:
    return DType::Bool;
  case NPY_HALF:
    return DType::Float16;
  case NPY_FLOAT:
    return DType::Float32;
  case NPY_DOUBLE:
    return DType::Float64;
  case NPY_DATETIME:
  case NPY_TIMEDELTA:
    return DType::Int64;
  default:
    if (descr->typeobj->tp_name == std::string_view("ml_dtypes.bfloat16"))
      return DType::BFloat16;
    refuse(descr);
  }
}

/// A new reference.
PyArray_Descr *descrOf(const Array &array) {
  if (std::optional<uint32_t> code = array.timeUnit()) {
    auto unit = std::bit_cast<TimeUnit>(*code);
    PyArray_Descr *descr = PyArray_DescrNewFromType(
        unit.isDuration ? NPY_TIMEDELTA : NPY_DATETIME);
    if (!descr)
      throw nb::python_error();
    timeMetadata(descr) = {static_cast<NPY_DATETIMEUNIT>(unit.base),
                           static_cast<int>(unit.multiple)};
    return descr;
  }
  if (array.dtype() == DType::BFloat16)
    return PyArray_DescrFromTypeObject(
        nb::module_::import_("ml_dtypes").attr("bfloat16").ptr());
  constexpr std::array<int, kDTypes.size()> kNumbers{
      NPY_BOOL,   NPY_INT8,   NPY_INT16,  NPY_INT32,  NPY_INT64,
      NPY_UINT8,  NPY_UINT16, NPY_UINT32, NPY_UINT64, NPY_HALF,
      NPY_NOTYPE, NPY_FLOAT,  NPY_DOUBLE};
  return PyArray_DescrFromType(kNumbers[static_cast<size_t>(array.dtype())]);
}

nb::object checked(PyObject *object) {
  if (!object)
    throw nb::python_error();
  return nb::steal(object);
}

nb::capsule ownerOf(const Array &array) {
  return {new Array(array),
          [](void *held) noexcept { delete static_cast<Array *>(held); }};
}

/// `array` is a result, and so is dense and has no negative stride.
nb::object toNdarray(const Array &array) {
  int64_t bytes = array.size() * sizeOf(array.dtype());
  bool copies = bytes <= kMaxCopiedBytes;
  nb::object result = checked(PyArray_NewFromDescr(
      &PyArray_Type, descrOf(array), array.rank(), array.shape().begin(),
      bytes > 0 ? array.strides().begin() : nullptr,
      copies ? nullptr : array.rawData(), copies ? 0 : NPY_ARRAY_WRITEABLE,
      nullptr));
  auto *ndarray = reinterpret_cast<PyArrayObject *>(result.ptr());
  if (copies)
    std::memcpy(PyArray_DATA(ndarray), array.rawData(), bytes);
  else if (PyArray_SetBaseObject(ndarray, ownerOf(array).release().ptr()) < 0)
    throw nb::python_error();
  return result;
}

/// Elements of NumPy's type `descr`.
Array viewAs(PyArray_Descr *descr, void *data, const Shape &shape,
             const std::optional<Strides> &strides, bool isWritable,
             std::shared_ptr<void> owner) {
  Array array(data, elementTypeOf(descr), shape, strides, std::move(owner));
  if (!PyArray_ISNBO(descr->byteorder))
    array = array.byteSwapped();
  if (!isWritable)
    array = array.readOnly();
  if (PyTypeNum_ISDATETIME(descr->type_num))
    array = array.asTimes(timeUnitOf(descr));
  return array;
}

using Extents = std::vector<int64_t>;

Array viewOnDevice(int device, uintptr_t address, nb::handle dtype,
                   const Extents &shape, const std::optional<Extents> &strides,
                   bool isWritable, nb::handle owner) {
  if (!PyArray_DescrCheck(dtype.ptr()))
    throw nb::type_error("expected a NumPy dtype");
  return viewAs(reinterpret_cast<PyArray_Descr *>(dtype.ptr()),
                std::bit_cast<void *>(address), shape, strides, isWritable,
                holding(owner))
      .onDevice(device);
}

Extents toExtents(const Shape &shape) { return {shape.begin(), shape.end()}; }

Number integerOf(nb::handle object) {
  if (int64_t value = 0; nb::try_cast(object, value))
    return value;
  if (uint64_t value = 0; nb::try_cast(object, value))
    return value;
  throw Error(Error::Kind::Overflow,
              "a Python integer does not fit in 64 bits");
}

} // namespace

DType dtypeNamed(std::string_view name) {
  for (const DTypeInfo &info : kDTypes)
    if (info.name == name)
      return info.dtype;
  throw Error(Error::Kind::Type,
              "reduc does not support the dtype " + std::string(name));
}

bool isExactNdarray(nb::handle object) {
  return PyArray_CheckExact(object.ptr());
}

Array viewNdarray(nb::handle object, std::shared_ptr<void> owner) {
  auto *ndarray = reinterpret_cast<PyArrayObject *>(object.ptr());
  size_t rank = PyArray_NDIM(ndarray);
  return viewAs(PyArray_DESCR(ndarray), PyArray_DATA(ndarray),
                std::span(PyArray_DIMS(ndarray), rank),
                Strides(std::span(PyArray_STRIDES(ndarray), rank)),
                PyArray_ISWRITEABLE(ndarray), std::move(owner));
}

nb::object toNumPy(const Array &array) {
  if (array.device())
    throw Error(Error::Kind::Value, "NumPy cannot hold an array on a GPU");
  if (array.rank() > 0)
    return toNdarray(array);
  PyArray_Descr *descr = descrOf(array);
  nb::object held = checked(reinterpret_cast<PyObject *>(descr));
  return checked(PyArray_Scalar(array.rawData(), descr, nullptr));
}

std::optional<Expr> toPlainLeaf(nb::handle object) {
  PyObject *raw = object.ptr();
  if (PyArray_CheckExact(raw))
    return viewNdarray(object, holding(object));
  // NumPy's float64 is a Python float too, but keeps its type.
  if (PyArray_IsScalar(raw, Generic))
    return toPlainLeaf(checked(PyArray_FromScalar(raw, nullptr)));
  if (PyBool_Check(raw))
    return raw == Py_True;
  if (PyLong_Check(raw))
    return Expr(integerOf(object));
  if (PyFloat_Check(raw))
    return PyFloat_AS_DOUBLE(raw);
  return std::nullopt;
}

bool isLoneTime(nb::handle object) {
  return PyArray_IsScalar(object.ptr(), Datetime) ||
         PyArray_IsScalar(object.ptr(), Timedelta);
}

std::optional<DType> toPlainDType(nb::handle object) {
  PyArray_Descr *descr = nullptr;
  if (!PyArray_DescrConverter(object.ptr(), &descr)) {
    PyErr_Clear();
    return std::nullopt;
  }
  nb::object held = nb::steal(reinterpret_cast<PyObject *>(descr));
  return PyTypeNum_ISNUMBER(descr->type_num)
             ? std::optional(elementTypeOf(descr))
             : std::nullopt;
}

void bindArrays(nb::module_ &module) {
  if (PyArray_ImportNumPyAPI() < 0)
    throw nb::python_error();
  nb::class_<Array>(module, "Array")
      .def_static(
          "from_numpy",
          [](nb::handle ndarray) {
            if (!PyArray_Check(ndarray.ptr()))
              throw nb::type_error("expected a NumPy array");
            return viewNdarray(ndarray, holding(ndarray));
          },
          nb::arg("ndarray"))
      .def_static("on_device", viewOnDevice, "device"_a, "address"_a, "dtype"_a,
                  "shape"_a, "strides"_a.none(), "is_writable"_a, "owner"_a)
      .def("with_mask", &Array::withMask)
      .def("with_validity", &Array::withValidity)
      .def("nullable", [](const Array &array) { return array.nullable(); })
      .def_prop_ro("mask",
                   [](const Array &array) {
                     return array.nulls() == Nulls::Mask
                                ? std::optional(array.flags())
                                : std::nullopt;
                   })
      .def_prop_ro(
          "is_time",
          [](const Array &array) { return array.timeUnit().has_value(); })
      .def_prop_ro("device", &Array::device)
      .def_prop_ro("address",
                   [](const Array &array) {
                     return std::bit_cast<uintptr_t>(array.rawData());
                   })
      .def_prop_ro("shape",
                   [](const Array &array) { return toExtents(array.shape()); })
      .def_prop_ro(
          "strides",
          [](const Array &array) { return toExtents(array.strides()); })
      .def_prop_ro(
          "dtype",
          [](const Array &array) {
            return checked(reinterpret_cast<PyObject *>(descrOf(array)));
          },
          nb::sig("def dtype(self) -> typing.Any"))
      .def("to_numpy", toNumPy, nb::sig("def to_numpy(self) -> typing.Any"));
}

} // namespace reduc::python
