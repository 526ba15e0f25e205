#include "NpyHeader.h"

#include "Fail.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/UniqueVector.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Regex.h"

#include <fmt/ranges.h>

#include <utility>

using namespace reduc;
using namespace reduc::tool;
using llvm::StringRef;
namespace endian = llvm::support::endian;

namespace {

constexpr bool kLittleEndian = std::endian::native == std::endian::little;
constexpr char kHostOrder = kLittleEndian ? '<' : '>';
constexpr char kSwappedOrder = kLittleEndian ? '>' : '<';

/// NumPy's name for a type, less the byte order: "f4" for float32.
std::string typeCode(DType dtype) {
  auto letter = [&] {
    switch (kindOf(dtype)) {
    case DTypeKind::Bool:
      return 'b';
    case DTypeKind::Signed:
      return 'i';
    case DTypeKind::Unsigned:
      return 'u';
    case DTypeKind::Float:
      return 'f';
    }
    llvm_unreachable("unknown kind of type");
  };
  return fmt::format("{}{}", letter(), sizeOf(dtype));
}

/// The codes of the time types seen so far, such as "M8[s]". The library takes
/// any number as a unit, so each has its place in here.
llvm::UniqueVector<std::string> &timeCodes() {
  static llvm::UniqueVector<std::string> codes;
  return codes;
}

/// What a user would call the elements of a type that reduc lacks.
std::string_view describeUnsupported(StringRef code) {
  if (code == "f12" || code == "f16")
    return "long doubles";
  switch (code.empty() ? '\0' : code.front()) {
  case 'c':
    return "complex numbers";
  case 'O':
    return "pickled Python objects";
  case 'S':
  case 'U':
    return "strings";
  case 'V':
    return "raw bytes";
  default:
    return "elements of an unknown type";
  }
}

/// Names the formats that `numpy.load` also takes, and so pass for .npy.
std::string_view describeNonNpy(StringRef contents) {
  if (contents.empty())
    return "it is empty";
  if (contents.starts_with("PK\3\4") || contents.starts_with("PK\5\6"))
    return "it is a .npz or other zip archive; unzip it first";
  // From protocol 2 a pickle opens with PROTO; before, with the array's class.
  if (contents.starts_with("\x80") || contents.starts_with("cnumpy"))
    return "it is a Python pickle; write the array with numpy.save";
  return "it does not start with NumPy's magic string";
}

class HeaderParser {
public:
  HeaderParser(StringRef contents, std::string_view fileName)
      : contents(contents), fileName(fileName), rest(contents) {}

  NpyLayout parse() {
    rest = takeBytes(parsePreamble());
    layout.offset = rest.end() - contents.begin();
    parseDict();

    uint64_t needed = computeStrides();
    uint64_t present = contents.size() - layout.offset;
    // More is no error: `numpy.save` can append arrays to an open file.
    if (present < needed)
      fail("{}: truncated: {} {} needs {} bytes of data, but there are {}",
           fileName, nameOf(layout.dtype), layout.shape.str(), needed, present);
    return layout;
  }

private:
  /// Returns the length of the dict.
  uint32_t parsePreamble() {
    // A part of the magic string alone is a truncated file.
    if (rest.empty() ||
        !kNpyMagic.starts_with(rest.take_front(kNpyMagic.size())))
      fail("{}: not a .npy file: {}", fileName, describeNonNpy(contents));
    takeBytes(kNpyMagic.size());

    const unsigned char *version = takeBytes(2).bytes_begin();
    unsigned major = version[0], minor = version[1];
    if (major < 1 || major > 3 || minor != 0)
      fail("{}: .npy version {}.{} is not supported, only 1.0, 2.0 and 3.0",
           fileName, major, minor);
    // Version 3 only adds UTF-8, which no supported type's header needs.
    return major == 1 ? endian::read16le(takeBytes(2).data())
                      : endian::read32le(takeBytes(4).data());
  }

  void parseDict() {
    bool hasDescr = false, hasOrder = false, hasShape = false;
    parseList("{", "}", [&] {
      StringRef key = parseString();
      expect(":");
      if (key == "descr" && !std::exchange(hasDescr, true))
        parseDescr();
      else if (key == "fortran_order" && !std::exchange(hasOrder, true))
        fortranOrder = parseBool();
      else if (key == "shape" && !std::exchange(hasShape, true))
        parseList("(", ")", [&] { parseExtent(); });
      else
        fail("{}: malformed .npy header: unexpected key '{}'", fileName,
             key.str());
    });
    if (!hasDescr || !hasOrder || !hasShape)
      fail("{}: malformed .npy header: it needs the keys 'descr', "
           "'fortran_order' and 'shape'",
           fileName);
    if (rest = rest.ltrim(); !rest.empty())
      failExpecting("the end of the header");
  }

  void parseDescr() {
    if (consume("["))
      fail("{}: structured arrays are not supported; save each field alone",
           fileName);
    StringRef descr = parseString();
    StringRef code = descr.ltrim("<>|=");
    static const llvm::Regex kTimes("^[Mm]8(\\[[0-9]{0,10}[A-Za-z]{1,2}\\])?$");
    if (kTimes.match(code)) {
      layout.timeUnit = timeCodes().insert(code.str());
      code = "i8";
    }
    const auto *info = std::ranges::find_if(kDTypes, [&](const auto &known) {
      return hasNpyType(known.dtype) && typeCode(known.dtype) == code;
    });
    if (info == kDTypes.end())
      fail("{}: {} (dtype '{}') are not supported", fileName,
           describeUnsupported(code), descr.str());
    layout.dtype = info->dtype;
    layout.byteSwapped = info->size > 1 && descr.front() == kSwappedOrder;
  }

  void parseExtent() {
    StringRef digits = rest.ltrim().take_while(llvm::isDigit);
    if (digits.empty())
      failExpecting("an extent of 0 or more");
    int64_t extent;
    if (!llvm::to_integer(digits, extent, 10))
      fail("{}: the extent {} overflows 64 bits", fileName, digits.str());
    if (layout.shape.size() == kMaxRank)
      fail("{}: more than {} dims are not supported", fileName, kMaxRank);
    layout.shape.push_back(extent);
    consume(digits);
    consume("L"); // Python 2 marked its long integers.
  }

  /// Returns the size of the data in bytes.
  int64_t computeStrides() {
    const Shape &shape = layout.shape;
    layout.strides = shape;
    int64_t stride = sizeOf(layout.dtype);
    for (size_t i = 0; i < shape.size(); ++i) {
      size_t dim = fortranOrder ? i : shape.size() - 1 - i;
      layout.strides[dim] = stride;
      // As in NumPy, an empty dim does not excuse the others from fitting.
      if (llvm::MulOverflow(stride, std::max<int64_t>(shape[dim], 1), stride))
        fail("{}: the size of {} {} overflows 64 bits", fileName,
             nameOf(layout.dtype), shape.str());
    }
    return llvm::is_contained(shape, 0) ? 0 : stride;
  }

  /// Items between brackets, with commas between and perhaps after them.
  void parseList(StringRef open, StringRef close, auto parseItem) {
    expect(open);
    while (!consume(close)) {
      parseItem();
      if (!consume(","))
        return expect(close);
    }
  }

  StringRef parseString() {
    for (StringRef quote : {"'", "\""}) {
      if (!consume(quote))
        continue;
      StringRef text = takeBytes(rest.take_front(rest.find(quote)).size());
      expect(quote);
      return text;
    }
    failExpecting("a string");
  }

  bool parseBool() {
    if (consume("True"))
      return true;
    if (consume("False"))
      return false;
    failExpecting("True or False");
  }

  StringRef takeBytes(size_t count) {
    if (rest.size() < count)
      fail("{}: truncated: it ends inside its header, after {} bytes", fileName,
           contents.size());
    StringRef bytes = rest.take_front(count);
    rest = rest.drop_front(count);
    return bytes;
  }

  bool consume(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  void expect(StringRef token) {
    if (!consume(token))
      failExpecting(fmt::format("`{}`", token.str()));
  }

  [[noreturn]] void failExpecting(std::string_view what) const {
    fail("{}: malformed .npy header: expected {} at byte {}", fileName, what,
         rest.begin() - contents.begin());
  }

  StringRef contents;
  std::string_view fileName;
  /// What is still to be parsed: of the file at first, then of the dict.
  StringRef rest;
  NpyLayout layout = {};
  bool fortranOrder = false;
};

} // namespace

NpyLayout tool::parseNpyHeader(StringRef contents, std::string_view fileName) {
  return HeaderParser(contents, fileName).parse();
}

std::string tool::nameOfTimes(uint32_t unit) {
  const std::string &code = timeCodes()[unit];
  return (code.front() == 'M' ? "datetime64" : "timedelta64") + code.substr(2);
}

std::string tool::formatNpyHeader(const Array &array) {
  DType dtype = array.dtype();
  const Shape &shape = array.shape();
  std::optional<uint32_t> unit = array.timeUnit();
  std::string dict = fmt::format(
      "{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
      sizeOf(dtype) == 1 ? '|' : kHostOrder,
      unit ? timeCodes()[*unit] : typeCode(dtype), fmt::join(shape, ", "),
      shape.size() == 1 ? "," : "");

  // Version 1.0, whose 16-bit length is ample for any rank. Spaces and a
  // newline pad the dict so that the elements are aligned when mapped.
  std::string header = kNpyMagic.str() + std::string{1, 0, 0, 0};
  size_t length =
      llvm::alignTo(header.size() + dict.size() + 1, 64) - header.size();
  endian::write16le(&header[header.size() - 2], static_cast<uint16_t>(length));
  dict.resize(length - 1, ' ');
  return header + dict + '\n';
}
