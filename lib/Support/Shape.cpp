#include "reduc/Shape.h"

#include "Support/Format.h"

using namespace reduc;

std::string Shape::str() const { return formatShape(*this); }

void Shape::throwTooManyDims() {
  throw makeError(Error::Kind::Shape, "an array has at most {} dims", kMaxRank);
}
