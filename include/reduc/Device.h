// Arrays on NVIDIA GPUs. A call runs on the device that its arrays are on, in
// the context's stream, and leaves its results there.

#pragma once

#include "reduc/Array.h"
#include "reduc/Context.h"

namespace reduc {

/// Loads the CUDA driver. Without one, there are none.
REDUC_API int numDevices();

/// The device whose memory `pointer` is in. Throws if there is none.
REDUC_API int deviceOf(const void *pointer);

/// A copy of a host array and its flags, with the same strides and alignment.
/// It takes all the bytes from the lowest element to the highest, and waits for
/// the context's stream, so that the array may change afterwards.
REDUC_API Array copyToDevice(const Array &array, int device,
                             const Context &context = {});

/// The way back, which waits too. A host array is returned as it is.
REDUC_API Array copyToHost(const Array &array, const Context &context = {});

/// Waits for all that is queued in `stream`.
REDUC_API void synchronize(int device, Stream stream = nullptr);

/// The same for all the streams of a device.
REDUC_API void synchronizeDevice(int device);

/// Makes what is next queued in `later` wait for what `earlier` has so far.
REDUC_API void orderStreams(int device, Stream earlier, Stream later);

} // namespace reduc
