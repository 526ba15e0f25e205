#pragma once

/// Marks what the library exports. All else, LLVM included, is hidden.
#define REDUC_API __attribute__((visibility("default")))
