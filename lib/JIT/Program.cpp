#include "JIT/Executable.h"

#include "Dialect/Transforms/Kernel.h"
#include "Support/Format.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;

namespace reduc {

using namespace engine;

static Arguments flatten(std::span<const Array> arrays) {
  Arguments arguments;
  for (const Array &array : arrays)
    appendArgument(arguments, array);
  return arguments;
}

/// MLIR's lexer needs a terminator, and editors may add a byte-order mark.
static std::string sourceText(StringRef text) {
  text.consume_front("\xef\xbb\xbf");
  return text.str();
}

static Operation *chooseEntry(ModuleOp module, const std::string &file,
                              StringRef wanted) {
  SmallVector<Operation *> entries = entriesOf(module);
  wanted.consume_front("@");
  SmallVector<std::string> names;
  for (Operation *entry : entries) {
    StringRef name = SymbolTable::getSymbolName(entry);
    if (name == wanted || (wanted.empty() && entries.size() == 1))
      return entry;
    names.push_back("@" + name.str());
  }
  if (entries.empty())
    throw makeError(Error::Kind::Parse, "{} has no function with a reduction",
                    file);
  if (wanted.empty())
    throw makeError(
        Error::Kind::Value,
        "{} has several functions with reductions; name the entry: {}", file,
        fmt::join(names, ", "));
  throw makeError(Error::Kind::Value,
                  "{} has no function @{} with a reduction; it has {}", file,
                  wanted.str(), fmt::join(names, ", "));
}

Program Program::parse(std::string_view text, const ParseOptions &options) {
  std::string file = options.fileName.empty() ? "<input>" : options.fileName;
  Compiler compiler;
  OwningOpRef<ModuleOp> module =
      parseSourceString<ModuleOp>(sourceText(text), compiler.context(), file);
  compiler.check(success(bool(module)), Error::Kind::Parse);

  Operation *entry = chooseEntry(*module, file, options.entry);
  for (Operation &op : llvm::make_early_inc_range(module->getOps()))
    if (&op != entry && !op.hasAttr(ir::kKernelAttrName))
      op.erase();
  return Program(std::make_shared<Executable>(compiler, std::move(module)));
}

std::vector<Array> Program::run(std::span<const Array> arguments,
                                const Context &context) const {
  Arguments flat = flatten(arguments);
  std::vector<Array> results;
  executable->prepare(flat, {}, context)
      ->run(flat, {}, context,
            [&](const Array &result) { results.push_back(result); });
  return results;
}

void Program::runInto(std::span<const Array> arguments,
                      std::span<const Array> outs,
                      const Context &context) const {
  engine::runInto(*executable, flatten(arguments), flatten(outs), context);
}

void Program::compile(std::span<const Array> arguments,
                      const Context &context) const {
  executable->prepare(flatten(arguments), {}, context);
}

std::string Program::emit(Text text, std::span<const Array> arguments,
                          const Context &context) const {
  Arguments flat = flatten(arguments);
  if (text == Text::Plan)
    return explain(*executable->prepare(flat, {}, context), context);

  std::optional<int> device = deviceOf(flat, {});
  bool forGpu = device || text == Text::Ptx;
  const Form &form = executable->formFor(flat, context.passes, forGpu);
  Compiler compiler;
  OwningOpRef<ModuleOp> module = form.specialize(compiler, flat, {}, forGpu);
  if (text == Text::Mlir)
    return printModule(*module);

  auto emitFor = [&](target::Machine &machine) {
    entriesOf(*module).front()->erase();
    return text == Text::Llvm ? machine.emitLlvm(*module)
                              : machine.emitAssembly(*module);
  };
  if (!forGpu) {
    compiler.lower(*module, context.passes);
    return emitFor(compiler.cpu());
  }
  target::Nvptx &nvptx =
      compiler.nvptx(device ? &runtime::Gpu::get(*device) : nullptr);
  compiler.lower(*module, nvptx);
  return emitFor(nvptx);
}

size_t Program::numResults() const {
  return executable->getSchedule().results.size();
}

Array parseLiteral(std::string_view text) {
  Compiler compiler;
  Attribute attribute = parseAttribute(sourceText(text), compiler.context());
  if (!attribute)
    throw makeError(Error::Kind::Parse,
                    "'{}' is not a literal such as 0.5 : f32 or dense<[1, 2]> "
                    ": tensor<2xi32>: {}",
                    text, compiler.firstMessage());
  if (isa<IntegerAttr, FloatAttr>(attribute)) {
    Type type = mlir::cast<TypedAttr>(attribute).getType();
    attribute =
        DenseElementsAttr::get(RankedTensorType::get({}, type), attribute);
  }
  auto elements = dyn_cast<DenseElementsAttr>(attribute);
  std::optional<DType> dtype =
      elements ? ir::toDType(elements.getElementType()) : std::nullopt;
  if (!dtype)
    throw makeError(Error::Kind::Type,
                    "'{}' is not a number or dense<...> of a supported type",
                    text);
  Array array = Array::empty(*dtype, elements.getType().getShape());
  ir::copyElements(elements, static_cast<uint8_t *>(array.rawData()));
  return array;
}

} // namespace reduc
