"""Makes each mistake that the simulator is there to catch, and its correction.

Usage: checks.py LIBCUDA
"""

import ctypes
import sys
import unittest
from ctypes import byref, c_char_p, c_int, c_uint32, c_uint64

library = ctypes.CDLL(sys.argv.pop(1))

THREADS = 64
POISON = {0x7B7B7B7B, 0xFBFBFBFB}
BLOCKING, NON_BLOCKING = 0, 1

# %r0 is the thread, %rd0 its word of the argument and %rd1 its word of `tile`.
KERNEL = """
.version 7.8
.target {target}
.address_size 64
.visible .entry check(.param .u64 data) {{
  .reg .pred %p<2>;
  .reg .b32 %r<4>;
  .reg .b64 %rd<4>;
  .shared .align 4 .b8 tile[{tile}];
  mov.u32 %r0, %tid.x;
  ld.param.b64 %rd2, [data];
  mov.b64 %rd3, tile;
  mad.wide.u32 %rd0, %r0, 4, %rd2;
  mad.wide.u32 %rd1, %r0, 4, %rd3;
  {body}
  ret;
}}
"""
NUMBER = "st.global.b32 [%rd0], %r0;"
STORE = "st.global.b32 [%rd0], %r1;"


class DriverError(Exception):
    pass


def call(name, *args):
    wide = [c_uint64(arg) if isinstance(arg, int) else arg for arg in args]
    if status := getattr(library, name)(*wide):
        text = c_char_p()
        library.cuGetErrorString(status, byref(text))
        raise DriverError(text.value.decode())


def make(name, *args):
    result = c_uint64()
    call(name, byref(result), *args)
    return result.value


def use_device(ordinal):
    call("cuCtxSetCurrent", make("cuDevicePrimaryCtxRetain", ordinal))


def load(body, target="sm_70", tile=4 * THREADS):
    ptx = KERNEL.format(body=body, target=target, tile=tile).encode()
    module = make("cuModuleLoadDataEx", ptx, 0, None, None)
    return make("cuModuleGetFunction", module, b"check")


def launch(body, data, stream=0, blocks=1):
    params = ctypes.pointer(ctypes.pointer(c_uint64(data)))
    grid = (blocks, 1, 1, THREADS, 1, 1)
    call("cuLaunchKernel", load(body), *grid, 0, stream, params, None)


def allocate(size=4 * THREADS):
    return make("cuMemAlloc_v2", size)


def read(data, stream=0):
    words = (c_uint32 * THREADS)()
    call("cuMemcpyDtoHAsync_v2", words, data, 4 * THREADS, stream)
    return list(words)


def run(body, blocks=1):
    data = allocate()
    call("cuMemsetD8Async", data, 0, 4 * THREADS, 0)
    launch(body, data, blocks=blocks)
    return read(data)


def order(earlier, later):
    event = make("cuEventCreate", 0)
    call("cuEventRecord", event, earlier)
    call("cuStreamWaitEvent", later, event, 0)


def exchange(barrier, distance):
    """Each thread reads the word of `tile` that another has written."""
    return f"""
      st.shared.b32 [%rd1], %r0;
      {barrier}
      xor.b32 %r2, %r0, {distance};
      mad.wide.u32 %rd1, %r2, 4, %rd3;
      ld.shared.b32 %r1, [%rd1];
      {STORE}"""


def only_first(count, body):
    return f"setp.ge.u32 %p0, %r0, {count}; @%p0 bra END; {body} END:"


class Checks(unittest.TestCase):
    def setUp(self):
        call("cuInit", 0)
        use_device(0)

    def fails(self, pattern):
        return self.assertRaisesRegex(DriverError, pattern)

    def test_loading(self):
        for body in [
            "frob.b32 %r0;",
            "abs.ftz.f32 %r0, %r0;",
            "ld.x.b32 %r0, [%rd0];",
        ]:
            with self.fails(f"line 15 `{body.split()[0]}.*unknown instruction"):
                load(body)
        with self.fails("the device is sm_90"):
            load("", target="sm_100")
        load("", target="sm_90", tile=49152)
        with self.fails("49153 bytes of shared memory"):
            load("", tile=49153)
        with self.fails("cannot have 0 blocks"):
            run("", blocks=0)

    def test_accesses(self):
        self.assertEqual(run(NUMBER), list(range(THREADS)))
        for body, pattern in [
            ("ld.global.b32 %r1, [%rd0+2];", "misaligned"),
            ("ld.global.v2.b32 {%r1, %r2}, [%rd0];", "misaligned"),
            ("ld.global.b8 %r1, [%rd0+4];", "block 0, thread 63: .*out of bounds"),
            ("ld.global.b8 %r1, [%rd0+-1];", "thread 0: .*out of bounds"),
            ("ld.shared.b32 %r1, [%rd1+4];", "thread 63: .*bounds of tile"),
            ("ld.local.b32 %r1, [%rd1];", "wrong space"),
            ("ld.b32 %r1, [%rd1];", "out of bounds"),
            (NUMBER + "ld.global.nc.b32 %r1, [%rd0];", "non-coherent"),
        ]:
            with self.subTest(body), self.fails(f"check, line 15 .*{pattern}"):
                run(body)

    def test_poison(self):
        self.assertLessEqual(set(read(allocate())), POISON)
        self.assertLessEqual(set(run(STORE)), POISON)
        self.assertLessEqual(set(run("ld.shared.b32 %r1, [%rd1];" + STORE)), POISON)

    def test_races(self):
        block, warp = "bar.sync 0;", "bar.warp.sync -1;"
        for barrier, distance in [(block, 32), (warp, 1), ("", 0)]:
            expected = [thread ^ distance for thread in range(THREADS)]
            self.assertEqual(run(exchange(barrier, distance), blocks=5), expected)
        atomic = "atom.shared.add.u32 %r1, [tile], 1;"
        run(atomic + "ld.relaxed.cta.shared.b32 %r1, [tile];")
        for body in [
            exchange("", 1),
            exchange(warp, 32),
            exchange(block, 1) + "st.shared.b8 [%rd1+3], 0; st.shared.b8 [tile], 0;",
            atomic + "ld.shared.b32 %r1, [tile];",
        ]:
            with self.subTest(body), self.fails("races with thread"):
                run(body)

    def test_divergence(self):
        with self.fails("thread 40: the thread never reaches this barrier"):
            run(only_first(40, "bar.sync 0;"))
        shuffle = "shfl.sync.down.b32 %r1, %r0, 1, 3, {};" + STORE
        self.assertEqual(run(only_first(4, shuffle.format(15)))[:5], [1, 2, 3, 3, 0])
        with self.fails("never arrive"):
            run(only_first(4, shuffle.format(31)))
        with self.fails("not in its own mask"):
            run(only_first(4, shuffle.format(7)))

    def test_lanes_cooperate(self):
        odd = "and.b32 %r2, %r0, 1; setp.eq.b32 %p1, %r2, 1;"
        for body, expected in [
            ("shfl.sync.up.b32 %r1, %r0, 3, 0, -1;", lambda t: t - 3 * (t % 32 >= 3)),
            (
                "shfl.sync.down.b32 %r1, %r0, 2, 0x181f, -1;",
                lambda t: t + 2 * (t % 8 < 6),
            ),
            ("shfl.sync.bfly.b32 %r1, %r0, 5, 31, -1;", lambda t: t ^ 5),
            ("shfl.sync.idx.b32 %r1, %r0, 9, 0x181f, -1;", lambda t: t // 8 * 8 + 1),
            ("vote.sync.ballot.b32 %r1, %p1, -1;", lambda t: 0xAAAAAAAA),
            ("match.any.sync.b32 %r1, %r2, -1;", lambda t: 0x55555555 << t % 2),
        ]:
            with self.subTest(body):
                answers = list(map(expected, range(THREADS)))
                self.assertEqual(run(odd + body + STORE), answers)

    def test_schedules_vary(self):
        tickets = "atom.global.add.u32 %r1, [%rd2], 1;"
        tickets += "setp.ne.u32 %p1, %r1, 0; @!%p1 st.global.b32 [%rd2+4], %r0;"
        winners = {run(tickets)[1] for _ in range(32)}
        self.assertEqual({thread // 32 for thread in winners}, {0, 1})
        self.assertGreater(len(winners), 8)

    def test_blocks_interleave(self):
        swap_once = """
          ld.global.b32 %r1, [%rd2];
          add.s32 %r2, %r1, 1;
          atom.global.cas.b32 %r1, [%rd2], %r1, %r2;"""
        self.assertLess(run(only_first(1, swap_once), blocks=100)[0], 100)

    def test_streams_are_lazy(self):
        writer = make("cuStreamCreate", NON_BLOCKING)
        data = allocate()
        launch(NUMBER, data, writer)
        self.assertLessEqual(set(read(data)), POISON)
        order(writer, 0)
        self.assertEqual(read(data), list(range(THREADS)))

    def test_legacy_stream_waits_for_blocking_streams(self):
        blocking, per_thread = make("cuStreamCreate", BLOCKING), 2
        for writer, reader, ordered in [
            (blocking, 0, True),
            (1, blocking, True),
            (per_thread, 1, True),
            (blocking, per_thread, False),
        ]:
            data = allocate()
            launch(NUMBER, data, writer)
            self.assertEqual(read(data, reader) == list(range(THREADS)), ordered)

    def test_allocation_is_ordered_by_streams(self):
        pool = make("cuMemPoolCreate", (c_int * 22)(1, 0, 1, 0))
        owner, user = (make("cuStreamCreate", NON_BLOCKING) for _ in range(2))

        def borrow(waits_before, waits_after):
            data = make("cuMemAllocFromPoolAsync", 4 * THREADS, pool, owner)
            if waits_before:
                order(owner, user)
            launch(NUMBER, data, user)
            if waits_after:
                order(user, owner)
            call("cuMemFreeAsync", data, owner)
            call("cuStreamSynchronize", user)

        borrow(True, True)
        for waits in [(True, False), (False, True)]:
            with self.fails("freed or not yet allocated"):
                borrow(*waits)

    def test_devices_are_apart(self):
        data, stream = allocate(), make("cuStreamCreate", BLOCKING)
        use_device(1)
        with self.fails("a handle of device 0 is used on device 1"):
            launch(NUMBER, data, stream)
        launch(NUMBER, data)
        with self.fails("out of bounds"):
            call("cuCtxSynchronize")
        call("cuCtxSetCurrent", None)
        with self.fails("invalid device context"):
            allocate()

    def test_memory_is_finite(self):
        with self.fails("out of memory"):
            allocate(2**30 + 1)


if __name__ == "__main__":
    unittest.main()
