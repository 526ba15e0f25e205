#ifndef REDUC_CONVERSION_PASSES_TD
#define REDUC_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def LowerToLoops : Pass<"reduc-lower-to-loops", "::mlir::ModuleOp"> {
  let summary = "Lower what is left to plain loops";
  let description = [{
    Finishes the work of any prefix of the other passes in the simplest way: a
    chain is a loop that asks each element whether it is the first. On its own,
    this is the scalar reference that the other passes are tested against.
  }];
  let dependentDialects = ["::reduc::ir::ReducDialect"];
}

def ExpandArithmetic : Pass<"reduc-expand-arithmetic", "::mlir::ModuleOp"> {
  let summary = "Spell out the ops that LLVM leaves undefined or lowers badly";
  let description = [{
    Guards division, shifts and float-to-integer casts; builds float min and max
    from plain comparisons; and holds float16 and bfloat16 as `i16`, computing
    on them in float32.

    It also leaves nothing for LLVM to call libm for. `exp`, `log`, `powf`,
    `sin`, `cos` and `tanh` become polynomials that are within 2 ulp for every
    operand and have C's special cases; `floor`, `ceil` and `remf` are exact.
    Only huge arguments of `sin` and `cos`, and huge quotients in `remf`, take a
    branch. A lane's result depends on neither its neighbours nor the vector's
    shape, and on the target only through `native-fma`.
  }];
  let options = [
    Option<"nativeHalf", "native-half", "bool", "false",
           "Whether the target converts float16 in hardware">,
    Option<"nativeFma", "native-fma", "bool", "false",
           "Whether the target has a fused multiply-add">,
    Option<"nativeRounding", "native-rounding", "bool", "false",
           "Whether the target has floor and ceil instructions">,
    Option<"nativeLdexp", "native-ldexp", "bool", "false",
           "Whether the target scales by a power of two in one instruction">
  ];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::reduc::ir::ReducDialect"];
}

def ConvertToLLVM : Pass<"reduc-convert-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Convert kernels to the LLVM dialect";
  let description = [{
    Chooses how each vector is loaded: whole, as a span that is then shuffled,
    by transposing short rows, or one element at a time. The function that
    launched the kernels becomes a constant that holds its schedule.
  }];
  let dependentDialects = ["::mlir::cf::ControlFlowDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::reduc::ir::ReducDialect"];
}

#endif // REDUC_CONVERSION_PASSES_TD
