// What is refused as the layout of an argument or a result.

// RUN: reduc-opt %s --split-input-file --verify-diagnostics

// Another name.
// expected-error @+1 {{expected reduc.layout = #reduc.layout<...>, but found "reduc.strides"}}
func.func private @f(tensor<?xf32> {reduc.strides = [4]})

// -----

// Another kind of value.
// expected-error @+1 {{expected reduc.layout = #reduc.layout<...>}}
func.func private @f(tensor<?xf32> {reduc.layout = [4]})

// -----

// An argument of another rank.
// expected-error @+1 {{the layout of 'tensor<?x?xf32>' needs 2 extents and 2 strides}}
func.func private @f(tensor<?x?xf32> {reduc.layout = #reduc.layout<shape [8, 8] strides [4]>})

// -----

// A result of another rank.
// expected-error @+1 {{the layout of 'tensor<f32>' needs 0 extents and 0 strides}}
func.func private @f() -> (tensor<f32> {reduc.layout = #reduc.layout<shape [8] strides [4]>})

// -----

// An unknown stride.
// expected-error @+1 {{a layout is an example, so it has no '?' and no negative extent}}
func.func private @f(tensor<?xf32> {reduc.layout = #reduc.layout<shape [8] strides [?]>})

// -----

// A negative extent.
// expected-error @+1 {{a layout is an example, so it has no '?' and no negative extent}}
func.func private @f(tensor<?xf32> {reduc.layout = #reduc.layout<shape [-8] strides [4]>})

// -----

// Packed bytes.
// expected-error @+1 {{only an argument of i1 may be packed}}
func.func private @f(tensor<?xi8> {reduc.layout = #reduc.layout<shape [8] strides [1] packed>})

// -----

// A packed result.
// expected-error @+1 {{only an argument of i1 may be packed}}
func.func private @f() -> (tensor<?xi1> {reduc.layout = #reduc.layout<shape [8] strides [1] packed>})

// -----

// A result that is passed by value.
// expected-error @+1 {{only an argument may be immediate}}
func.func private @f() -> (tensor<f32> {reduc.layout = #reduc.layout<shape [] strides [] immediate>})

// -----

// An alignment that is no power of two.
// expected-error @+1 {{a layout is aligned to 1, 2, 4, 8 or 16 bytes}}
func.func private @f(tensor<?xf32> {reduc.layout = #reduc.layout<shape [8] strides [4] aligned 12>})

// -----

// One beyond the widest load.
// expected-error @+1 {{a layout is aligned to 1, 2, 4, 8 or 16 bytes}}
func.func private @f(tensor<?xf32> {reduc.layout = #reduc.layout<shape [8] strides [4] aligned 32>})
