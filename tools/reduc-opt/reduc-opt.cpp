#include "reduc/Conversion/Passes.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

int main(int argc, char **argv) {
  mlir::registerCanonicalizerPass();
  mlir::registerCSEPass();
  reduc::ir::registerPasses();

  mlir::DialectRegistry registry;
  reduc::ir::registerDialects(registry);
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "The reduc optimiser\n", registry));
}
