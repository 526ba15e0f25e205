// Tables that kernels read.

#pragma once

#include "Dialect/Transforms/Kernel.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace reduc::ir {

/// The address of `value`, which a module holds once under that name.
inline mlir::Value addressOfConstant(Emitter &b, llvm::StringRef name,
                                     mlir::TypedAttr value) {
  using namespace mlir;
  Operation *module = SymbolTable::getNearestSymbolTable(b.function());
  if (!SymbolTable::lookupSymbolIn(module, name)) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(&module->getRegion(0).front());
    auto table = b.make<LLVM::GlobalOp>(value.getType(), /*isConstant=*/true,
                                        LLVM::Linkage::Private, name, value);
    // A program that is parsed keeps only its entry and what has this mark.
    table->setAttr(kKernelAttrName, b.getUnitAttr());
  }
  return b.make<LLVM::AddressOfOp>(b.getType<LLVM::LLVMPointerType>(), name);
}

} // namespace reduc::ir
