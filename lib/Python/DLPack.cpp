// Tensors in and out, through DLPack's capsules and its table of C functions.

#include "Queue.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/unique_ptr.h>

namespace reduc::python {
namespace {

using Tensor = nb::dlpack::dltensor;
using namespace nb::literals;

// The layouts that DLPack fixes.

struct Version {
  uint32_t major = 1, minor = 0;
};

struct Unversioned {
  static constexpr const char *kCapsuleName = "dltensor";
  Tensor tensor;
  void *manager;
  void (*deleter)(Unversioned *);
};

struct Versioned {
  static constexpr const char *kCapsuleName = "dltensor_versioned";
  static constexpr uint64_t kReadOnly = 1;
  Version version;
  void *manager;
  void (*deleter)(Versioned *);
  uint64_t flags;
  Tensor tensor;
};

/// Each function gives 0, or sets a Python error.
struct ExchangeTable {
  static constexpr const char *kCapsuleName = "dlpack_exchange_api";
  Version version;
  const ExchangeTable *older;
  void *allocate;
  int (*fromObject)(PyObject *, Versioned **);
  int (*toObject)(Versioned *, PyObject **);
  void *borrowFromObject;
  int (*currentStream)(int32_t deviceType, int32_t device, uintptr_t *stream);
};

template <typename T>
T *inCapsule(PyObject *capsule) {
  if (!PyCapsule_IsValid(capsule, T::kCapsuleName))
    return nullptr;
  return static_cast<T *>(PyCapsule_GetPointer(capsule, T::kCapsuleName));
}

nb::dlpack::dtype toTensorType(DType dtype) {
  using Code = nb::dlpack::dtype_code;
  constexpr Code kCodes[] = {Code::Bool, Code::Int, Code::UInt, Code::Float};
  Code code = dtype == DType::BFloat16
                  ? Code::Bfloat
                  : kCodes[static_cast<size_t>(kindOf(dtype))];
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * sizeOf(dtype)),
          1};
}

//===----------------------------------------------------------------------===//
// In
//===----------------------------------------------------------------------===//

DType elementTypeOf(nb::dlpack::dtype type) {
  for (const DTypeInfo &info : kDTypes)
    if (toTensorType(info.dtype) == type)
      return info.dtype;
  // In the order of DLPack's codes.
  constexpr const char *kKinds[] = {"int",    "uint",    "float", "handle",
                                    "bfloat", "complex", "bool"};
  std::string name =
      type.code < std::size(kKinds) ? kKinds[type.code] : "float";
  name += std::to_string(type.bits);
  if (type.lanes != 1)
    name += "x" + std::to_string(type.lanes);
  throw Error(Error::Kind::Type, "reduc does not support the dtype " + name);
}

Array viewTensor(const Tensor &tensor, std::shared_ptr<void> owner) {
  DType dtype = elementTypeOf(tensor.dtype);
  std::optional<Strides> strides;
  if (tensor.strides) {
    strides.emplace();
    for (int64_t stride : std::span(tensor.strides, tensor.ndim))
      strides->push_back(stride * sizeOf(dtype));
  }
  Array array(static_cast<char *>(tensor.data) + tensor.byte_offset, dtype,
              std::span(tensor.shape, tensor.ndim), strides, std::move(owner));
  switch (tensor.device.device_type) {
  case nb::device::cpu::value:
  case nb::device::cuda_host::value:
    return array;
  case nb::device::cuda::value:
    return array.onDevice(tensor.device.device_id);
  case nb::device::cuda_managed::value:
    // DLPack lets a producer call any managed memory device 0.
    return array.onDevice(array.size() > 0 ? deviceOf(array.rawData())
                                           : tensor.device.device_id);
  default:
    throw Error(Error::Kind::Type,
                "reduc runs on the CPU and on CUDA GPUs, but this array is on "
                "DLPack's device type " +
                    std::to_string(tensor.device.device_type));
  }
}

Array viewVersioned(const Versioned &managed, std::shared_ptr<void> owner) {
  if (managed.version.major != Version().major)
    throw Error(Error::Kind::Type, "reduc does not read version " +
                                       std::to_string(managed.version.major) +
                                       " of DLPack");
  Array array = viewTensor(managed.tensor, std::move(owner));
  return managed.flags & Versioned::kReadOnly ? array.readOnly() : array;
}

/// The capsule is held and not consumed, so it lets go of the tensor itself.
Array viewCapsule(nb::handle capsule) {
  if (const auto *managed = inCapsule<Versioned>(capsule.ptr()))
    return viewVersioned(*managed, holding(capsule));
  if (const auto *managed = inCapsule<Unversioned>(capsule.ptr()))
    return viewTensor(managed->tensor, holding(capsule));
  throw nb::type_error("__dlpack__ did not give an unused DLPack capsule");
}

//===----------------------------------------------------------------------===//
// Out
//===----------------------------------------------------------------------===//

/// A result as a tensor, whose deleter may be called on any thread.
template <typename Managed>
Managed *toManaged(const Array &result, std::shared_ptr<void> owner = nullptr) {
  if (result.timeUnit())
    throw nb::buffer_error("DLPack has no type for times");
  struct Lent {
    Managed managed;
    Array array;
    Shape shape, strides;
    std::shared_ptr<void> owner;
  };
  auto *lent =
      new Lent{{}, result, result.shape(), result.strides(), std::move(owner)};
  for (int dim = 0; dim < result.rank(); ++dim)
    lent->strides[dim] /= sizeOf(result.dtype());
  std::optional<int> device = result.device();
  lent->managed.tensor = {
      .data = result.rawData(),
      .device = {device ? nb::device::cuda::value : nb::device::cpu::value,
                 device.value_or(0)},
      .ndim = result.rank(),
      .dtype = toTensorType(result.dtype()),
      .shape = &lent->shape[0],
      .strides = &lent->strides[0]};
  lent->managed.manager = lent;
  lent->managed.deleter = [](Managed *managed) {
    delete static_cast<Lent *>(managed->manager);
  };
  return &lent->managed;
}

template <typename Managed>
nb::object toCapsule(Managed *managed) {
  // A consumer renames the capsule, and then calls the deleter itself.
  PyObject *capsule =
      PyCapsule_New(managed, Managed::kCapsuleName, [](PyObject *self) {
        if (auto *unused = inCapsule<Managed>(self))
          unused->deleter(unused);
      });
  if (capsule)
    return nb::steal(capsule);
  managed->deleter(managed);
  throw nb::python_error();
}

nb::object toDLPack(const Array &result, bool isVersioned, nb::handle owner) {
  std::shared_ptr<void> held = owner.is_none() ? nullptr : holding(owner);
  return isVersioned
             ? toCapsule(toManaged<Versioned>(result, std::move(held)))
             : toCapsule(toManaged<Unversioned>(result, std::move(held)));
}

//===----------------------------------------------------------------------===//
// Both, with no Python in between
//===----------------------------------------------------------------------===//

/// A class's `__dlpack_c_exchange_api__`. Nothing here orders streams.
class Exchange {
public:
  explicit Exchange(const ExchangeTable &table) : table(table) {}

  static std::unique_ptr<Exchange> of(nb::handle type) {
    nb::object capsule =
        nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
    const ExchangeTable *table = inCapsule<ExchangeTable>(capsule.ptr());
    while (table && table->version.major != Version().major)
      table = table->older;
    return table ? std::make_unique<Exchange>(*table) : nullptr;
  }

  Array view(nb::handle object) const {
    Versioned *managed = nullptr;
    check(table.fromObject(object.ptr(), &managed));
    auto release = [](Versioned *held) {
      if (held->deleter)
        parkingAtExit([&] { held->deleter(held); });
    };
    return viewVersioned(*managed, {managed, release});
  }

  Queue queueOf(nb::handle, int device) const {
    uintptr_t stream = 0;
    check(table.currentStream(nb::device::cuda::value, device, &stream));
    return {device, stream, nb::none(), /*keepOrder=*/true};
  }

  nb::object wrap(const Array &result) const {
    PyObject *object = nullptr;
    check(table.toObject(toManaged<Versioned>(result), &object));
    return nb::steal(object);
  }

private:
  static void check(int status) {
    if (status != 0)
      throw nb::python_error();
  }

  const ExchangeTable &table;
};

} // namespace

void bindDLPack(nb::module_ &module) {
  module.def("from_dlpack", viewCapsule);
  module.def("to_dlpack", toDLPack, "result"_a, "is_versioned"_a = false,
             "owner"_a = nb::none());
  nb::class_<Exchange>(module, "Exchange")
      .def_static("of", &Exchange::of,
                  nb::sig("def of(cls: type, /) -> Exchange | None"))
      .def("view", &Exchange::view)
      .def("queue_of", &Exchange::queueOf)
      .def("wrap", &Exchange::wrap);
}

} // namespace reduc::python
