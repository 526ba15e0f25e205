#ifndef REDUC_DIALECT_PASSES_TD
#define REDUC_DIALECT_PASSES_TD

include "mlir/Pass/PassBase.td"

class Reduc_Pass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let dependentDialects = ["::reduc::ir::ReducDialect"];
}

def VectorBytesOption : Option<"vectorBytes", "vector-bytes", "unsigned", "32",
                               "The size of a vector register">;

def Fuse : Reduc_Pass<"reduc-fuse"> {
  let summary = "Make one pass over memory of what would be several";
  let description = [{
    In this order, it:

    - **Inlines** each `reduc.map` and `reduc.ifelse` into the ops that read it.
    - **Joins** reductions over the same dims of the same space, if neither
      feeds the other, into one with a tuple state of bounded size. A fold joins only folds,
      `best` only one that picks the same elements, and a `reduc.bin` only one
      with the same keys. Where it takes the example
      layouts to show that two spaces are equal, it leaves a `reduc.same_space`.
    - **Prepares** what is computed from broadcast inputs alone in a small
      `reduc.map` of its own, if that saves work or memory traffic.
    - **Finishes** a reduction with each map that reads its results alone.
  }];
  let options = [Option<"joinBins", "join-bins", "bool", "true",
      "Whether to join bins; a GPU has a faster route for each alone">];
}

def Resume : Reduc_Pass<"reduc-resume"> {
  let summary = "Keep each reduction over rows in a table, for the next chunk";
  let description = [{
    The rows are dim 0 of the first `chunks` arguments. Each `reduc.reduce` over
    them becomes a `reduc.bin` with one bin, whose table the host can keep, add
    to and merge. Where the order allows, a `reduc.reduce` stays in front of it
    and gives it one row for each chunk: that chunk's count and state.

    The function still computes what it did, but that no rows are not an error.
  }];
  let options = [Option<"chunks", "chunks", "unsigned", "1",
                        "How many of the arguments hold rows">];
}

def Partition : Reduc_Pass<"reduc-partition"> {
  let summary = "Take each stage apart, for arrays that lie in chunks";
  let description = [{
    A function becomes a module for each of its stages, with these functions:

    | Function | Takes | Gives |
    |---|---|---|
    | `run` | inputs, inits, scalars | the stage's results |
    | `partial` | inputs, a fold's inits, scalars, the first position | a state |
    | `merge` | scalars, the spans of two boxes, and their states | a state |
    | `resume` | inputs, scalars, the first position, and a state | a state |
    | `finish` | inits, scalars, `any`, and a state | the stage's results |

    A map has only `run`, and a fold has `resume` in place of `merge`. A state is
    a tensor for each field, after one that says where there is a state. Float
    sums are float64, and positions count within a box of chunks. A box's *span*
    is how many of those lie under one index of the reduced dims outside the one
    that is merged. `any` has one element, or none if there were none.

    The module's `reduc.order` says how the reduced dims may be cut.
  }];
}

def OrderLoops : Reduc_Pass<"reduc-order-loops"> {
  let summary = "Turn each reduction into a kernel with its loops in memory order";
  let description = [{
    Drops unit dims, sorts the rest by stride as far as the order class allows,
    and merges those that continue one another. It marks the loop that is to get
    the vector lanes: along one output's elements, or across outputs.

    The kernel is a `reduc.each` for each kept loop around one `reduc.chain`. Its
    state is the reducer's, made total: skipping becomes a count of the elements
    present, and float sums get a wider state.

    For `best`, a small n and many outputs make a fold with a sorted state.
    Otherwise the kernel tests each element against the worst of a sorted list in
    local memory, and runs over tasks from the start.

    A `reduc.bin` becomes kernels on a table, which also run over tasks from the
    start. The main one takes rows in blocks: a marked loop maps them to keys and
    states, and a scalar one adds those that are kept to their cells. Where the
    innermost loop is kept and has one key, it is marked, and updates a run of
    cells.

    Every later pass also accepts those two ops, and first makes these kernels
    of them with one loop for each dim, in logical order.
  }];
}

def Split : Reduc_Pass<"reduc-split"> {
  let summary = "Cut kernels into tasks, strips, streams and blocks";
  let description = [{
    - **Tasks.** Each loop runs over the piece that the task's number selects.
      If tasks share outputs they store states, and a second kernel merges those
      in order.
    - **Strips.** Where a reduced loop is outside a kept one in memory, a strip
      of states stays in cache while a few rows at a time are added to it.
    - **Streams.** A long commutative run with little arithmetic is read as two
      halves side by side.
    - **Blocks.** A chain becomes a chain of blocks where a block can use a
      cheaper state: a declared block form, a float sum in its own type, float
      min and max as integers, or counts and positions in fewer bits. So does a
      chain that can stop early.

    A float block is as long as its lanes allow, so to keep the error bound of
    sums without `reduc-vectorize`, set `vector-bytes=0`.
  }];
  let options = [VectorBytesOption];
}

def Vectorize : Reduc_Pass<"reduc-vectorize"> {
  let summary = "Rewrite the marked loops over vectors";
  let description = [{
    - **Across outputs**, each lane is one output, which suits every order class.
    - **Along a commutative chain**, each lane is a chain of its own, and they
      are joined by halves at the end.
    - **Along an associative chain**, each vector is joined by a tree of
      adjacent pairs.
    - **Interleaved**, a few outputs and many of their elements share a vector,
      as the channels of an image do.

    A vector is several registers wide, which gives independent accumulators.
    The last one steps back to overlap its neighbour, so no lane is ever outside
    the data.
  }];
  let options = [VectorBytesOption];
}

def PeelInit : Reduc_Pass<"reduc-peel-init"> {
  let summary = "Give each chain its start, and a steady loop after it";
  let description = [{
    A chain with a start continues from it. One without starts from its data:
    `f(a1)` if there is one element, and else `op(f(a1), f(a2))`. The loop that
    follows has no test for a first element. Cases that the chain's bounds rule
    out are not emitted.

    Chains of chains and `cold` ones keep that test, since it runs rarely there
    and peeling would copy whole loops. A chain of chains also stops once its
    state has *settled*, so that no later element could change it: `any` at true,
    or an integer `argmax` at the largest value of its type.
  }];
}

def Unswitch : Reduc_Pass<"reduc-unswitch"> {
  let summary = "Skip the side of a select that no lane takes";
  let description = [{
    - **Uniform blocks.** The loads and costly ops that only one side of an
      `arith.select` needs go behind a test of whether any lane takes that side.
    - **Hoisting.** What a loop does not change, loads of inputs included, moves
      out of it.
    - **Unswitching.** An innermost loop that branches on such a value becomes
      one loop for each answer.

    So an `ifelse` whose condition is constant along a row copies that row, and
    a side that is never taken is never read.
  }];
}

#endif // REDUC_DIALECT_PASSES_TD
