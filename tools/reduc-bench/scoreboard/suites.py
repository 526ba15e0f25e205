"""The fixed cases. Each suite gets a table and a geometric mean of its own."""

from .dims.cases import IFELSE, MASKED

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
    "bins": [
        "points count clustered",
        "points mean clustered",
        "points std clustered",
        "points max clustered",
        "points first clustered",
        "points last clustered",
        "points first_n(3) clustered",
        "points last_n(3) clustered",
        "points where(max,other) clustered",
        "points where(first_n(3)) clustered",
        "points where(last_n(3),other) clustered",
        "points count uniform",
        "points mean uniform",
        "points first_n(3) uniform",
        "groupby mean f32 20000000 rows 1000 groups",
        "groupby mean f32 20000000 rows 1000000 groups",
    ],
    "bins-extra": [
        "groupby mean f32 20000000 rows 1000 groups sorted",
        "groupby mean f32 20000000 rows 1000000 groups sorted",
        "groupby mean f32 20000000 rows 1000 groups hot",
        "groupby mean f32 20000000 rows 1000 groups skewed",
        "points count hot",
        "points max hot",
        "points mean uniform zoom 10",
        "points count clustered log",
        "points by(8,count) clustered",
        "points count,mean,max clustered",
        "points min_n(3) clustered",
        "groupby sum f64 20000000 rows 1000 groups",
        "groupby max f64 20000000 rows 1000 groups",
        "groupby var f64 20000000 rows 1000 groups",
        "groupby first f64 20000000 rows 1000 groups",
        "groupby mean f32 480x180x360 rows 12 groups cyclic",
        "groupby mean f32 1000000 rows 10000000 groups",
        "points mean f32 1000000 rows uniform 4096x4096",
        "groupby mean f32 10000 rows 100 groups",
        "points mean f32 10000 rows clustered",
    ],
}

# Large canvases, whose memory must grow with neither the rows nor the threads.
MEMORY_CASES = [
    case.format(rows=rows)
    for case in (
        "points count f32 {rows} rows uniform 4096x4096",
        "points mean f32 {rows} rows uniform 4096x4096",
        "points where(first_n(3),other) f32 {rows} rows uniform 4096x4096",
        "groupby var f64 {rows} rows 16777216 groups",
    )
    for rows in (4_000_000, 40_000_000)
]
