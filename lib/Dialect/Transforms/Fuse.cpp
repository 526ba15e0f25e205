#include "Dialect/Transforms/Fuse.h"

#include "Dialect/IR/Tensors.h"
#include "Dialect/Transforms/Host.h"
#include "Dialect/Transforms/Kernel.h"
#include "Dialect/Transforms/Maps.h"
#include "Dialect/Transforms/Reducer.h"
#include "reduc/Dialect/Passes.h"
#include "reduc/Plan/Fusion.h"

#include "mlir/Analysis/TopologicalSortUtils.h"

using namespace mlir;

namespace reduc::ir {

#define GEN_PASS_DEF_FUSE
#include "reduc/Dialect/Passes.h.inc"

namespace {

SmallVector<ReducerOp> reductionsOf(func::FuncOp function) {
  return llvm::to_vector(function.getOps<ReducerOp>());
}

ReducerOp mapBehind(Value tensor) {
  auto source = tensor.getDefiningOp<ReducerOp>();
  return source && isMap(source) ? source : nullptr;
}

/// Makes `op` read the inputs of the maps that it read, and each input once.
void inlineProducers(ReducerOp op) {
  SetVector<Value> inputs;
  for (Value input : op.getInputs()) {
    if (ReducerOp producer = mapBehind(input))
      inputs.insert_range(producer.getInputs());
    else
      inputs.insert(input);
  }
  if (llvm::equal(inputs, op.getInputs()))
    return;

  Emitter b(op);
  Region fused;
  b.fill(fused, scalarTypes(ValueRange(inputs.getArrayRef()).getTypes()),
         [&](ValueRange elements) {
           b.mapping.map(inputs, elements);
           for (Value input : op.getInputs())
             if (ReducerOp producer = mapBehind(input);
                 producer && !b.mapping.contains(input))
               b.mapping.map(
                   producer.getResults(),
                   b.apply(producer.getMap(), b.mapped(producer.getInputs())));
           Values given = b.mapped(op.getInputs());
           return op.getMap().empty() ? given : b.apply(op.getMap(), given);
         });
  if (Value keep = op.getKeep())
    endOf(fused).getKeepMutable().assign(b.mapped(keep));
  endOf(fused).getKeysMutable().assign(b.mapped(op.getKeys()));
  op.getMap().takeBody(fused);
  op.getInputsMutable().assign(inputs.getArrayRef());
}

using Problems = DenseMap<Operation *, plan::Problem>;

bool readSameInputs(ReducerOp a, ReducerOp b) {
  return std::ranges::is_permutation(Values(a.getInputs()),
                                     Values(b.getInputs()));
}

void joinEqualSelections(ArrayRef<ReducerOp> group) {
  SmallVector<ReducerOp> distinct;
  for (ReducerOp op : group) {
    auto absorbs = [&](ReducerOp &earlier) {
      ReducerOp joined = joinBest(earlier, op);
      earlier = joined ? joined : earlier;
      return bool(joined);
    };
    if (llvm::none_of(distinct, absorbs))
      distinct.push_back(op);
  }
}

bool shareAnInput(ArrayRef<ReducerOp> members, ReducerOp op) {
  return llvm::any_of(members, [&](ReducerOp member) {
    return llvm::any_of(op.getInputs(), [&](Value input) {
      return llvm::is_contained(member.getInputs(), input);
    });
  });
}

using Groups = SmallVector<SmallVector<ReducerOp>>;

/// Ops at one depth in the graph of stages cannot feed one another.
Groups groupSiblings(func::FuncOp function, const Problems &problems,
                     bool joinBins) {
  DenseMap<Operation *, int> depths;
  Groups groups;
  for (ReducerOp op : function.getOps<ReducerOp>()) {
    int depth = 0;
    for (Value operand : op->getOperands()) {
      while (auto view = operand.getDefiningOp<ExpandOp>())
        operand = view.getSource();
      depth = std::max(depth, depths.lookup(operand.getDefiningOp()));
    }
    depths[op] = ++depth;
    // It may yet become a finish, which it could not once joined to another.
    if (isMap(op) && llvm::all_of(op.getInputs(), [](Value input) {
          return input.getDefiningOp<ReducerOp>();
        }))
      continue;

    auto findGroup = [&](bool sharing) {
      return llvm::find_if(groups, [&](ArrayRef<ReducerOp> members) {
        ReducerOp leader = members.front();
        int64_t bytes = problems.at(op).traits.stateBytes;
        for (ReducerOp member : members)
          bytes += problems.at(member).traits.stateBytes;
        return depths[leader] == depth && (joinBins || !op.isBinned()) &&
               shareAnInput(members, op) == sharing &&
               (op.getBest() || plan::isWorthJoining(bytes, sharing)) &&
               canJoin(leader, op) &&
               (readSameInputs(leader, op) ||
                plan::canSharePass(problems.at(leader), problems.at(op)));
      });
    };
    auto *group = findGroup(/*sharing=*/true);
    group = group == groups.end() ? findGroup(/*sharing=*/false) : group;
    (group == groups.end() ? groups.emplace_back() : *group).push_back(op);
  }
  return groups;
}

void joinSiblings(func::FuncOp function, const Groups &groups) {
  for (ArrayRef<ReducerOp> group : groups) {
    ReducerOp leader = group.front();
    for (ReducerOp op : group)
      if (!readSameInputs(leader, op))
        Emitter(op).make<SameSpaceOp>(leader.getInputs(), op.getInputs(),
                                      nullptr);
    if (leader.getBest())
      joinEqualSelections(group);
    else if (group.size() > 1)
      join(group);
  }
  sortTopologically(&function.front());
}

/// The reduction whose results are all that `map` reads, if there is one.
ReducerOp soleSource(ReducerOp map) {
  auto source = map.getInputs().front().getDefiningOp<ReducerOp>();
  return llvm::all_of(
             map.getInputs(),
             [&](Value input) { return input.getDefiningOp() == source; })
             ? source
             : nullptr;
}

/// Appends `map` to each region of `source` that yields results.
void finishWith(ReducerOp source, ReducerOp map) {
  // An output with all its elements skipped must come from a region too.
  Emitter b(map);
  if (source.getInits().empty() && source.getEmpty().empty() &&
      source.getVacant().empty()) {
    if (source.isBinned()) {
      Region vacant;
      b.fill(vacant, {}, [&](ValueRange) { return emitVacant(b, source); });
      source.getVacant().takeBody(vacant);
    } else if (source.getKeep()) {
      source = join(source);
    }
  }
  if (source.getFinish().empty())
    b.fill(source.getFinish(), source.getStateTypes(),
           [](ValueRange state) { return Values(state); });

  Values results;
  for (Value result : source.getResults())
    if (llvm::any_of(result.getUsers(),
                     [&](Operation *user) { return user != map; }))
      results.push_back(result);
  llvm::append_range(results, map.getResults());

  for (Region *end :
       {&source.getFinish(), &source.getEmpty(), &source.getVacant()}) {
    if (end->empty())
      continue;
    YieldOp yield = endOf(*end);
    b.setInsertionPoint(yield);
    b.mapping.map(source.getResults(), yield.getValues());
    b.mapping.map(map.getResults(),
                  b.apply(map.getMap(), b.mapped(map.getInputs())));
    yield.getValuesMutable().assign(b.mapped(results));
  }

  // It goes where the map is, after any scalars which that uses.
  b.setInsertionPoint(map);
  Operation *finished = b.insert(Operation::create(
      source.getLoc(), source->getName(), ValueRange(results).getTypes(),
      source->getOperands(), NamedAttrList(), source->getPropertiesStorage(),
      BlockRange(), source->getNumRegions()));
  for (auto [to, from] :
       llvm::zip(finished->getRegions(), source->getRegions()))
    to.takeBody(from);
  for (auto [old, result] : llvm::zip(results, finished->getResults()))
    old.replaceAllUsesWith(result);
  map.erase();
  source.erase();
  sortTopologically(finished->getBlock());
}

void fuseFinishers(func::FuncOp function) {
  for (ReducerOp map : llvm::filter_to_vector(reductionsOf(function), isMap))
    if (ReducerOp source = soleSource(map);
        source && !isMap(source) &&
        !(source.isBinned() && failsIfVacant(source)))
      finishWith(source, map);
}

/// Drops the stages that nothing reads, but for a last one, and simplifies the
/// others. Equal stages stay apart, since each result needs a buffer of its
/// own.
void simplifyStages(func::FuncOp function) {
  SmallVector<ReducerOp> ops = reductionsOf(function);
  for (ReducerOp op : llvm::reverse(ops)) {
    if (op->use_empty() &&
        !llvm::hasSingleElement(function.getOps<ReducerOp>()))
      op.erase();
    else
      simplify(op);
  }
}

LogicalResult fuse(func::FuncOp function, bool joinBins) {
  lowerMaps(function);
  FailureOr<Example> example = readExample(function);
  if (failed(example))
    return failure();
  Problems problems;
  for (auto [op, problem] :
       llvm::zip(stageOps(function), example->instance.problems))
    problems[op] = problem;

  for (ReducerOp op : reductionsOf(function))
    inlineProducers(op);
  simplifyStages(function);
  joinSiblings(function, groupSiblings(function, problems, joinBins));
  simplifyStages(function);

  example = readExample(function);
  if (failed(example))
    return failure();
  for (auto [op, stage, problem] :
       llvm::zip(reductionsOf(function), example->schedule.stages,
                 example->instance.problems))
    prepareRepeated(op, problem.extents,
                    llvm::map_to_vector(stage.inputs, [&](int64_t input) {
                      return example->instance.layouts[input].shape;
                    }));
  fuseFinishers(function);
  simplifyStages(function);
  raiseMaps(function);
  return success();
}

struct FusePass : impl::FuseBase<FusePass> {
  using FuseBase::FuseBase;

  void runOnOperation() override {
    for (func::FuncOp function : hostFunctions(getOperation()))
      if (function.getOps<LaunchOp>().empty() &&
          failed(fuse(function, joinBins)))
        return signalPassFailure();
  }
};

} // namespace
} // namespace reduc::ir
