#ifndef REDUC_CONVERSION_PASSES_TD
#define REDUC_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def Distribute : Pass<"reduc-distribute", "::mlir::ModuleOp"> {
  let summary = "Turn each reduction into kernels for the threads of a GPU";
  let description = [{
    It takes the place of `reduc-order-loops`, and orders loops as that does.
    Each kernel is what one thread of a grid runs, by one of five routes:

    - **Teams.** A thread chains its share of an output, a batch of wide loads
      at a time, and a `reduc.join` combines the shares. Where blocks share an
      output too, they leave states for a second kernel of the same form.
    - **Shortlist.** For the best n that registers cannot hold, a block lists
      in shared memory what beats the worst so far, and sorts a full list.
    - **Atomics.** Bins with one commutative op for each field. A thread
      combines the rows that follow one another into a bin, and a block keeps
      the bins that it meets first in shared memory.
    - **Winners.** Bins that select. A cell holds the number of its best row,
      or of n, and only a row that beats what it reads there tries an atomic.
    - **Partition.** Any other bins. A stable radix sort brings the rows of
      each together, and they are combined in order.

    The passes that follow are the CPU's: `reduc-split` gives batches their
    block forms, and `reduc-vectorize` makes lanes of a thread's outputs.
  }];
  let dependentDialects = ["::mlir::gpu::GPUDialect",
                           "::reduc::ir::ReducDialect"];
}

def LowerJoins : Pass<"reduc-lower-joins", "::mlir::ModuleOp"> {
  let summary = "Pass states between threads by shuffles and shared memory";
  let description = [{
    A `reduc.join` becomes a loop over its distances. Any state is taken apart
    into 32-bit words, which move within a warp by `gpu.shuffle`, and between
    warps through shared memory.
  }];
  let dependentDialects = ["::mlir::gpu::GPUDialect",
                           "::reduc::ir::ReducDialect"];
}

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
           "Whether the target scales by a power of two in one instruction">,
    Option<"nativeExtrema", "native-extrema", "bool", "false",
           "Whether the target has float32's minimumf and maximumf">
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

def ConvertToNVVM : Pass<"reduc-convert-to-nvvm", "::mlir::ModuleOp"> {
  let summary = "Convert a GPU's kernels to the LLVM and NVVM dialects";
  let description = [{
    As `reduc-convert-to-llvm`, but that the frame is passed by value. Each
    element is loaded on its own, with all that is known of its alignment,
    and LLVM makes wide loads of those that are adjacent.
  }];
  let dependentDialects = ["::mlir::cf::ControlFlowDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::NVVM::NVVMDialect",
                           "::reduc::ir::ReducDialect"];
}

#endif // REDUC_CONVERSION_PASSES_TD
