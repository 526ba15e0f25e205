// Two keys, and a tensor init that counts once however many tables there are.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %gpu %python %S/../Inputs/prefixes.py %s gpu:5003/70 \
// RUN:   0/2 9/1 300001/2000 like:300001/5

func.func @crosstab(%rows: tensor<?xi32>, %columns: tensor<?xi8>, %a: tensor<?xi64>,
                    %start: tensor<?x3xi64>, %n: i64) -> tensor<?x3xi64> {
  %three = arith.constant 3 : i64
  %r = reduc.bin %rows, %columns, %a dims [0] into(%n, %three : i64, i64) init(%start : tensor<?x3xi64>)
    combine { arith.addi } : tensor<?xi32>, tensor<?xi8>, tensor<?xi64> -> tensor<?x3xi64>
  return %r : tensor<?x3xi64>
}
