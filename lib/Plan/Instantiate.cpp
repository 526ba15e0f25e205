// Shape inference: from a schedule and its arguments to a problem for each
// stage. The launcher and the passes both come through here.

#include "reduc/Plan/Schedule.h"

#include "Support/Arithmetic.h"
#include "Support/Format.h"
#include "reduc/Plan/Bins.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/MathExtras.h"

namespace reduc::plan {
namespace {

bool agree(int64_t a, int64_t b) {
  return a == b || a == kDynamic || b == kDynamic;
}

bool agree(const Ints &a, const Ints &b) {
  return llvm::equal(a, b, [](int64_t x, int64_t y) { return agree(x, y); });
}

class Instantiator {
public:
  Instantiator(const Schedule &schedule, llvm::ArrayRef<Layout> arguments,
               llvm::ArrayRef<std::optional<Layout>> outs)
      : schedule(schedule), outs(outs) {
    for (auto [index, buffer] : llvm::enumerate(schedule.buffers))
      instance.layouts.push_back(
          index < arguments.size()
              ? arguments[index]
              : Layout::rowMajor(buffer.shape, sizeOf(buffer.dtype)));
  }

  std::expected<Instance, Error> run() {
    for (unsigned index = 0; index < schedule.numArguments; ++index)
      if (!agree(shapeOf(index), schedule.buffers[index].shape))
        return std::unexpected(makeError(
            Error::Kind::Shape, "argument {} has shape {}, but @{} takes {}",
            index, formatShape(shapeOf(index)), schedule.name,
            formatShape(schedule.buffers[index].shape)));
    for (const Stage &stage : schedule.stages) {
      layOutViews();
      // These say better than the stage could what is wrong with its operands.
      if (std::optional<Error> error = checkSameSpaces(stage.results))
        return std::unexpected(*error);
      if (std::optional<Error> error = addStage(stage))
        return std::unexpected(*error);
    }
    layOutViews();
    if (std::optional<Error> error = checkSameSpaces({}))
      return std::unexpected(*error);
    return std::move(instance);
  }

private:
  void layOutViews() {
    for (auto [buffer, layout] : llvm::zip(schedule.buffers, instance.layouts))
      if (buffer.viewOf) {
        layout = instance.layouts[*buffer.viewOf];
        layout.shape.resize(buffer.shape.size(), 1);
        layout.strides.resize(buffer.shape.size(), 0);
      }
  }

  /// Those that name only buffers before the `next` ones.
  std::optional<Error> checkSameSpaces(const Ints &next) const {
    auto isKnown = [&](int64_t buffer) {
      return next.empty() || buffer < next.front();
    };
    for (const SameSpace &same : schedule.sameSpaces) {
      if (!llvm::all_of(llvm::concat<const int64_t>(same.first, same.second),
                        isKnown))
        continue;
      std::optional<Ints> first = spaceOf(same.first),
                          second = spaceOf(same.second);
      if (first && (!second || !agree(*first, *second)))
        return makeError(Error::Kind::Shape, "{}: the shapes are {} and {}",
                         same.message, formatShape(*first),
                         second ? formatShape(*second)
                                : formatShape(shapeOf(same.second.back())));
    }
    return std::nullopt;
  }

  std::optional<Ints> spaceOf(const Ints &buffers) const {
    Ints space;
    for (int64_t buffer : buffers)
      if (!broadcastInto(space, shapeOf(buffer)))
        return std::nullopt;
    return space;
  }

  const Ints &shapeOf(int64_t buffer) const {
    return instance.layouts[buffer].shape;
  }

  std::optional<Error> addStage(const Stage &stage) {
    Problem &problem = instance.problems.emplace_back();
    problem.reducedDims = stage.reducedDims;
    problem.traits = stage.traits;
    problem.numInputs = stage.inputs.size();
    if (std::optional<Error> error = findSpace(stage, problem))
      return error;

    Ints allDims = llvm::to_vector<4>(llvm::seq(std::ssize(problem.extents)));
    if (std::optional<Error> error = addBins(stage, problem))
      return error;

    Ints resultDims, resultShape;
    for (int64_t dim : allDims) {
      if (dim == llvm::countr_zero(stage.reducedDims))
        llvm::append_range(resultDims, llvm::seq(std::ssize(allDims),
                                                 std::ssize(problem.extents)));
      if (!problem.isReduced(dim) || stage.keepdims)
        resultDims.push_back(dim);
    }
    for (int64_t dim : resultDims)
      resultShape.push_back(problem.isReduced(dim) ? 1 : problem.extents[dim]);
    for (int64_t init : stage.inits) {
      Ints widened = resultShape;
      if (!broadcastInto(widened, shapeOf(init)) ||
          !agree(widened, resultShape))
        return makeError(
            Error::Kind::Shape,
            "init has shape {}, which does not broadcast to the result's {}",
            formatShape(shapeOf(init)), formatShape(resultShape));
    }
    if (stage.traits.best != 0)
      resultShape.push_back(stage.traits.best);
    for (int64_t result : stage.results)
      if (std::optional<Error> error = layOutResult(result, resultShape))
        return error;

    for (auto [index, buffer] : llvm::enumerate(stage.operands())) {
      Layout layout = instance.layouts[buffer];
      // No loop runs over the last dim of the best n, which is contiguous.
      if (stage.traits.best != 0 && llvm::is_contained(stage.results, buffer)) {
        layout.shape.pop_back();
        layout.strides.pop_back();
      }
      problem.operands.push_back(
          operandOver(problem, layout, schedule.buffers[buffer].dtype,
                      index < problem.numInputs ? allDims : resultDims));
    }

    Ints rows, columns, slice;
    for (int64_t dim : resultDims) {
      bool isColumn = dim >= llvm::countr_zero(stage.reducedDims) &&
                      dim < std::ssize(allDims);
      if (!problem.isReduced(dim))
        (isColumn ? columns : rows).push_back(dim);
    }
    llvm::copy_if(allDims, std::back_inserter(slice), [&](int64_t dim) {
      return problem.isReduced(dim) && stage.traits.usesPosition;
    });
    problem.operands.push_back(counting(problem, slice));
    if (stage.traits.binned)
      problem.operands.append(
          {counting(problem, rows), counting(problem, columns)});
    return std::nullopt;
  }

  std::optional<Error> addBins(const Stage &stage, Problem &problem) const {
    const int64_t *argument = stage.sizeArguments.begin();
    int64_t count = 1;
    for (int64_t size : stage.sizes) {
      size = size == kDynamic ? instance.layouts[*argument++].value : size;
      if (size < 0 && size != kDynamic)
        return makeError(Error::Kind::Value,
                         "the number of bins is {}, which is negative", size);
      problem.extents.push_back(size);
      count = saturatingMultiply(count, std::max<int64_t>(size, 1));
    }
    problem.numSizes = stage.sizes.size();
    if (count > kMaxBins)
      return makeError(Error::Kind::Memory,
                       "bins of shape {} are too many; the limit is {} in all",
                       formatShape(problem.sizes()), kMaxBins);
    return std::nullopt;
  }

  std::optional<Error> findSpace(const Stage &stage, Problem &problem) const {
    if (std::optional<Ints> space = spaceOf(stage.inputs))
      problem.extents = *space;
    else
      return makeError(
          Error::Kind::Shape, "the shapes {} do not broadcast together",
          fmt::join(llvm::map_to_vector(stage.inputs,
                                        [&](int64_t buffer) {
                                          return formatShape(shapeOf(buffer));
                                        }),
                    ", "));
    int64_t count = 1;
    for (int64_t extent : problem.extents)
      if (extent > 0 && llvm::MulOverflow(count, extent, count))
        return makeError(Error::Kind::Shape,
                         "the shape {} has more than 2^63 elements",
                         formatShape(problem.extents));
    if (stage.needsElements && problem.hasNoElements())
      return noElements(problem.extents);
    return std::nullopt;
  }

  std::optional<Error> layOutResult(int64_t result, const Ints &shape) {
    const Buffer &buffer = schedule.buffers[result];
    if (!agree(shape, buffer.shape))
      return makeError(Error::Kind::Shape,
                       "a result has shape {}, but is declared as {}",
                       formatShape(shape), formatShape(buffer.shape));
    Layout &layout = instance.layouts[result];
    layout = Layout::rowMajor(shape, sizeOf(buffer.dtype));
    for (auto [returned, out] : llvm::zip(schedule.results, outs)) {
      if (returned != result || !out)
        continue;
      if (!agree(out->shape, shape))
        return wrongOutShape(out->shape, shape);
      layout = *out;
    }
    return std::nullopt;
  }

  /// Aligns the last dims of `layout` with the last of `dims`.
  static Operand operandOver(const Problem &problem, const Layout &layout,
                             DType dtype, const Ints &dims) {
    Operand operand{sizeOf(dtype), Ints(problem.extents.size()),
                    layout.encoding, layout.alignment};
    for (auto [dim, extent, stride] :
         llvm::zip(llvm::reverse(dims), llvm::reverse(layout.shape),
                   llvm::reverse(layout.strides))) {
      // One bin is no special case, since their number is a run-time value.
      bool isOneBin = dim >= std::ssize(problem.extents) - problem.numSizes &&
                      problem.extents[dim] == 1;
      operand.strides[dim] = extent == 1 && !isOneBin ? 0 : stride;
    }
    return operand;
  }

  /// A virtual operand that counts through `dims` in row-major order.
  static Operand counting(const Problem &problem, const Ints &dims) {
    Ints shape = llvm::map_to_vector<4>(
        dims, [&](int64_t dim) { return problem.extents[dim]; });
    return operandOver(problem, Layout::rowMajor(shape, 1), DType::UInt8, dims);
  }

  const Schedule &schedule;
  llvm::ArrayRef<std::optional<Layout>> outs;
  Instance instance;
};

} // namespace

bool broadcastInto(Ints &space, const Ints &shape) {
  if (shape.size() > space.size())
    space.insert(space.begin(), shape.size() - space.size(), 1);
  for (auto [whole, extent] :
       llvm::zip(llvm::reverse(space), llvm::reverse(shape))) {
    if (extent == 1)
      continue;
    if (whole == 1 || whole == kDynamic)
      whole = extent;
    else if (!agree(whole, extent))
      return false;
  }
  return true;
}

std::optional<Layout> layoutLikeInput(const Schedule &schedule,
                                      const Instance &instance, size_t index) {
  int64_t result = schedule.results[index];
  for (auto [stage, problem] : llvm::zip(schedule.stages, instance.problems)) {
    if (!llvm::is_contained(stage.results, result) || stage.traits.best != 0 ||
        stage.traits.binned || problem.hasNoOutputs())
      continue;
    Layout layout = instance.layouts[result];
    uint64_t stride = sizeOf(schedule.buffers[result].dtype);
    Ints dims = problem.dimsInMemoryOrder();
    for (int64_t dim : llvm::reverse(dims)) {
      if (problem.isReduced(dim))
        continue;
      if (problem.operands[problem.dominantInput()].strides[dim] == 0)
        return std::nullopt;
      uint32_t dropped = stage.keepdims ? 0 : stage.reducedDims;
      layout.strides[dim - llvm::popcount(dropped & ((1U << dim) - 1))] =
          static_cast<int64_t>(stride);
      stride *= problem.extents[dim];
    }
    return layout;
  }
  return std::nullopt;
}

Error noElements(std::span<const int64_t> space) {
  return makeError(Error::Kind::Empty,
                   "the reduced dims of shape {} hold no elements, and this "
                   "reduction has no init and no value for that case",
                   formatShape(space));
}

Error wrongOutShape(std::span<const int64_t> out,
                    std::span<const int64_t> result) {
  return makeError(Error::Kind::Shape,
                   "out has shape {}, but the result has shape {}",
                   formatShape(out), formatShape(result));
}

bool Schedule::isSize(int64_t argument) const {
  return llvm::any_of(stages, [&](const Stage &stage) {
    return llvm::is_contained(stage.sizeArguments, argument);
  });
}

Ints Stage::operands() const {
  return llvm::to_vector<4>(
      llvm::concat<const int64_t>(inputs, inits, scalars, results));
}

std::expected<Instance, Error>
instantiate(const Schedule &schedule, llvm::ArrayRef<Layout> arguments,
            llvm::ArrayRef<std::optional<Layout>> outs) {
  return Instantiator(schedule, arguments, outs).run();
}

} // namespace reduc::plan
