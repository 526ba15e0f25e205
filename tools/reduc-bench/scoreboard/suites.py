"""The fixed cases. Each suite gets a table and a geometric mean of its own."""

from .cases import IFELSE, MASKED

SUITES = {
    "dims": [
        "sum f32 67108864 all",
        "sum f32 8192x8192 dim 0",
        "sum f32 8192x8192 dim 1",
        "sum f64 8388608x4 dim 0",
        "sum f32 20000000x3 dim 0",
        "sum f32 20000000x3 dim 1",
        "sum f32 64x64x128x128 dim (0, 2, 3)",
        "sum f32 256x512x512 dim 1",
        "sum f32 8192x8192.T dim 0",
        "sum f32 8192x8192[::2,::2] dim 1",
        "sum i32 8192x8192 dim 0",
        "sum f16 8192x8192 dim 1",
        "mean u8 8192x8192x3 dim (0, 1)",
        "max f32 8192x8192 dim 0",
        "max f32 8192x8192 dim 1",
        "argmax f32 67108864 all",
        "argmax f32 8192x8192 dim 0",
        "argmax f32 6000000x10 dim 1",
        "var f32 8192x8192 dim 0",
        "var f64 4096x8192 dim 1",
        "nanmean f32 2048x128x256 dim 0",
        "nanmean f64 4096x8192 dim 1",
        "nanstd f64 4096x8192 dim 0",
        "nanmax f32 8192x8192 dim 1",
        "sum f32 256x256 dim 0",
        "sum f32 256x256 dim 1",
        "var f64 1000x100 dim 0",
        "argmax f32 1000x100 dim 1",
        "sum f64 100 all",
        "nanmean f64 10x10 dim 0",
    ],
    "fused": [
        "sum(x*x) dim 1 f32 8192x8192",
        "max(abs(x-y)) dim 0 f32 8192x8192",
        "sum(ifelse(y>0,x*w,0)) dim 0 f32 8192x8192",
        "min,max,mean,var dim 0 f32 8192x8192",
        "logsumexp dim 1 f32 8192x8192",
        "max_n(3) dim 1 f32 8192x8192",
    ],
    "ifelse": [
        f"{operation} f64 {shape}"
        for shape in ("2111x300", "4111x3000")
        for operation in IFELSE
    ],
    "masked": [
        f"{operation} f32 4096x8192 dim {dim}" for operation in MASKED for dim in (0, 1)
    ],
}
