// A schedule as YAML, which is how it travels beside its compiled kernels.

#include "reduc/Plan/Schedule.h"

#include "llvm/Support/YAMLTraits.h"

using namespace reduc;
using namespace reduc::plan;

LLVM_YAML_IS_SEQUENCE_VECTOR(Buffer)
LLVM_YAML_IS_SEQUENCE_VECTOR(Loop)
LLVM_YAML_IS_SEQUENCE_VECTOR(Requirement)
LLVM_YAML_IS_SEQUENCE_VECTOR(SameSpace)
LLVM_YAML_IS_SEQUENCE_VECTOR(Stage)

namespace llvm::yaml {

template <>
struct ScalarEnumerationTraits<DType> {
  static void enumeration(IO &io, DType &dtype) {
    for (const DTypeInfo &info : kDTypes)
      io.enumCase(dtype, info.name, info.dtype);
  }
};

template <>
struct ScalarEnumerationTraits<Order> {
  static void enumeration(IO &io, Order &order) {
    io.enumCase(order, "commutative", Order::Commutative);
    io.enumCase(order, "associative", Order::Associative);
    io.enumCase(order, "fold", Order::Fold);
  }
};

template <>
struct ScalarEnumerationTraits<Emptiness> {
  static void enumeration(IO &io, Emptiness &emptiness) {
    io.enumCase(emptiness, "never", Emptiness::Never);
    io.enumCase(emptiness, "maybe", Emptiness::Maybe);
    io.enumCase(emptiness, "always", Emptiness::Always);
  }
};

template <>
struct ScalarEnumerationTraits<Route> {
  static void enumeration(IO &io, Route &route) {
    for (auto [index, name] : enumerate(kRouteNames))
      io.enumCase(route, name, static_cast<Route>(index));
  }
};

template <>
struct MappingTraits<Grid> {
  static void mapping(IO &io, Grid &grid) {
    io.mapRequired("route", grid.route);
    io.mapRequired("joined", grid.joined);
    io.mapRequired("lanes", grid.lanes);
    io.mapRequired("run", grid.run);
    io.mapRequired("batch", grid.batch);
    io.mapRequired("raggedLanes", grid.raggedLanes);
    io.mapRequired("raggedRun", grid.raggedRun);
    io.mapRequired("wide", grid.wide);
    io.mapRequired("alignments", grid.alignments);
  }

  static std::string validate(IO &, Grid &grid) {
    auto [least, most] = std::minmax({grid.lanes, grid.run, grid.batch});
    return least < 1 || most > kMaxStaticExtent
               ? "a grid's step is out of range"
               : "";
  }
};

template <>
struct MappingTraits<Buffer> {
  static void mapping(IO &io, Buffer &buffer) {
    io.mapRequired("dtype", buffer.dtype);
    io.mapRequired("shape", buffer.shape);
    io.mapOptional("constant", buffer.constant);
    io.mapOptional("viewOf", buffer.viewOf);
  }
};

template <>
struct MappingTraits<Loop> {
  static void mapping(IO &io, Loop &loop) {
    io.mapRequired("dims", loop.dims);
    io.mapRequired("reduced", loop.reduced);
    io.mapRequired("least", loop.least);
    io.mapOptional("most", loop.most, kDynamic);
    io.mapRequired("strides", loop.strides);
  }
};

template <>
struct MappingTraits<Kernels> {
  static void mapping(IO &io, Kernels &kernels) {
    io.mapOptional("main", kernels.main, "");
    io.mapOptional("merge", kernels.merge, "");
    io.mapOptional("empty", kernels.empty, "");
    io.mapOptional("clear", kernels.clear, "");
    io.mapOptional("finish", kernels.finish, "");
    io.mapRequired("split", kernels.split);
    io.mapRequired("loops", kernels.plan.loops);
    io.mapOptional("laneLoop", kernels.plan.laneLoop);
    io.mapRequired("stripRows", kernels.plan.stripRows);
    io.mapRequired("banded", kernels.plan.banded);
    io.mapRequired("prefetchBytes", kernels.plan.prefetchBytes);
    io.mapOptional("lists", kernels.plan.lists, false);
    io.mapOptional("binLoops", kernels.plan.binLoops);
    io.mapOptional("hot", kernels.plan.hot, false);
    io.mapRequired("merged", kernels.plan.merged);
    io.mapRequired("emptiness", kernels.plan.emptiness);
    io.mapOptional("swapped", kernels.plan.swapped);
    io.mapOptional("packed", kernels.plan.packed);
    io.mapOptional("immediate", kernels.plan.immediate);
    io.mapOptional("grid", kernels.plan.grid);
    io.mapOptional("steps", kernels.steps);
    io.mapOptional("stateBytes", kernels.stateBytes, 0);
    io.mapOptional("reports", kernels.reports, false);
  }
};

template <>
struct MappingTraits<Requirement> {
  static void mapping(IO &io, Requirement &requirement) {
    io.mapRequired("buffer", requirement.buffer);
    io.mapRequired("message", requirement.message);
  }
};

template <>
struct MappingTraits<Stage> {
  static void mapping(IO &io, Stage &stage) {
    io.mapRequired("inputs", stage.inputs);
    io.mapOptional("inits", stage.inits);
    io.mapOptional("scalars", stage.scalars);
    io.mapRequired("results", stage.results);
    io.mapOptional("sizes", stage.sizes);
    io.mapOptional("sizeArguments", stage.sizeArguments);
    io.mapRequired("reducedDims", stage.reducedDims);
    io.mapRequired("keepdims", stage.keepdims);
    io.mapRequired("needsElements", stage.needsElements);
    io.mapRequired("order", stage.traits.order);
    io.mapRequired("usesPosition", stage.traits.usesPosition);
    io.mapRequired("stateBytes", stage.traits.stateBytes);
    io.mapOptional("best", stage.traits.best, 0);
    io.mapOptional("binned", stage.traits.binned, false);
    io.mapOptional("kernels", stage.kernels);
    io.mapOptional("requirements", stage.requirements);
  }
};

template <>
struct MappingTraits<SameSpace> {
  static void mapping(IO &io, SameSpace &same) {
    io.mapRequired("first", same.first);
    io.mapRequired("second", same.second);
    io.mapRequired("message", same.message);
  }
};

template <>
struct MappingTraits<Schedule> {
  static void mapping(IO &io, Schedule &schedule) {
    io.mapRequired("name", schedule.name);
    io.mapRequired("numArguments", schedule.numArguments);
    io.mapRequired("buffers", schedule.buffers);
    io.mapRequired("stages", schedule.stages);
    io.mapRequired("results", schedule.results);
    io.mapOptional("sameSpaces", schedule.sameSpaces);
  }

  static std::string validate(IO &, Schedule &schedule) {
    auto exists = [&](int64_t buffer) {
      return buffer >= 0 && buffer < std::ssize(schedule.buffers);
    };
    bool valid = schedule.numArguments <= schedule.buffers.size() &&
                 all_of(schedule.results, exists) &&
                 all_of(schedule.buffers,
                        [&](const Buffer &buffer) {
                          return exists(buffer.viewOf.value_or(0));
                        }) &&
                 all_of(schedule.sameSpaces,
                        [&](const SameSpace &same) {
                          return all_of(same.first, exists) &&
                                 all_of(same.second, exists);
                        }) &&
                 all_of(schedule.stages, [&](const Stage &stage) {
                   return all_of(stage.operands(), exists) &&
                          all_of(stage.sizeArguments, exists) &&
                          all_of(stage.requirements,
                                 [&](const Requirement &required) {
                                   return exists(required.buffer);
                                 }) &&
                          count(stage.sizes, kDynamic) ==
                              std::ssize(stage.sizeArguments);
                 });
    return valid ? "" : "it names a buffer that does not exist";
  }
};

} // namespace llvm::yaml

std::string Schedule::serialize() const {
  std::string text;
  llvm::raw_string_ostream stream(text);
  Schedule copy = *this;
  llvm::yaml::Output output(stream);
  output << copy;
  return text;
}

llvm::Expected<Schedule> Schedule::deserialize(llvm::StringRef text) {
  std::string message;
  llvm::yaml::Input input(
      text, nullptr,
      [](const llvm::SMDiagnostic &diagnostic, void *message) {
        *static_cast<std::string *>(message) = diagnostic.getMessage();
      },
      &message);
  Schedule schedule;
  input >> schedule;
  if (input.error())
    return llvm::createStringError(message);
  return schedule;
}
