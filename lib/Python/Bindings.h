// What the parts of the extension module share.

#pragma once

#include "Gil.h"
#include "reduc/reduc.h"

#include <nanobind/nanobind.h>

namespace reduc::python {

namespace nb = nanobind;

void bindArrays(nb::module_ &module);
void bindArrow(nb::module_ &module);
void bindDLPack(nb::module_ &module);
void bindQueue(nb::module_ &module);
void bindPlainCall(nb::module_ &module);
void bindExpressions(nb::module_ &module);
void bindBins(nb::module_ &module);
void bindSteps(nb::module_ &module);
void bindShortcut(nb::module_ &module);

/// Raises what a NumPy user expects for `error`.
void setPythonError(const Error &error);

/// What every call on the CPU runs in.
const Context &context();

/// Throws a type error that names the type, if it is not one of reduc's.
DType dtypeNamed(std::string_view name);

bool isExactNdarray(nb::handle object);
/// A view of a NumPy array, which `owner` must keep alive if the caller does
/// not.
Array viewNdarray(nb::handle ndarray, std::shared_ptr<void> owner);
/// A NumPy array of the values, or a scalar for rank 0.
nb::object toNumPy(const Array &array);

/// A leaf for a Python number, a NumPy scalar or an ndarray, and else nothing.
std::optional<Expr> toPlainLeaf(nb::handle object);
/// Whether it is a NumPy scalar that holds a time.
bool isLoneTime(nb::handle object);
/// Nothing unless NumPy reads `object` as a type of numbers.
std::optional<DType> toPlainDType(nb::handle object);

} // namespace reduc::python
