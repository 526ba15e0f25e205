// Unsigned and bool tensors, as inputs and as results.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %gpu %python %S/../Inputs/prefixes.py %s gpu:301x48 \
// RUN:   1x9 5x3 4001x301 like:400001x3

func.func @masked_bytes(%a: tensor<?x?xui8>, %mask: tensor<?x?xi1>)
    -> (tensor<?xui64>, tensor<?xui8>, tensor<?xi1>) {
  %r:3 = reduc.reduce %a, %mask dims [0]
    map(%x: i8, %on: i1) {
      %zero = arith.constant 0 : i8
      %byte = arith.select %on, %x, %zero : i8
      %wide = arith.extui %byte : i8 to i64
      reduc.yield %wide, %byte, %on : i64, i8, i1
    }
    combine(%s: i64, %x: i8, %p: i1, %t: i64, %y: i8, %q: i1) {
      %sum = arith.addi %s, %t : i64
      %max = arith.maxui %x, %y : i8
      %any = arith.ori %p, %q : i1
      reduc.yield %sum, %max, %any : i64, i8, i1
    } : tensor<?x?xui8>, tensor<?x?xi1> -> tensor<?xui64>, tensor<?xui8>, tensor<?xi1>
  return %r#0, %r#1, %r#2 : tensor<?xui64>, tensor<?xui8>, tensor<?xi1>
}
