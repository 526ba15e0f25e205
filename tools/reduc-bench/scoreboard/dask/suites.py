"""The fixed cases."""

# Its rows are made on the fly, and it has no peer.
STREAM = "stream"

_ENDS = ("first", "last", "first_n(3)", "last_n(3)")

SUITES = {
    "frames": [
        f"points {form.format(reducer)} clustered"
        for form in ("{}", "where({})", "where({},other)")
        for reducer in _ENDS
    ],
    "arrays": [
        f"{operation} f64 8192x8192 {dims}"
        for operation in ("nanmean", "nanstd", "argmax")
        for dims in ("all", "dim 0", "dim 1")
    ],
    STREAM: [
        f"points count,mean,where(last) f32 {rows} rows clustered"
        for rows in (10**8, 10**9)
    ],
}
