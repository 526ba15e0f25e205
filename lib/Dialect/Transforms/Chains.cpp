#include "Dialect/Transforms/Chains.h"

#include "Dialect/IR/Vectors.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace reduc::ir {

Values combineStates(Emitter &b, ChainOp chain, ValueRange left,
                     ValueRange right) {
  return combineInOrder(b, chain, /*ascending=*/false, left, right);
}

Values combineInOrder(Emitter &b, ChainOp chain, bool ascending,
                      ValueRange left, ValueRange right) {
  ArrayRef<int64_t> none, positions = chain.getPositions().value_or(none);
  return combineAscending(b, chain.getCombine(), ascending ? positions : none,
                          left, right);
}

Values combineAscending(Emitter &b, Region &combine,
                        ArrayRef<int64_t> positions, ValueRange left,
                        ValueRange right) {
  auto settle = [&](Operation &op) -> Value {
    auto compare = dyn_cast<arith::CmpIOp>(op);
    if (!compare)
      return {};
    for (int64_t field : positions) {
      Value earlier = combine.getArgument(field);
      if (!llvm::is_contained(op.getOperands(), earlier))
        continue;
      auto rank = [&](Value side) { return APInt(64, side != earlier); };
      return b.integer(compare.getType(),
                       arith::applyCmpPredicate(compare.getPredicate(),
                                                rank(compare.getLhs()),
                                                rank(compare.getRhs())));
    }
    return {};
  };
  Values state = b.apply(combine, left, right, settle);
  for (auto [value, like] : llvm::zip(state, left))
    value = spread(b, value, like.getType());
  return state;
}

Values chainLike(Emitter &b, ChainOp original, const ChainSpec &spec,
                 Body element) {
  return b.chain(spec, element, [&](ValueRange left, ValueRange right) {
    return combineStates(b, original, left, right);
  });
}

EachOp interleavedLoop(ChainOp chain) {
  auto each = chain->getParentOfType<EachOp>();
  return chain.getVectorize() && each && each.getVectorize() ? each : nullptr;
}

/// How far `offset` moves with `index`, which is `kDynamic` if that is not
/// known.
static int64_t strideIn(Value offset, Value index) {
  if (auto sum = offset.getDefiningOp<OffsetOp>())
    for (auto [term, stride] : llvm::zip(sum.getIndices(), sum.getStrides()))
      if (APInt bytes; term == index)
        return matchPattern(stride, m_ConstantInt(&bytes))
                   ? bytes.getSExtValue()
                   : plan::kDynamic;
  return 0;
}

int64_t workingBytes(ChainOp chain) {
  int64_t bytes = 1;
  // Halves are worked on as float32.
  for (LoadOp load : chain.getElement().getOps<LoadOp>())
    bytes = std::max<int64_t>({bytes, byteSize(load.getType()),
                               isa<FloatType>(load.getType()) ? 4 : 1});
  return bytes;
}

bool hasContiguousTile(ChainOp chain) {
  return chain.getSpec().hasTile() &&
         llvm::any_of(chain.getElement().getOps<LoadOp>(), [&](LoadOp load) {
           return strideIn(load.getOffset(),
                           chain.getElement().getArguments().back()) ==
                  byteSize(load.getType());
         });
}

/// Whether some load in `scope` moves by a run-time stride with `index`.
static bool gathers(Operation *scope, Value index) {
  return scope
      ->walk([&](LoadOp load) {
        return strideIn(load.getOffset(), index) == plan::kDynamic
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

static int64_t numScatteredStores(EachOp each) {
  return llvm::count_if(each.getOps<StoreOp>(), [&](StoreOp store) {
    int64_t stride = strideIn(store.getOffset(), each.getIndex());
    return stride != 0 && stride != byteSize(store.getValue().getType());
  });
}

static plan::LaneRequest request(TypeRange state, int64_t vectorBytes,
                                 int64_t least) {
  plan::LaneRequest request{.vectorBytes = vectorBytes, .least = least};
  for (Type type : state)
    request.fieldBytes.push_back(byteSize(type));
  return request;
}

static void describeLoads(plan::LaneRequest &request, ChainOp chain,
                          Value index) {
  ChainSpec spec = chain.getSpec();
  request.cold = spec.cold;
  request.copies = spec.tileExtent();
  chain.walk([&](LoadOp load) {
    request.elementBytes =
        std::min(request.elementBytes, byteSize(load.getType()));
  });
  // A contiguous tile is loaded whole, however far apart its lanes are.
  request.gathers = gathers(chain, index) &&
                    (!spec.hasTile() ||
                     gathers(chain, chain.getElement().getArguments().back()));
}

int64_t lanesAlong(ChainOp chain, TypeRange state, int64_t vectorBytes) {
  ChainSpec spec = chain.getSpec();
  size_t main = spec.numLoops() - 1;
  plan::LaneRequest along = request(state, vectorBytes, spec.spans[main].least);
  describeLoads(along, chain, chain.getElement().getArgument(main));
  // Integer ops take a cycle, so one accumulator keeps up with memory.
  along.streams =
      llvm::all_of(state, llvm::IsaPred<IntegerType>) &&
      llvm::all_of(
          llvm::seq(chain.getNumResults()),
          [&](unsigned field) { return loneOp(chain.getCombine(), field); }) &&
      llvm::any_of(chain.getElement().getOps<LoadOp>(),
                   [](LoadOp load) { return load.getPrefetch().has_value(); });
  if (EachOp each = interleavedLoop(chain))
    along.interleaved = each.getSpan().least;
  return plan::chooseLanes(along);
}

int64_t lanesAcross(func::FuncOp kernel, int64_t vectorBytes) {
  // The innermost chains decide. In a kernel without any, the widest accesses
  // do.
  std::optional<int64_t> byChains;
  int64_t byAccesses = plan::kMaxLanes, scattered = 0;
  kernel.walk([&](EachOp each) {
    if (!each.getVectorize())
      return;
    int64_t least = each.getSpan().least;
    scattered = std::max(scattered, numScatteredStores(each));
    bool hasChain = false, hasTest = false;
    each.walk([&](Operation *op) {
      hasChain |= isa<ChainOp>(op);
      hasTest |= isa<arith::SelectOp, ForLanesOp>(op);
    });
    each.walk([&](ChainOp chain) {
      if (!chain.isLeaf() || chain.getSpec().spans.empty())
        return;
      auto across = request(chain.getResultTypes(), vectorBytes, least);
      describeLoads(across, chain, each.getIndex());
      byChains = std::min(byChains.value_or(plan::kMaxLanes),
                          plan::chooseLanes(across));
    });
    auto limitBy = [&](Type accessed) {
      auto across = request(accessed, vectorBytes, least);
      // A test of all lanes at once pays better over several registers.
      across.cold = hasChain || !hasTest;
      across.gathers = gathers(each, each.getIndex());
      byAccesses = std::min(byAccesses, plan::chooseLanes(across));
    };
    for (StoreOp store : each.getOps<StoreOp>())
      limitBy(store.getValue().getType());
    if (!each.getOps<ForLanesOp>().empty()) {
      limitBy(IntegerType::get(kernel.getContext(), 32));
      for (LoadOp load : each.getOps<LoadOp>())
        if (load.getBase().getDefiningOp<ParamOp>())
          limitBy(load.getType());
    }
  });
  return std::min(byChains.value_or(byAccesses),
                  plan::mostScatteredLanes(scattered));
}

} // namespace reduc::ir
