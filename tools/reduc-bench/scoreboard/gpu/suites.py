"""The fixed cases. Inputs of about 1 GiB are many times the size of any GPU's cache."""

from ..dims.cases import IFELSE

# Its times are those of each case's first call, which compiles the kernels.
NEW_KERNELS = "compile"
WARM_CALLS = "call"

_BINNED = ("count", "mean", "max", "first", "where(max)", "first_n(3)")

SUITES = {
    NEW_KERNELS: [
        "sum f32 4194304 all",
        "sum f32 2048x2048 dim 0",
        "max f32 2048x2048 dim 1",
        "argmax f32 400000x10 dim 1",
        "var f32 2048x2048 dim 0",
        "nanmean f64 2048x2048 dim 1",
        "sum(ifelse(y>0,x*w,0)) dim 0 f32 2048x2048",
        "logsumexp dim 1 f32 2048x2048",
        "max_n(3) dim 1 f32 2048x2048",
        "ifelse column condition f64 2048x2048",
        *(
            f"points {reducer} f32 1000000 rows uniform 1024x1024"
            for reducer in ("count", "mean", "where(max)")
        ),
    ],
    WARM_CALLS: ["sum f32 100 all"],
    "dims": [
        "sum f32 268435456 all",
        "sum f32 16384x16384 dim 0",
        "sum f32 16384x16384 dim 1",
        "sum f64 33554432x4 dim 0",
        "sum f32 90000000x3 dim 0",
        "sum f32 90000000x3 dim 1",
        "sum f32 128x128x128x128 dim (0, 2, 3)",
        "sum f32 1024x512x512 dim 1",
        "sum f32 16384x16384.T dim 0",
        "sum i32 16384x16384 dim 0",
        "sum f16 16384x32768 dim 1",
        "max f32 16384x16384 dim 0",
        "max f32 16384x16384 dim 1",
        "argmax f32 268435456 all",
        "argmax f32 16384x16384 dim 0",
        "argmax f32 27000000x10 dim 1",
        "var f32 16384x16384 dim 0",
        "var f64 8192x16384 dim 1",
        "nanmean f32 4096x256x256 dim 0",
        "nanmean f64 8192x16384 dim 1",
    ],
    "fused": [
        "sum(x*x) dim 1 f32 16384x16384",
        "max(abs(x-y)) dim 0 f32 8192x16384",
        "sum(ifelse(y>0,x*w,0)) dim 0 f32 8192x12288",
        "min,max,mean,var dim 0 f32 16384x16384",
        "logsumexp dim 1 f32 16384x16384",
        "max_n(3) dim 1 f32 16384x16384",
    ],
    "ifelse": [f"{operation} f64 8192x8192" for operation in IFELSE],
    "bins": [
        f"points {reducer} f32 100000000 rows {spread} 1024x1024"
        for spread in ("uniform", "tight")
        for reducer in _BINNED
    ],
}
