#ifndef REDUC_OPS_TD
#define REDUC_OPS_TD

include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "reduc/Dialect/ReducDialect.td"
include "reduc/Dialect/ReducInterfaces.td"

class Reduc_Op<string mnemonic, list<Trait> traits = []>
    : Op<Reduc_Dialect, mnemonic, traits>;

def Reduc_OptionalRegion : MaxSizedRegion<1>;

//===----------------------------------------------------------------------===//
// Programs
//===----------------------------------------------------------------------===//

class Reduc_ReducingOp<string mnemonic, dag ownArguments = (ins)>
    : Reduc_Op<mnemonic, [Pure, AttrSizedOperandSegments, Reduc_ReducerOp]> {
  let arguments = !con(
      (ins Variadic<AnyType>:$inputs, Variadic<AnyType>:$inits,
           DenseI64ArrayAttr:$dims, UnitAttr:$keepdims,
           OptionalAttr<Reduc_OrderAttr>:$order, OptionalAttr<I64Attr>:$length,
           OptionalAttr<I64Attr>:$best, UnitAttr:$latest),
      ownArguments);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region Reduc_OptionalRegion:$lift, Reduc_OptionalRegion:$map,
                        Reduc_OptionalRegion:$combine,
                        Reduc_OptionalRegion:$anchor,
                        Reduc_OptionalRegion:$terms, Reduc_OptionalRegion:$close,
                        Reduc_OptionalRegion:$finish,
                        Reduc_OptionalRegion:$empty,
                        Reduc_OptionalRegion:$vacant,
                        Reduc_OptionalRegion:$beats);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

def Reduc_ReduceOp : Reduc_ReducingOp<"reduce"> {
  let summary = "Reduces tensors over some of their dims";
  let description = [{
    The inputs broadcast together, aligned at their last dim. For each index of
    the kept dims, their elements are taken in row-major order of `dims`, and:

    | Region | Takes | Yields | If left out |
    |---|---|---|---|
    | `map` | an element of each input | a state | the elements are the state |
    | `combine` | two states, left then right | a state | it is required |
    | `finish` | the last state | an element of each result | the state is the result |
    | `lift` | an element of each `init` | a state | the elements are the state |
    | `empty` | nothing | the results for no elements | no elements is an error |
    | `vacant` | nothing | the results if all were skipped | see Skipping |

    A state is one or more scalars, and needs no identity. `init` takes scalars,
    or tensors that broadcast to the results; it counts once for each output,
    leftmost, and then `empty` is not used. Negative dims count from the end,
    and `keepdims` leaves the reduced dims in the results with extent 1.

    The order says what may be assumed of `combine`: `commutative` (and
    associative), `associative`, or `fold` (nothing). Left out, it is
    `commutative` if each field is combined by a lone add, multiply, min, max,
    and, or or xor, and else `fold`.

    A region of one op on its arguments may be written as that op's name:

    ```mlir
    %energy = reduc.reduce %a dims [0]
      map(%x: f32) {
        %square = arith.mulf %x, %x : f32
        reduc.yield %square : f32
      }
      combine { arith.addf } : tensor<?x?xf32> -> tensor<?xf32>
    ```

    #### What regions hold

    Regions work on `i1`, `i8` to `i64`, `f16`, `bf16`, `f32` and `f64`, and see
    the elements of an unsigned tensor as signless. They may use the function's
    scalar arguments, which are run-time values. They hold:

    - the `arith` ops, but for the extended, scaling, index and rounded-division
      ones;
    - from `math`: `absf`, `absi`, `ceil`, `copysign`, `cos`, `exp`, `floor`,
      `isfinite`, `isinf`, `isnan`, `log`, `log10`, `powf`, `sin`, `sqrt` and
      `tanh`.

    No op traps or is undefined. Integer division and remainder by zero give 0,
    `INT_MIN / -1` wraps, an oversized shift moves every bit out, and a
    float-to-integer cast saturates, with NaN giving 0. Overflow and fast-math
    flags are ignored, but for `contract`. An `arith.fptosi` with the attribute
    `reduc.loose` is faster, and gives any value where it would saturate.

    #### Skipping

    `map` may end in `reduc.yield ... if %keep`. An output whose elements were
    all skipped is its `init`, else the `vacant` value, else the `empty` value,
    else NaN if it is a float, and else an error. A mask is one more input, from
    which `map` computes `%keep`.

    #### The best n

    `best n`, for n up to 1024, takes the place of `combine`. It keeps the n
    best states, and gives the results a last dim of that extent, best first.
    `beats` is a strict weak order on two states; without it they all tie. Ties
    go to the earliest element, or with `latest` to the latest. `finish` applies
    to each state that was kept, and `vacant`, which is required, to the places
    left over.

    ```mlir
    %top = reduc.reduce %a dims [1] best 3
      beats(%l: f32, %r: f32) {
        %more = arith.cmpf ogt, %l, %r : f32
        reduc.yield %more : i1
      }
      vacant {
        %zero = arith.constant 0.0 : f32
        reduc.yield %zero : f32
      } : tensor<?x?xf32> -> tensor<?x3xf32>
    ```

    #### Block form

    A reducer whose `combine` is costly can add a faster way to get the state of
    a block of at most `length` elements. `anchor` combines the leading fields
    of their states. `terms` takes that anchor and one element's state, and
    what it yields is summed over the block. `close` turns the anchor, those
    sums and the number of elements into the block's state, or into its leading
    fields if `combine` gets the others without them. The reference lowering
    ignores all three.

    ```mlir
    block 512 anchor(%l: f64, %r: f64) { ... }
      terms(%anchor: f64, %state...) { ... }
      close(%anchor: f64, %sums..., %count: i32) { ... }
    ```
  }];

  let builders = [OpBuilder<(ins "::mlir::TypeRange":$types,
                                 "::mlir::ValueRange":$inputs,
                                 "::mlir::ValueRange":$inits,
                                 "::llvm::ArrayRef<int64_t>":$dims,
                                 "bool":$keepdims), [{
    build($_builder, $_state, types, inputs, inits, dims, keepdims, nullptr,
          nullptr, nullptr, false);
  }]>];
  let extraClassDeclaration = [{
    ::mlir::OperandRange getSizes() { return getInputs().take_front(0); }
    bool getLenient() { return false; }
  }];
}

def Reduc_BinOp : Reduc_ReducingOp<"bin", (ins
    Variadic<AnySignlessInteger>:$sizes, UnitAttr:$lenient,
    OptionalAttr<DenseI64ArrayAttr>:$positions)> {
  let summary = "Reduces the elements of each bin";
  let description = [{
    It takes the regions and clauses of `reduc.reduce`, and so any reducer. A
    *row* is an index of `dims`, and goes to the bin that its keys name. Each
    bin takes its rows in order. In the results, one dim for each size of `into`
    takes the place of `dims`, where the first of those was.

    `map` yields a signed integer key for each size, after `at`. Without `map`,
    the leading inputs are the keys. A size is a constant or an argument of the
    function, and there are fewer than 2^31 bins in all.

    ```mlir
    %sums = reduc.bin %keys, %a dims [0] into(%n : i64) combine { arith.addf }
        : tensor<?xi32>, tensor<?xf32> -> tensor<?xf32>

    %histogram = reduc.bin %a dims [0, 1] into(%n : i64) lenient
      map(%x: f32) {
        %floor = math.floor %x : f32
        %key = arith.fptosi %floor : f32 to i32
        %one = arith.constant 1 : i64
        reduc.yield %one at(%key : i32) : i64
      }
      combine { arith.addi }
      empty {
        %zero = arith.constant 0 : i64
        reduc.yield %zero : i64
      } : tensor<?x?xf32> -> tensor<?xi64>
    ```

    A negative key drops its row. A key past the end, in a row that is otherwise
    kept, is an error; with `lenient` it drops the row too. A bin with no rows
    is like an output whose elements were all skipped.

    Unless the op is a fold, a field that a lone float add or multiply combines
    is held in float64. Block forms are not used.

    With no sizes there is one bin, which takes no dim of the results unless
    `keepdims` is given. `reduc-resume` makes such ops. It lists in `positions`
    the fields whose values are positions that ascend from row to row.
  }];
  let builders = [OpBuilder<(ins "::mlir::TypeRange":$types,
                                 "::mlir::ValueRange":$inputs,
                                 "::mlir::ValueRange":$inits,
                                 "::llvm::ArrayRef<int64_t>":$dims,
                                 "bool":$keepdims, "::mlir::ValueRange":$sizes,
                                 "bool":$lenient), [{
    build($_builder, $_state, types, inputs, inits, dims, keepdims, nullptr,
          nullptr, nullptr, false, sizes, lenient, nullptr);
  }]>];
}

def Reduc_ExpandOp : Reduc_Op<"expand", [Pure]> {
  let summary = "A view of a tensor with more dims at its end, each of extent 1";
  let description = [{
    It lines keys up with a dim that is not the last.

    ```mlir
    %column = reduc.expand %months : tensor<?xi8> -> tensor<?x1x1xi8>
    ```
  }];
  let arguments = (ins AnyRankedTensor:$source);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
  let hasVerifier = 1;
}

def Reduc_MapOp : Reduc_Op<"map", [Pure]> {
  let summary = "Computes each element of its results from those of its inputs";
  let description = [{
    The inputs broadcast together, and the region is like a reduction's `map`.
    `reduc-fuse` moves it into the reductions that read its results, or into the
    one that it reads.

    ```mlir
    %root = reduc.map %sums { math.sqrt } : tensor<?xf32> -> tensor<?xf32>
    %above = reduc.map %a, %row (%x: f32, %limit: f32) {
      %more = arith.cmpf ogt, %x, %limit : f32
      reduc.yield %more : i1
    } : tensor<?x?xf32>, tensor<?xf32> -> tensor<?x?xi1>
    ```
  }];
  let arguments = (ins Variadic<AnyType>:$inputs);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region Reduc_OptionalRegion:$region);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

def Reduc_IfElseOp : Reduc_Op<"ifelse", [Pure]> {
  let summary = "Takes each element from one of two operands";
  let description = [{
    Each operand is a tensor or a scalar, and they broadcast together. A
    condition of any type is true where it is not zero. This is short for a
    `reduc.map` of `arith.select`.

    ```mlir
    %r = reduc.ifelse %column, %a, %zero
        : tensor<?x1xi1>, tensor<?x?xf64>, f64 -> tensor<?x?xf64>
    ```
  }];
  let arguments = (ins AnyType:$condition, AnyType:$ifTrue, AnyType:$ifFalse);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    $condition `,` $ifTrue `,` $ifFalse attr-dict `:` type($condition) `,`
    type($ifTrue) `,` type($ifFalse) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Reduc_SameSpaceOp : Reduc_Op<"same_space", [AttrSizedOperandSegments]> {
  let summary = "Refuses a call unless two lists of tensors broadcast alike";
  let description = [{
    `reduc-fuse` leaves this where it joined two reductions whose shapes were
    equal in the example layouts, but need not be. `message` replaces the reason
    that the error gives.

    ```mlir
    reduc.same_space (%x, %w : tensor<?xf32>, tensor<?xf32>), (%w : tensor<?xf32>)
    ```
  }];
  let arguments = (ins Variadic<AnyRankedTensor>:$first,
                       Variadic<AnyRankedTensor>:$second,
                       OptionalAttr<StrAttr>:$message);
  let assemblyFormat = [{
    ` ` `(` $first `:` type($first) `)` `,` `(` $second `:` type($second) `)`
    attr-dict
  }];
}

def Reduc_RequireOp : Reduc_Op<"require"> {
  let summary = "Ends the call in an error unless a result is true";
  let description = [{
    The host looks at it as soon as the op that computes it has run.

    ```mlir
    reduc.require %ascends : tensor<i1>, "the range must ascend"
    ```
  }];
  let arguments = (ins 0DTensorOf<[I1]>:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `:` type($condition) `,` $message attr-dict";
}

def Reduc_YieldOp : Reduc_Op<"yield", [
    Pure, Terminator, AttrSizedOperandSegments,
    ParentOneOf<["ReduceOp", "BinOp", "MapOp", "ChainOp", "EachOp",
                 "ForLanesOp", "JoinOp"]>]> {
  let summary = "Ends a region with its values";
  let description = [{
    In `map`, an element is skipped unless the condition after `if` is true. In
    that of a `reduc.bin`, its keys come before that, as in `at(%key : i32)`.

    ```mlir
    %isNumber = arith.cmpf ord, %x, %x : f32
    reduc.yield %x if %isNumber : f32
    ```
  }];
  let arguments = (ins Variadic<AnyType>:$values, Optional<I1>:$keep,
                       Variadic<AnySignlessInteger>:$keys);
  let builders = [OpBuilder<(ins CArg<"::mlir::ValueRange", "{}">:$values), [{
    build($_builder, $_state, values, ::mlir::Value(), ::mlir::ValueRange());
  }]>];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def Reduc_PositionOp : Reduc_Op<"position", [
    Pure, ParentOneOf<["ReduceOp", "BinOp"]>]> {
  let summary = "The position of the element, in `map`";
  let description = [{
    An `i64` that counts from 0 in row-major order of the reduced dims, over
    skipped elements too.
  }];
  let results = (outs I64:$result);
  let assemblyFormat = "attr-dict";
  let hasVerifier = 1;
}

def Reduc_CountOp : Reduc_Op<"count", [
    Pure, ParentOneOf<["ReduceOp", "BinOp"]>]> {
  let summary = "The number of elements combined, in `finish`";
  let description = [{
    An `i64` that counts neither skipped elements nor `init`.
  }];
  let results = (outs I64:$result);
  let assemblyFormat = "attr-dict";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

def Reduc_LaunchOp : Reduc_Op<"launch", [
    Pure, AttrSizedOperandSegments,
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs the kernels of one reduction";
  let description = [{
    What is left of a `reduc.reduce` for the host to do: allocate the results,
    fill in a frame as the plan says, and call `main` for each task, then
    `merge` if there is one. When there are no elements it calls `empty`
    instead, unless it `needsElements`. Arrays that do not fit the
    plan are refused.

    Of a `reduc.bin`, there is a table of cells in place of scratch memory:
    `clear` prepares one, `main` adds rows to it, `merge` adds another table to
    it, and `finish` turns it into the results.

    A kernel is a function of `(%frame, %scratch, %firstTask, %endTask)`. Until
    the launch is `split`, there is one task.

    On a GPU, a kernel is one thread of a grid. A partition has further `steps`,
    and its kernels take a range of rows in place of tasks. The host waits only
    for a launch that `reports` errors in the data.
  }];
  let arguments = (ins Variadic<AnyRankedTensor>:$inputs,
                       Variadic<AnyRankedTensor>:$inits,
                       Variadic<AnyType>:$scalars,
                       Variadic<AnySignlessInteger>:$sizes,
                       DenseI64ArrayAttr:$dims, UnitAttr:$keepdims,
                       Reduc_OrderAttr:$order, UnitAttr:$usesPosition,
                       UnitAttr:$needsElements, OptionalAttr<I64Attr>:$best,
                       I64Attr:$stateBytes, Reduc_PlanAttr:$plan,
                       UnitAttr:$split, OptionalAttr<FlatSymbolRefAttr>:$main,
                       OptionalAttr<FlatSymbolRefAttr>:$merge,
                       OptionalAttr<FlatSymbolRefAttr>:$empty,
                       OptionalAttr<FlatSymbolRefAttr>:$clear,
                       OptionalAttr<FlatSymbolRefAttr>:$finish,
                       OptionalAttr<FlatSymbolRefArrayAttr>:$steps,
                       UnitAttr:$reports);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let assemblyFormat = [{
    $inputs (`init` $inits^)? (`scalars` $scalars^)?
    (`into` ` ` `(` $sizes^ `:` type($sizes) `)`)?
    (`split` $split^)? (`clear` $clear^)? (`main` $main^)? (`merge` $merge^)?
    (`finish` $finish^)? (`empty` $empty^)?
    (`steps` $steps^)? (`reports` $reports^)?
    `\n` ` ` qualified($plan)
    `\n` $order `dims` $dims (`keepdims` $keepdims^)? attr-dict
    `:` type($inputs) (`init` type($inits)^)? (`scalars` type($scalars)^)?
    `->` type($results)
  }];
  let hasVerifier = 1;
}

def Reduc_EachOp : Reduc_Op<"each", [
    RecursiveMemoryEffects, SingleBlockImplicitTerminator<"YieldOp">]> {
  let summary = "A loop over independent outputs";
  let description = [{
    Its iterations may run side by side, and unless it says `once`, more than
    once. `runs` bounds how many there are, and `vectorize` asks for them to
    become lanes.

    The second argument is a slot, for use in `reduc.local` memory: loops with
    the same bounds give an output the same slot, and a repeated iteration has
    a slot of its own.

    ```mlir
    reduc.each %j = %lo to %hi runs 256 to ? slot %slot vectorize { ... }
    ```
  }];
  let arguments = (ins I64:$lower, I64:$upper, I64Attr:$least, I64Attr:$most,
                       UnitAttr:$vectorize, UnitAttr:$once);
  let regions = (region SizedRegion<1>:$region);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    Span getSpan();
    ::mlir::Value getIndex() { return getRegion().getArgument(0); }
    ::mlir::Value getSlot() { return getRegion().getArgument(1); }
  }];
}

def Reduc_ChainOp : Reduc_Op<"chain", [
    RecursiveMemoryEffects, AttrSizedOperandSegments]> {
  let summary = "A run of elements to combine, whose start is not yet decided";
  let description = [{
    The body yields one element, a state, for each index of the loops in
    row-major order. With no loops there is one element. `from` gives a state to
    continue, which counts only `if` a condition holds. States may be vectors,
    and the body may hold other chains.

    A last loop whose `runs` is fixed is a *tile*, and is always unrolled. The
    loop before it, or else the last, is the *main* loop.

    | Attribute | Meaning |
    |---|---|
    | `vectorize` | The main loop's iterations should become lanes. |
    | `neutral` | `from` is an identity, so every lane may start from it. |
    | `positions` | These fields hold an element's position, which `combine` only selects and compares. |
    | `ascending` | Each element's position is greater than those before it. |
    | `cold` | It runs rarely, so its code should be small. |

    The block form is that of `reduc.reduce`.

    ```mlir
    %sum = reduc.chain commutative (%i = %lo to %hi runs 1 to ?) : f64 {
      ...
      reduc.yield %x : f64
    }
    combine { arith.addf }
    ```
  }];
  let arguments = (ins Variadic<I64>:$lowers, Variadic<I64>:$uppers,
                       Variadic<AnyType>:$from, Optional<I1>:$started,
                       DenseI64ArrayAttr:$steps, DenseI64ArrayAttr:$least,
                       DenseI64ArrayAttr:$most, Reduc_OrderAttr:$order,
                       OptionalAttr<I64Attr>:$length, UnitAttr:$vectorize,
                       UnitAttr:$neutral,
                       OptionalAttr<DenseI64ArrayAttr>:$positions,
                       UnitAttr:$ascending, UnitAttr:$cold);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$element, SizedRegion<1>:$combine,
                        Reduc_OptionalRegion:$anchor,
                        Reduc_OptionalRegion:$terms,
                        Reduc_OptionalRegion:$close);
  let builders = [OpBuilder<(ins "::mlir::TypeRange":$types,
                                 "const ChainSpec &":$spec)>];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    ChainSpec getSpec();
    /// Whether its body holds no loop.
    bool isLeaf();
  }];
}

def Reduc_JoinOp : Reduc_Op<"join", [
    MemoryEffects<[MemRead, MemWrite]>, AllTypesMatch<["state", "results"]>]> {
  let summary = "Combines the states of a team of GPU threads";
  let description = [{
    For each distance that is a power of two in the range, a thread combines
    its state with that of the thread so far after it, if that is `within` its
    reach. So the tree is fixed, left operands stay left, and the first thread
    of a team ends with the whole. Every thread of a block must take part.

    The region works on scalars, even where the states have lanes.

    ```mlir
    %all = reduc.join %own from %width to %span within %reach : f64 {
    ^bb0(%left: f64, %right: f64):
      ...
    }
    ```
  }];
  let arguments = (ins Variadic<AnyType>:$state, I64:$nearest, I64:$end,
                       I64:$reach);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$combine);
  let assemblyFormat = [{
    $state `from` $nearest `to` $end `within` $reach `:` type($state)
    attr-dict-with-keyword $combine
  }];
  let hasRegionVerifier = 1;
}

def Reduc_AtomicOp : Reduc_Op<"atomic", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Reads a word that GPU threads share, and may change it";
  let description = [{
    It gives what the word held, and orders nothing else. `swap_if` takes the
    value to expect and the one to leave. `load` takes none, and may give a
    value that another block has since replaced.

    ```mlir
    %old = reduc.atomic add %table[%at] (%x : f64) : f64
    ```
  }];
  let arguments = (ins Reduc_AtomicKindAttr:$kind, Reduc_Pointer:$base,
                       I64:$offset, Variadic<AnyType>:$values);
  let results = (outs AnyTypeOf<[I32, I64, F64]>:$result);
  let assemblyFormat = [{
    $kind $base `[` $offset `]` (` ` `(` $values^ `:` type($values) `)`)?
    attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}

def Reduc_PeersOp : Reduc_Op<"peers", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "A bit for each thread of the warp that has the same value";
  let description = [{
    Every thread of the warp must take part.
  }];
  let arguments = (ins I32:$value);
  let results = (outs I32:$result);
  let assemblyFormat = "$value attr-dict";
}

def Reduc_ForLanesOp : Reduc_Op<"for_lanes", [
    RecursiveMemoryEffects, SingleBlockImplicitTerminator<"YieldOp">]> {
  let summary = "Scalar code for the lanes where a condition holds";
  let description = [{
    The body runs once for each such lane, in order, on that lane of each
    operand. It is the rare path of a loop whose common one is a vector test.

    ```mlir
    reduc.for_lanes %wins : vector<16xi1> (%x : vector<16xf32>) {
    ^bb0(%lane: f32):
      ...
    }
    ```
  }];
  let arguments = (ins BoolLike:$condition, Variadic<AnyType>:$values);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $condition `:` type($condition) ` ` `(` $values `:` type($values) `)`
    attr-dict-with-keyword $region
  }];
  let hasVerifier = 1;
}

def Reduc_CompactOp : Reduc_Op<"compact", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Lists the indices of the keys that are not negative";
  let description = [{
    The keys are `i32`, and the list is of `i16`, in order. It is written from
    the index in its brackets, and the result is its length. Both arrays need
    room for 8 more entries, which it may overwrite.

    ```mlir
    %count = reduc.compact %keys[%lower to %upper] into %list[%first]
    ```
  }];
  let arguments = (ins Reduc_Pointer:$keys, I64:$lower, I64:$upper,
                       Reduc_Pointer:$list, I64:$first);
  let results = (outs I64:$count);
  let assemblyFormat = [{
    $keys `[` $lower `to` $upper `]` `into` $list `[` $first `]` attr-dict
  }];
  let extraClassDeclaration = [{ static constexpr int64_t kStep = 8; }];
}

def Reduc_ParamOp : Reduc_Op<"param", [
    Pure, DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>]> {
  let summary = "A slot of the kernel's frame";
  let description = [{
    The name is only for the reader.

    ```mlir
    %extent = reduc.param "extent" %frame[4] : i64
    ```
  }];
  let arguments = (ins StrAttr:$label, Reduc_Pointer:$frame,
                       ConfinedAttr<I64Attr, [IntNonNegative]>:$slot);
  let results = (outs AnyTypeOf<[I64, Reduc_Pointer]>:$result);
  let assemblyFormat = "$label $frame `[` $slot `]` attr-dict `:` type($result)";
}

def Reduc_LocalOp : Reduc_Op<"local", [MemoryEffects<[MemAlloc]>]> {
  let summary = "Bytes on the kernel's stack";
  let description = [{
    They are not set. On the CPU they are aligned to a cache line. On a GPU they
    are in shared memory, so the threads of a block have the same ones.
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntPositive]>:$bytes);
  let results = (outs Reduc_Pointer:$result);
  let assemblyFormat = "$bytes attr-dict";
}

def Reduc_OffsetOp : Reduc_Op<"offset", [Pure, AttrSizedOperandSegments]> {
  let summary = "A sum of indices times strides";
  let description = [{
    It is an address relative to an operand, or a position. With `lanes` the
    result is a vector: its lanes count through those extents in row-major
    order, and add their own strides. Loads and stores look at this op to tell a
    contiguous vector from a strided one.

    ```mlir
    %at = reduc.offset [%i, %j] by [%stride, %c4] lanes [16] by [%c4]
        : vector<16xi64>
    ```
  }];
  let arguments = (ins Variadic<I64>:$indices, Variadic<I64>:$strides,
                       OptionalAttr<DenseI64ArrayAttr>:$lanes,
                       Variadic<I64>:$laneStrides);
  let results = (outs SignlessIntegerLike:$result);
  let assemblyFormat = [{
    ` ` `[` $indices `]` `by` ` ` `[` $strides `]`
    (`lanes` $lanes^ `by` ` ` `[` $laneStrides `]`)? attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}

def Reduc_Stored : TypeOrValueSemanticsContainer<
    AnyTypeOf<[I8, I16, I32, I64, F16, BF16, F32, F64]>, "stored element">;

class Reduc_OffsetsFor<string value> : TypesMatchWith<
    "each lane has an i64 offset", value, "offset",
    "::reduc::ir::typeLike($_self, ::mlir::IntegerType::get($_ctxt, 64))">;

def Reduc_LoadOp : Reduc_Op<"load", [
    MemoryEffects<[MemRead]>, Reduc_OffsetsFor<"result">]> {
  let summary = "Reads the element at a byte offset, or one for each lane";
  let description = [{
    It needs no alignment and touches no other byte. A boolean is an `i8` here.
    `swapped` reverses the bytes of each element. With `prefetch`, a vector also
    asks the cache for what lies that many bytes beyond it.

    With `packed`, each element is one bit, least significant first, and the
    base and offset both count bits.

    On a GPU, elements are aligned to their size. With `aligned`, what is known
    instead is that the base and each term of the offset are multiples of that,
    apart from a constant that is added to an index with a constant stride.
  }];
  let arguments = (ins Reduc_Pointer:$base, SignlessIntegerLike:$offset,
                       UnitAttr:$swapped, UnitAttr:$packed,
                       OptionalAttr<I64Attr>:$aligned,
                       OptionalAttr<I64Attr>:$prefetch);
  let results = (outs Reduc_Stored:$result);
  let assemblyFormat = [{
    $base `[` $offset `]` (`swapped` $swapped^)? (`packed` $packed^)?
    (`aligned` $aligned^)?
    (`prefetch` $prefetch^)? attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}

def Reduc_StoreOp : Reduc_Op<"store", [
    MemoryEffects<[MemWrite]>, Reduc_OffsetsFor<"value">]> {
  let summary = "Writes the element at a byte offset, or one for each lane";
  let description = [{ The counterpart of `reduc.load`. }];
  let arguments = (ins Reduc_Stored:$value, Reduc_Pointer:$base,
                       SignlessIntegerLike:$offset, UnitAttr:$swapped,
                       OptionalAttr<I64Attr>:$aligned,
                       OptionalAttr<I64Attr>:$prefetch);
  let assemblyFormat = [{
    $value `,` $base `[` $offset `]` (`swapped` $swapped^)?
    (`aligned` $aligned^)?
    (`prefetch` $prefetch^)? attr-dict `:` type($value)
  }];
  let hasVerifier = 1;
}

def Reduc_PrefetchOp : Reduc_Op<"prefetch", [MemoryEffects<[MemWrite]>]> {
  let summary = "Asks the nearest cache for a byte";
  let description = [{ The offset need not be of memory that exists. }];
  let arguments = (ins Reduc_Pointer:$base, I64:$offset);
  let assemblyFormat = "$base `[` $offset `]` attr-dict";
}

def Reduc_RowOp : Reduc_Op<"row", [
    Pure, TypesMatchWith<"the result is a row of the tile", "tile", "result",
                         "::reduc::ir::rowType($_self)">]> {
  let summary = "One row of a loaded tile";
  let description = [{
    The index is that of a chain's tile loop, and so is a constant once that is
    unrolled.
  }];
  let arguments = (ins FixedVectorOfRank<[2]>:$tile, I64:$index);
  let results = (outs AnyVectorOfNonZeroRank:$result);
  let assemblyFormat = "$tile `[` $index `]` attr-dict `:` type($tile)";
}

def Reduc_AddPairOp : Reduc_Op<"add_pair", [
    Pure, Elementwise, SameOperandsAndResultType]> {
  let summary = "Adds two floats that are each held as a high and a low part";
  let description = [{
    The low part collects the rounding errors of the high one, so a long
    float64 sum loses nothing to its length.
  }];
  let arguments = (ins FloatLike:$leftHigh, FloatLike:$leftLow,
                       FloatLike:$rightHigh, FloatLike:$rightLow);
  let results = (outs FloatLike:$high, FloatLike:$low);
  let assemblyFormat = "operands attr-dict `:` type($high)";
}

def Reduc_VacantIfOp : Reduc_Op<"vacant_if", [MemoryEffects<[MemWrite]>]> {
  let summary = "Tells the host if an output has no value";
  let description = [{
    If the condition holds in any lane, the call ends in an error once its
    tasks have run. A reduction may hold it in `finish`, where it is tested
    for every output, vacant ones included.
  }];
  let arguments = (ins BoolLike:$condition);
  let assemblyFormat = "$condition attr-dict `:` type($condition)";
  let hasVerifier = 1;
}

#endif // REDUC_OPS_TD
