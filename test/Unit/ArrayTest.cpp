// Views, ownership and byte order.

#include "TestSupport.h"

namespace reduc::test {
namespace {

using enum DType;

TEST(Array, ViewBorrowsAndIsRowMajorByDefault) {
  int32_t values[] = {1, 2, 3, 4, 5, 6};
  Array a = view(values, {2, 3});
  EXPECT_EQ(a.dtype(), Int32);
  EXPECT_EQ(a.size(), 6);
  EXPECT_EQ(a.strides(), Strides(12, 4));
  EXPECT_EQ(a.data<int32_t>(), values);
  values[5] = 60;
  EXPECT_EQ(a.at<int32_t>({1, 2}), 60);
  EXPECT_EQ(view(values + 5, {3}, Strides(-8)).at<int32_t>({2}), 2);
}

TEST(Array, ViewOfConstMemoryIsReadOnly) {
  float values[] = {1};
  EXPECT_TRUE(view(values, {1}).isWritable());
  EXPECT_FALSE(view(std::as_const(values), {1}).isWritable());
}

TEST(Array, KeepsItsOwnerAlive) {
  auto owner = std::make_shared<double>(2.5);
  std::weak_ptr<double> watcher = owner;
  std::optional<Array> a = Array(owner.get(), Float64, {}, std::nullopt, owner);
  owner.reset();
  EXPECT_TRUE(holdsScalar(sum(*a), Float64, 2.5));
  // A cached kernel must not hold on to the arrays that it first ran on.
  a.reset();
  EXPECT_TRUE(watcher.expired());
}

TEST(Array, RefusesTheWrongElementType) {
  Array a = iota(Float32, {2});
  EXPECT_TRUE(fails(Error::Kind::Type, {"float32", "float64"},
                    [&] { a.data<double>(); }));
  EXPECT_TRUE(fails(Error::Kind::Type, {"float32", "int32"},
                    [&] { a.at<int32_t>({0}); }));
  EXPECT_THROW(a.byteSwapped().data<float>(), Error);
}

TEST(Array, RefusesABadIndex) {
  Array a = iota(Int8, {2, 3});
  EXPECT_THROW(a.at<int8_t>({2, 0}), Error);
  EXPECT_THROW(a.at<int8_t>({0}), Error);
}

TEST(Array, RefusesABadShape) {
  char byte = 0;
  EXPECT_TRUE(fails(Error::Kind::Shape, {"-3"}, [&] { view(&byte, {2, -3}); }));
  EXPECT_TRUE(
      fails(Error::Kind::Shape, {}, [&] { view(&byte, {1, 1}, Strides(1)); }));
  EXPECT_TRUE(fails(Error::Kind::Shape, {"32"},
                    [&] { view(&byte, std::vector<int>(33, 1)); }));
  EXPECT_THROW(Array::empty(Float64, {INT64_MAX / 2, 5}), Error);
}

TEST(Array, AstypeGivesARowMajorCopy) {
  Array a = iota(Int16, {2, 3});
  Array copy = transposed(a).astype(Float64);
  EXPECT_TRUE(holds(copy, Float64, {3, 2}, {0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(copy.strides(), Strides(16, 8));
  EXPECT_NE(a.astype(Int16).rawData(), a.rawData());
}

TEST(Array, ByteSwappedInputsGiveNativeResults) {
  for (const DTypeInfo &info : kDTypes) {
    Array native = generate(info.dtype, {301}, [&](int64_t i) {
      return info.dtype == Bool ? i % 2 : i % 100;
    });
    Array reversed = make(info.dtype, valuesOf(native));
    forEachAddress(
        reversed, [&](char *bytes) { std::reverse(bytes, bytes + info.size); });
    Array swapped = reversed.byteSwapped();

    // Run second, so that a cache key without the byte order would show.
    Array expected = sum(native), result = sum(swapped);
    EXPECT_FALSE(result.isByteSwapped());
    EXPECT_TRUE(holdsSame(result, expected));
    EXPECT_EQ(bytesOf(swapped.astype(info.dtype)), bytesOf(native));
  }
}

TEST(Array, SwappingTwiceIsNative) {
  EXPECT_EQ(Array::scalar(7).byteSwapped().byteSwapped().at<int>(), 7);
}

TEST(Array, AnyNonzeroByteIsATrueBool) {
  std::vector<uint8_t> bytes(300);
  for (size_t i = 0; i < bytes.size(); ++i)
    bytes[i] = std::array<uint8_t, 3>{0, 2, 255}[i % 3];
  EXPECT_TRUE(holdsScalar(sum(view(bytes.data(), Bool, {300})), Int64, 200));
}

} // namespace
} // namespace reduc::test
