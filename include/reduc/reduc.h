// The whole public API of reduc. No LLVM header is behind it.

#pragma once

#include "reduc/Accumulator.h"
#include "reduc/Aggregates.h"
#include "reduc/Array.h"
#include "reduc/Bins.h"
#include "reduc/Context.h"
#include "reduc/DType.h"
#include "reduc/Device.h"
#include "reduc/Error.h"
#include "reduc/Expr.h"
#include "reduc/Jit.h"
#include "reduc/Program.h"
#include "reduc/Reductions.h"
#include "reduc/Steps.h"
