// The functions that LLVM would leave to libm, with C's special cases.
//
// The rounding functions and the remainder are exact, and the others are within
// 2 ulp. Each polynomial is a minimax fit, weighted for the relative error of
// the function that it is part of; its comment gives that error.

#pragma once

#include "Conversion/Arithmetic/Formula.h"

namespace reduc::ir::formula {

Real exp(Real x);
Real log(Real x);
/// The same bits on every target, and exact for a power of ten.
Real log10(Real x);
Real tanh(Real x);
Real pow(Real x, Real y);
Real sin(Real x);
Real cos(Real x);
Real floor(Real x);
Real ceil(Real x);
Real fmod(Real x, Real y);

} // namespace reduc::ir::formula
