// Compiles only if what reduc declares of the driver's API is what cuda.h does.

#include "Runtime/Driver.h"

#include <cuda.h>

#include <type_traits>

using namespace reduc::cuda;

/// A type as reduc spells it.
template <typename T>
struct Plain : std::type_identity<T> {};
template <typename T>
  requires(std::is_enum_v<T> && sizeof(T) == sizeof(int))
struct Plain<T> : std::type_identity<int> {};
template <>
struct Plain<const CUmemPoolProps> : std::type_identity<const PoolProperties> {
};
template <typename T>
struct Plain<T *> : std::type_identity<typename Plain<T>::type *> {};
template <typename Result, typename... Parameters>
struct Plain<Result (*)(Parameters...)>
    : std::type_identity<typename Plain<Result>::type (*)(
          typename Plain<Parameters>::type...)> {};

constexpr bool isSameText(const char *a, const char *b) {
  return *a == *b && (*a == '\0' || isSameText(a + 1, b + 1));
}

// cuda.h redirects a name that has a later version to that one.
#define TEXT_OF(symbol) #symbol
#define CHECK(member, symbol, ...)                                             \
  static_assert(std::is_same_v<decltype(Driver::member),                       \
                               Plain<decltype(&symbol)>::type>);               \
  static_assert(isSameText(#symbol, TEXT_OF(symbol)));
REDUC_CUDA_FUNCTIONS(CHECK)

static_assert(std::is_same_v<Address, CUdeviceptr>);
static_assert(kSuccess == CUDA_SUCCESS);
static_assert(kOutOfMemory == CUDA_ERROR_OUT_OF_MEMORY);
static_assert(kCapabilityMajor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
static_assert(kCapabilityMinor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
static_assert(kErrorLog == CU_JIT_ERROR_LOG_BUFFER);
static_assert(kErrorLogBytes == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
static_assert(kPointerDevice == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
static_assert(kReleaseThreshold == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
static_assert(kEventWithoutTiming == CU_EVENT_DISABLE_TIMING);

constexpr PoolProperties kPool;
static_assert(sizeof kPool == sizeof(CUmemPoolProps));
static_assert(kPool.allocationType == CU_MEM_ALLOCATION_TYPE_PINNED);
static_assert(kPool.handleTypes == CU_MEM_HANDLE_TYPE_NONE);
static_assert(kPool.locationType == CU_MEM_LOCATION_TYPE_DEVICE);

#define CHECK_OFFSET(ours, theirs)                                             \
  static_assert(offsetof(PoolProperties, ours) ==                              \
                offsetof(CUmemPoolProps, theirs))
CHECK_OFFSET(allocationType, allocType);
CHECK_OFFSET(handleTypes, handleTypes);
CHECK_OFFSET(locationType, location.type);
CHECK_OFFSET(device, location.id);
