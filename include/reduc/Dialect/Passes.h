#pragma once

#include "mlir/Pass/Pass.h"

namespace reduc::ir {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "reduc/Dialect/Passes.h.inc"

} // namespace reduc::ir
