#ifndef REDUC_DIALECT_TD
#define REDUC_DIALECT_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Reduc_Dialect : Dialect {
  let name = "reduc";
  let cppNamespace = "::reduc::ir";
  let summary = "Reductions over the dims of strided arrays";
  let description = [{
    A program is a `func.func` of `reduc.reduce`, `reduc.bin`, `reduc.map`,
    `reduc.ifelse` and `reduc.expand` ops on tensors. Those, with `reduc.yield`,
    `reduc.position` and `reduc.count` inside them, are all that is written by
    hand.

    The passes turn each of the first four into a `reduc.launch` of kernels,
    which are made of the remaining ops.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"
  ];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
}

def Reduc_Pointer : TypeDef<Reduc_Dialect, "Pointer"> {
  let mnemonic = "ptr";
  let summary = "The address of a byte";
  let description = [{
    Kernels address memory in bytes, so that strides may be negative or
    unaligned, which a memref's may not.
  }];
}

def Reduc_OrderClass : I32Enum<"OrderClass", "what may be assumed of combine", [
    I32EnumCase<"Commutative", 0, "commutative">,
    I32EnumCase<"Associative", 1, "associative">,
    I32EnumCase<"Fold", 2, "fold">]> {
  let cppNamespace = "::reduc::ir";
}
def Reduc_OrderAttr : EnumAttr<Reduc_Dialect, Reduc_OrderClass, "order"> {
  let summary = "commutative, associative or fold";
}

def Reduc_AtomicKind : I32Enum<"AtomicKind", "what an atomic does", [
    I32EnumCase<"Load", 0, "load">,
    I32EnumCase<"SwapIf", 1, "swap_if">,
    I32EnumCase<"Add", 2, "add">,
    I32EnumCase<"And", 3, "and">,
    I32EnumCase<"Or", 4, "or">,
    I32EnumCase<"Xor", 5, "xor">,
    I32EnumCase<"MinS", 6, "mins">,
    I32EnumCase<"MaxS", 7, "maxs">,
    I32EnumCase<"MinU", 8, "minu">,
    I32EnumCase<"MaxU", 9, "maxu">]> {
  let cppNamespace = "::reduc::ir";
}

def Reduc_AtomicKindAttr : EnumAttr<Reduc_Dialect, Reduc_AtomicKind, "atomic"> {
  let summary = "load, swap_if, add, and, or, xor, mins, maxs, minu or maxu";
}

def Reduc_LayoutAttr : AttrDef<Reduc_Dialect, "Layout"> {
  let mnemonic = "layout";
  let summary = "An example of how an argument or result lies in memory";
  let description = [{
    The passes compile for the layout class of this example: for all arrays
    that would get the same plan. Strides are in bytes. `swapped` means the
    opposite byte order, and `packed` booleans of one bit each, whose strides
    count bits. Without this attribute, an array is taken to be
    row-major and its dynamic extents may be anything.

    A scalar that is a number of bins has its example in `value`.

    For a GPU, an `immediate` has one element, which is passed by value, as a
    scalar with no layout is. An address is taken to be `aligned` to 16 bytes.

    The JIT sets it from the arrays of each call, replacing what was written.

    ```mlir
    func.func @f(%a: tensor<?x?xf32>
        {reduc.layout = #reduc.layout<shape [1000, 500] strides [4, 4000]>})
    ```
  }];
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape,
                        ArrayRefParameter<"int64_t">:$strides,
                        "::reduc::Encoding":$encoding, "int64_t":$value,
                        "int64_t":$alignment);
  let hasCustomAssemblyFormat = 1;
}

def Reduc_PlanAttr : AttrDef<Reduc_Dialect, "Plan"> {
  let mnemonic = "plan";
  let summary = "How a launch traverses its operands";
  let description = [{
    Each loop, from the outermost in memory, shows the dims that it covers, the
    bounds on its extent, and the stride of each operand and of the position.
    A `?` is left to run time. Then come, where they apply: the loop with the
    vector `lanes`, the rows that a `strip` takes at a time and whether they are
    `banded`, the distance to `prefetch` at, whether the best n are `lists`,
    how many of the last loops run over `bins` and whether to look for a `hot`
    one, whether tasks leave states to be `merged`, whether the reduced dims are
    `maybe_empty` or `empty`, and the `swapped`, `packed` and `immediate`
    operands. A plan with bins has two more strides in each loop: of the row and
    the column of a cell in the table.

    A GPU's plan ends in its `grid`: the route, whether threads are `joined`,
    a thread's `lanes`, `run` and `batch`, which of the first two are `ragged`,
    whether elements are numbered in `wide` integers, and how each operand is
    `aligned`.

    ```mlir
    #reduc.plan<reduced [0] runs 1 to ? strides [?, 0, 0],
                kept [1] runs 256 to ? strides [4, 4, 0] lanes 1 strip 8 merged>
    ```
  }];
  let parameters = (ins "::reduc::plan::Plan":$value);
  let hasCustomAssemblyFormat = 1;
}

#endif // REDUC_DIALECT_TD
