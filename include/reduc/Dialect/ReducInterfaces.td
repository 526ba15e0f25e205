#ifndef REDUC_INTERFACES_TD
#define REDUC_INTERFACES_TD

include "mlir/IR/OpBase.td"

class Reduc_Getter<string type, string name>
    : InterfaceMethod<"", type, "get" # name>;
class Reduc_Setter<string type, string name>
    : InterfaceMethod<"", "void", "set" # name, (ins type:$value)>;

def Reduc_ReducerOp : OpInterface<"ReducerOp"> {
  let cppNamespace = "::reduc::ir";
  let description = [{
    An op that holds a reducer. `reduc.reduce` and `reduc.bin` differ only in
    which elements go to which output.
  }];
  let methods = !foreach(region, ["Lift", "Map", "Combine", "Anchor", "Terms",
                                  "Close", "Finish", "Empty", "Vacant", "Beats"],
                         Reduc_Getter<"::mlir::Region &", region>) # [
    Reduc_Getter<"::mlir::OperandRange", "Inputs">,
    Reduc_Getter<"::mlir::MutableOperandRange", "InputsMutable">,
    Reduc_Getter<"::mlir::OperandRange", "Inits">,
    Reduc_Getter<"::mlir::MutableOperandRange", "InitsMutable">,
    Reduc_Getter<"::mlir::OperandRange", "Sizes">,
    Reduc_Getter<"::llvm::ArrayRef<int64_t>", "Dims">,
    Reduc_Getter<"bool", "Keepdims">,
    Reduc_Getter<"bool", "Lenient">,
    Reduc_Getter<"::std::optional<::reduc::ir::OrderClass>", "Order">,
    Reduc_Setter<"::std::optional<::reduc::ir::OrderClass>", "Order">,
    Reduc_Getter<"::std::optional<uint64_t>", "Length">,
    Reduc_Getter<"::mlir::IntegerAttr", "LengthAttr">,
    Reduc_Setter<"::std::optional<uint64_t>", "Length">,
    Reduc_Getter<"::std::optional<uint64_t>", "Best">,
    Reduc_Getter<"::mlir::IntegerAttr", "BestAttr">,
    Reduc_Setter<"::std::optional<uint64_t>", "Best">,
    Reduc_Getter<"bool", "Latest">,
    Reduc_Setter<"bool", "Latest">
  ];
  let extraClassDeclaration = [{
    bool isBinned();
    ::mlir::ResultRange getResults() { return (*this)->getResults(); }
    /// The rank of the shape that the inputs broadcast to.
    int64_t getRank();
    /// One bit for each reduced dim.
    uint32_t getReducedDims();
    ::llvm::SmallVector<::mlir::Type> getStateTypes();
    /// As declared, or else as inferred from `combine`.
    OrderClass getEffectiveOrder();
    /// The condition on which `map` keeps an element; null if it keeps all.
    ::mlir::Value getKeep();
    /// The keys that `map` yields.
    ::mlir::ValueRange getKeys();
  }];
}

#endif // REDUC_INTERFACES_TD
