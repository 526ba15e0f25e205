// Pieces of syntax that several ops and attributes share.

#pragma once

#include "reduc/Dialect/Reduc.h"

namespace reduc::ir {

inline bool accept(mlir::AsmParser &parser, llvm::StringRef keyword) {
  return succeeded(parser.parseOptionalKeyword(keyword));
}

/// `[1, ?, -2]`
mlir::ParseResult parseInts(mlir::AsmParser &parser, plan::Ints &values);
std::string formatInts(llvm::ArrayRef<int64_t> values);

/// `runs 16 to ?`, or `runs 3`
mlir::ParseResult parseRuns(mlir::AsmParser &parser, int64_t &least,
                            int64_t &most);
std::string formatRuns(int64_t least, int64_t most);

/// A region after its keyword: `(%x: f32) { ... }`, or `{ math.absf }`. The
/// short form is expanded once the types of its arguments are known.
class RegionSyntax {
public:
  explicit RegionSyntax(mlir::Region *region) : region(region) {}

  mlir::ParseResult parse(mlir::OpAsmParser &parser);
  mlir::ParseResult expand(mlir::TypeRange arguments);

  /// Prints nothing for an absent region.
  static void print(mlir::OpAsmPrinter &printer, llvm::StringRef keyword,
                    mlir::Region &region);

private:
  mlir::Region *region;
  std::optional<mlir::OperationName> onlyOp;
  mlir::LocationAttr location;
};

/// `block 512 anchor ... terms ... close ...`, after its first keyword.
mlir::ParseResult parseBlockForm(mlir::OpAsmParser &parser,
                                 mlir::IntegerAttr &length,
                                 mlir::Region &anchor, mlir::Region &terms,
                                 mlir::Region &close);

template <typename Op>
void printBlockForm(mlir::OpAsmPrinter &printer, Op op) {
  if (!op.getLength())
    return;
  printer.printNewline();
  printer << "block " << op.getLengthAttr().getInt();
  RegionSyntax::print(printer, "anchor", op.getAnchor());
  RegionSyntax::print(printer, "terms", op.getTerms());
  RegionSyntax::print(printer, "close", op.getClose());
}

} // namespace reduc::ir
