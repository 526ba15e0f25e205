// A GPU faults on an access that is not aligned to its whole size. So each lane
// is accessed alone, at a constant distance from an address that neighbours
// share, and states its alignment. LLVM then widens what it safely can, and
// takes apart an element that is not aligned itself.

#include "Conversion/ToNVVM/DeviceMemory.h"

#include "Conversion/ToLLVM/LaneAccess.h"
#include "Conversion/ToLLVM/Memory.h"
#include "Dialect/IR/Vectors.h"
#include "Dialect/Transforms/Kernel.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

#include <numeric>

using namespace mlir;

namespace reduc::ir {
namespace {

Type pointerTo(Emitter &b, NVVM::NVVMMemorySpace space) {
  return b.getType<LLVM::LLVMPointerType>(static_cast<unsigned>(space));
}

bool isShared(Value pointer) {
  return cast<LLVM::LLVMPointerType>(pointer.getType()).getAddressSpace() ==
         static_cast<unsigned>(NVVM::NVVMMemorySpace::Shared);
}

/// Every pointer that a kernel is given is to global memory.
Value inItsSpace(Emitter &b, Value base) {
  return isShared(base)
             ? base
             : b.make<LLVM::AddrSpaceCastOp>(
                   pointerTo(b, NVVM::NVVMMemorySpace::Global), base);
}

/// A sum of products, with its constant part kept apart.
struct Sum {
  void add(Emitter &b, Value index, Value stride) {
    if (std::optional<int64_t> step = constantOf(stride)) {
      auto moved = index.getDefiningOp<arith::AddIOp>();
      if (std::optional<int64_t> whole = constantOf(index)) {
        constant += *whole * *step;
        return;
      }
      if (auto part = moved ? constantOf(moved.getRhs()) : std::nullopt) {
        constant += *part * *step;
        index = moved.getLhs();
      }
    }
    variable = b.add(variable, b.mul(index, stride));
  }

  Value variable;
  int64_t constant = 0;
};

struct Place {
  Value address;
  unsigned alignment;
};

SmallVector<Place> placesOf(Emitter &b, Type type, Value base, Value offsets,
                            std::optional<uint64_t> aligned) {
  base = inItsSpace(b, base);
  SmallVector<Place> places;
  auto place = [&](const Sum &sum, int64_t known) {
    int64_t alignment =
        aligned ? std::gcd(known, sum.constant) : byteSize(type);
    places.push_back(
        {advance(b, advance(b, base, sum.variable), b.index(sum.constant)),
         static_cast<unsigned>(alignment)});
  };

  auto known = static_cast<int64_t>(aligned.value_or(1));
  auto offset = offsets.getDefiningOp<OffsetOp>();
  if (!offset) {
    for (Value lane : scalarsOf(b, offsets))
      place({lane}, known);
    return places;
  }
  Sum first{b.index(0)};
  for (auto [index, stride] :
       llvm::zip(offset.getIndices(), offset.getStrides()))
    first.add(b, index, stride);
  for (int64_t lane : llvm::seq(numLanes(type))) {
    Sum sum = first;
    for (auto [index, stride] :
         llvm::zip(coordinates(offset, lane), offset.getLaneStrides()))
      sum.add(b, b.index(index), stride);
    place(sum, known);
  }
  return places;
}

Value lower(Emitter &b, LoadOp op) {
  // Only operands state an alignment, and no kernel writes what it reads so.
  bool isReadOnly = op.getAligned().has_value();
  Values lanes;
  for (auto [address, alignment] : placesOf(b, op.getType(), op->getOperand(0),
                                            op.getOffset(), op.getAligned())) {
    auto load = b.make<LLVM::LoadOp>(getElementTypeOrSelf(op.getType()),
                                     address, alignment);
    load.setInvariant(isReadOnly);
    lanes.push_back(op.getSwapped() ? swapBytes(b, load) : load);
  }
  return fromScalars(b, op.getType(), lanes);
}

Value lower(Emitter &b, StoreOp op) {
  Values lanes = scalarsOf(b, op.getValue());
  for (auto [lane, place] :
       llvm::zip(lanes, placesOf(b, op.getValue().getType(), op->getOperand(1),
                                 op.getOffset(), op.getAligned())))
    b.make<LLVM::StoreOp>(op.getSwapped() ? swapBytes(b, lane) : lane,
                          place.address, place.alignment);
  return {};
}

Value lower(Emitter &b, LocalOp op) {
  Emitter outside(b.function());
  Type bytes = LLVM::LLVMArrayType::get(b.getI8Type(), op.getBytes());
  Type pointer = pointerTo(b, NVVM::NVVMMemorySpace::Shared);
  auto array = outside.make<LLVM::GlobalOp>(
      bytes, /*isConstant=*/false, LLVM::Linkage::Internal, "shared",
      /*value=*/nullptr, /*alignment=*/alignof(int64_t),
      cast<LLVM::LLVMPointerType>(pointer).getAddressSpace());
  array->setAttr(kKernelAttrName, b.getUnitAttr());
  Operation *module = array->getParentOp();
  array->remove();
  StringAttr name =
      SymbolTable(module).insert(array, b.function()->getIterator());
  return b.make<LLVM::AddressOfOp>(pointer, name);
}

LLVM::AtomicBinOp binaryOp(AtomicOp op) {
  using enum LLVM::AtomicBinOp;
  // In the order of `AtomicKind`, from `Add` on.
  constexpr LLVM::AtomicBinOp kOps[] = {add, _and, _or,  _xor,
                                        min, max,  umin, umax};
  return isa<FloatType>(op.getType()) ? fadd
                                      : kOps[static_cast<int>(op.getKind()) -
                                             static_cast<int>(AtomicKind::Add)];
}

Value lower(Emitter &b, AtomicOp op) {
  constexpr auto kRelaxed = LLVM::AtomicOrdering::monotonic;
  Value base = inItsSpace(b, op->getOperand(0));
  Value address = advance(b, base, op.getOffset());
  ValueRange values = op.getValues();
  if (op.getKind() == AtomicKind::Load) {
    // Within a block's scope, the multiprocessor's own cache may answer.
    auto load =
        b.make<LLVM::LoadOp>(op.getType(), address, byteSize(op.getType()));
    load.setOrdering(kRelaxed);
    load.setSyncscope("block");
    return load;
  }
  StringRef scope = isShared(base) ? "block" : "device";
  if (op.getKind() != AtomicKind::SwapIf)
    return b.make<LLVM::AtomicRMWOp>(binaryOp(op), address, values[0], kRelaxed,
                                     scope);
  return b.make<LLVM::ExtractValueOp>(
      b.make<LLVM::AtomicCmpXchgOp>(address, values[0], values[1], kRelaxed,
                                    kRelaxed, scope),
      0);
}

Value lower(Emitter &b, PeersOp op) {
  return b.make<NVVM::MatchSyncOp>(op.getType(), b.integer(op.getType(), -1),
                                   op.getValue(), NVVM::MatchSyncKind::any);
}

/// The frame is a copy, so its first slot is where the flag is.
Value lower(Emitter &b, VacantIfOp op) {
  b.when(anyLane(b, op.getCondition()), [&] {
    Value frame = b.function().getArgument(Frame);
    Value flag = inItsSpace(
        b, b.make<LLVM::LoadOp>(frame.getType(), frame, alignof(int64_t)));
    b.make<LLVM::StoreOp>(b.index(1), flag, sizeof(int64_t))
        .setOrdering(LLVM::AtomicOrdering::monotonic);
  });
  return {};
}

} // namespace

FailureOr<Value> lowerOnDevice(Emitter &b, Operation *op) {
  if (auto load = dyn_cast<LoadOp>(op); load && load.getPacked())
    return failure();
  return TypeSwitch<Operation *, FailureOr<Value>>(op)
      .Case<AtomicOp, LoadOp, LocalOp, PeersOp, StoreOp, VacantIfOp>(
          [&](auto known) { return lower(b, known); })
      .Default(failure());
}

void confineLoads(Block *block) {
  // A shared address, and a distance from it.
  auto placeOf = [](LLVM::LoadOp load) -> std::pair<Value, int64_t> {
    auto step = load.getAddr().getDefiningOp<LLVM::GEPOp>();
    if (auto distance = step ? constantOf(step->getOperand(1)) : std::nullopt)
      return {step.getBase(), *distance};
    return {load.getAddr(), 0};
  };
  auto loads = llvm::filter_to_vector(block->getOps<LLVM::LoadOp>(),
                                      std::mem_fn(&LLVM::LoadOp::getInvariant));
  DenseSet<std::pair<Value, int64_t>> places(llvm::from_range,
                                             llvm::map_range(loads, placeOf));
  for (LLVM::LoadOp load : loads) {
    auto [address, first] = placeOf(load);
    uint64_t alignment = load.getAlignment().value_or(1), read = 0;
    while (read < alignment && places.contains({address, first + read}))
      read += byteSize(load.getType());
    load.setAlignment(std::min(alignment, llvm::bit_floor(read)));
  }
}

} // namespace reduc::ir
