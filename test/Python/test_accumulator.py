"""`Accumulator`, over dims and into bins: any chunking gives the one-shot answer."""

import copy
import math
import pickle

import numpy as np
import oracle
import pytest
import reduc
from bin_oracle import binned
from numpy import nan
from numpy.testing import assert_array_equal
from oracle import assert_matches
from random_arrays import choose
from random_bins import MANY_BINS, MANY_ROWS, Case, make_reducer, seeds
from reduc import Accumulator, agg
from threads import using_threads


def fed(function, *chunks):
    """An accumulator that has seen those chunks, each one array or a tuple of them."""
    accumulator = Accumulator(function)
    for chunk in chunks:
        accumulator.update(*(chunk if isinstance(chunk, tuple) else [chunk]))
    return accumulator


def merged(function, *chunks):
    """The same, from an accumulator for each chunk."""
    first, *others = (fed(function, chunk) for chunk in chunks)
    for other in others:
        first.merge(other)
    return first


each_way = pytest.mark.parametrize("combined", [fed, merged])


def over_dim(reducers):
    return lambda x: reduc.reduce(reducers(x), axis=0)


def in_one_bin(reducers):
    def function(x):
        keys = reduc.ismissing(x) & False
        return reduc.groupby(keys, reducers(x), 1, axis=0)

    return function


each_traversal = pytest.mark.parametrize("traversal", [over_dim, in_one_bin])


def flat(results):
    return [np.ravel(result).tolist() for result in results]


# Random programs


class Stream:
    """A random case, cut into chunks of which some are empty."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng([seed, 3])
        self.case = Case(rng, ["groupby", "points", "reduce"][seed % 3], streams=True)
        rows = self.case.space[0]
        cuts = rng.integers(rows + 1, size=choose(rng, [0, 1, 2, 4, 7]))
        repeated = [cut for cut in (0, *cuts, rows) if rng.random() < 0.2]
        self.cuts = sorted(map(int, [0, *cuts, *repeated, rows]))
        print(self.case, self.cuts, sep="\n", flush=True)

    def function(self, frame):
        return self.case.run(**{name: frame[name] for name in self.case.chunked})

    def update(self, accumulator, start, stop):
        frame = {k: self.case.columns[k][start:stop] for k in self.case.chunked}
        with using_threads(choose(self.rng, [1, 2, 7])):
            accumulator.update(frame)

    def tree(self, cuts):
        """An accumulator of the rows from the first cut to the last."""
        if len(cuts) == 2:
            accumulator = Accumulator(self.function)
            self.update(accumulator, *cuts)
            return accumulator
        middle = self.rng.integers(1, len(cuts) - 1)
        accumulator = self.tree(cuts[: middle + 1])
        if self.case.can_merge and self.rng.random() < 0.7:
            accumulator.merge(self.tree(cuts[middle:]))
        else:
            for start, stop in zip(cuts[middle:], cuts[middle + 1 :]):
                self.update(accumulator, start, stop)
        if cuts[0] == 0 and self.rng.random() < 0.3:
            self.check(accumulator, cuts[-1])
        return self.reloaded(accumulator) if self.rng.random() < 0.2 else accumulator

    def reloaded(self, accumulator):
        fresh = Accumulator(self.function)
        fresh.load(accumulator.to_bytes())
        return fresh

    def check(self, accumulator, rows):
        try:
            expected = self.case.expect(rows)
        except ValueError:  # Unlike a bin, a dim of no elements may have no result.
            with pytest.raises(ValueError):
                accumulator.result()
            return
        for index, pair in enumerate(zip(accumulator.result(), expected, strict=True)):
            print("checking", index, "after", rows)
            assert_matches(*pair)


@pytest.mark.parametrize("seed", seeds(27))
def test_random_updates_and_merges(seed):
    stream = Stream(seed)
    stream.check(stream.tree(stream.cuts), stream.cuts[-1])


# Faults of other libraries


@each_way
@pytest.mark.parametrize("top, position", [([0, 0, 9, 0], 2), ([0, 0, 0, 0], 4)])
def test_argmax_over_every_dim_counts_the_elements_of_earlier_rows(
    top, position, combined
):
    rows = np.array([top, [9, 0, 0, 0]])
    assert combined(reduc.argmax, rows[:1], rows[1:]).result() == position


@each_way
@each_traversal
@pytest.mark.parametrize("lengths", [(0, 2, 1), (2, 0, 1), (2, 1, 0)], ids=str)
def test_an_empty_chunk_changes_nothing(lengths, traversal, combined):
    chunks = np.split(np.array([-5, -3, -4]), np.cumsum(lengths[:-1]))
    function = traversal(lambda x: [agg.max(x), agg.where(agg.max(x)), agg.mean(x)])
    assert flat(combined(function, *chunks).result()) == [[-3], [1], [-4]]


@each_way
def test_columns_that_skip_other_rows_in_two_partitions(combined):
    a, b = np.array([nan, 1, 2, 3]), np.array([10, 20, 30, nan])

    def firsts(keys, a, b):
        return reduc.groupby(keys, (agg.first(a), agg.first(b)), 1)

    for cut in range(5):
        chunks = zip(*(np.split(x, [cut]) for x in (np.zeros(4, int), a, b)))
        assert flat(combined(firsts, *chunks).result()) == [[1], [10]]


@each_traversal
def test_counts_and_positions_pass_two_to_the_32(traversal):
    function = traversal(
        lambda x: [
            agg.count(x),
            agg.mean(x),
            agg.where(agg.max(x)),
            agg.where(agg.last_n(x, 2)),
        ]
    )
    accumulator = fed(function, np.float32([1, nan]))
    for _ in range(33):
        accumulator.merge(copy.copy(accumulator))
    accumulator.update(np.float32([nan, 2]))
    end = 2**34
    assert flat(accumulator.result()) == [
        [2**33 + 1],
        [1],
        [end + 1],
        [end + 1, end - 2],
    ]


# Results


@each_way
@each_traversal
def test_initial_counts_once(traversal, combined):
    function = traversal(lambda x: [agg.sum(x, initial=100), agg.prod(x, initial=3)])
    accumulator = combined(function, *np.ones((5, 1000), int))
    for _ in range(2):
        assert flat(accumulator.result()) == [[5100], [3]]


@each_way
@each_traversal
def test_min_count_and_missing_values_are_judged_over_all_chunks(traversal, combined):
    function = traversal(
        lambda x: [
            agg.sum(x, min_count=3),
            agg.sum(x, min_count=4),
            agg.first(x, skip="none"),
        ]
    )
    chunks = np.ma.masked_equal([[1, 2], [0, 4]], 0)
    assert flat(combined(function, *chunks).result()) == [[7], [None], [None]]


@each_traversal
def test_a_result_is_a_copy_that_later_chunks_leave_alone(traversal):
    chunk = np.ones((3, 2))
    accumulator = fed(traversal(lambda x: [agg.sum(x), agg.last_n(x, 1)]), chunk)
    early = accumulator.result()
    chunk[:] = 5
    for result in accumulator.result():
        result[...] = -1
    assert flat(accumulator.result()) == [[3, 3], [1, 1]]
    accumulator.update(chunk)
    assert flat(early) == [[3, 3], [1, 1]]
    assert flat(accumulator.result()) == [[18, 18], [5, 5]]


@each_way
def test_work_on_the_results_is_done_when_they_are_read(combined):
    def summary(x, w):
        return {
            "mean": (x * w).sum(0) / w.sum(0),
            "range": [(x.max(0) - x.min(0)).max()],
        }

    x, w = np.arange(12.0).reshape(4, 3) ** 2, np.arange(4.0)[:, None]
    actual = combined(summary, (x[:1], w[:1]), (x[1:], w[1:])).result()
    np.testing.assert_equal(actual, summary(x, w))


@each_way
def test_a_reduction_within_each_row_may_feed_one_over_the_rows(combined):
    def function(x):
        return (x - x.min(1, keepdims=True)).sum(1).argmax(0)

    x = np.random.default_rng(0).integers(0, 99, (40, 5))
    assert combined(function, x[:3], x[3:]).result() == function(x)


def test_only_empty_chunks_give_the_answer_for_no_rows():
    nothing = np.empty((0, 2))
    assert fed(lambda x: x.sum(0, initial=3), nothing).result().tolist() == [3, 3]
    accumulator = fed(lambda x: x.max(0), nothing, nothing)
    with pytest.raises(ValueError):
        accumulator.result()
    accumulator.update(np.array([[1.0, 2]]))
    assert accumulator.result().tolist() == [1, 2]


@each_way
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_sums_over_many_small_chunks_hold_the_error_bound(dtype, combined):
    # Each later chunk is lost, if it is added in the type of the data.
    chunks = np.full((2000, 2, 3), np.finfo(dtype).eps / 5, dtype)
    chunks[0] = 0.5
    accumulator = fed(lambda x: x.sum(0), chunks[0])
    later = fed(lambda x: x.sum(0), chunks[1])
    for chunk in chunks[1:]:
        accumulator.update(chunk) if combined is fed else accumulator.merge(later)
    expected = oracle.reduction("sum", chunks.reshape(-1, 3), axis=0)
    assert_matches(accumulator.result(), expected)


@each_traversal
@pytest.mark.parametrize(
    "reducer, expected",
    [
        (lambda x: make_reducer("fold", x), 27 * 1 + 9 * 2 + 3 * 0 + 1),
        (lambda x: make_reducer("commutative", x, positional=True), 4 + 6),
    ],
    ids=["fold", "position"],
)
def test_what_cannot_merge_still_continues(reducer, expected, traversal):
    function = traversal(lambda x: [reducer(x)])
    accumulator = fed(function, *np.split(np.array([1, 2, 0, 1]), [0, 1, 1]))
    with pytest.raises(ValueError, match="merge"):
        accumulator.merge(fed(function, np.array([5])))
    assert flat(accumulator.result()) == [[expected]]


def test_a_fold_starts_from_initial():
    def difference(x):
        return reduc.mapreduce(None, lambda p, q: p - q, x, axis=0, initial=0)

    assert fed(difference, *np.split(np.ones(17, int), [0, 1, 9])).result() == -17


@each_way
def test_an_associative_op_has_initial_on_its_left(combined):
    def leftmost(x):
        return reduc.mapreduce(None, lambda p, q: p, x, initial=7, order="associative")

    assert combined(leftmost, np.arange(3), np.arange(3)).result() == 7


def test_new_numbers_and_lengths_compile_nothing():
    def zoomed(hi, width):
        axes = {"width": width, "height": 2, "x_range": (0, hi), "y_range": (0, hi)}
        return lambda x: reduc.points(x, x, agg.sum(x, initial=hi), **axes)

    x = np.arange(3000.0)
    first = zoomed(5.0, 30)
    assert_array_equal(merged(first, x[:1500], x[1500:]).result(), first(x))
    before = reduc.cache_info().compilations
    for step in range(20):
        function, cut = zoomed(100.5 + step, 40 + step), 1200 + 20 * step
        assert_array_equal(merged(function, x[:cut], x[cut:]).result(), function(x))
    assert reduc.cache_info().compilations == before


# Merging and growing


def groups(size):
    def function(keys, x):
        reducers = (
            agg.sum(x, initial=10),
            agg.where(agg.max_n(x, 2)),
            agg.by(x > 1, size=2),
        )
        return reduc.groupby(keys, reducers, size)

    return function


EARLY = np.array([1, 0, 1]), np.array([1, 2, 3])
LATE = np.array([3, 1, 0]), np.array([4, 5, 1])
BOTH = tuple(map(np.concatenate, zip(EARLY, LATE)))


def assert_holds(accumulator, size, rows):
    np.testing.assert_equal(accumulator.result(), groups(size)(*rows))


def test_grow_keeps_what_the_bins_hold():
    accumulator = fed(groups(2), EARLY)
    for least in (2, 4, 3):
        accumulator.grow(least)
    assert_holds(accumulator, 4, EARLY)
    accumulator.update(*LATE)
    assert_holds(accumulator, 4, BOTH)
    assert_holds(pickle.loads(pickle.dumps(accumulator)), 4, BOTH)


def test_grow_before_any_chunk_and_from_no_bins():
    accumulator = Accumulator(groups(0))
    accumulator.grow(2)
    accumulator.update(*EARLY)
    assert_holds(accumulator, 2, EARLY)


@pytest.mark.parametrize("width", [(), (3,)], ids=str)
def test_groups_are_discovered_until_threads_share_the_table(width):
    rng = np.random.default_rng(1)
    sizes = [1, 2, 100, 70_000, MANY_BINS // math.prod(width)]
    keys = np.stack([rng.integers(size, size=MANY_ROWS // 4) for size in sizes])
    x = rng.integers(0, 9, (*keys.shape, *width), np.int32)
    accumulator = Accumulator(
        lambda keys, x: reduc.groupby(keys, agg.where(agg.min(x)), 0)
    )
    with using_threads(3):
        for size, *chunk in zip(sizes, keys, x):
            accumulator.grow(size)
            accumulator.update(*chunk)
    bins = [(keys.reshape(-1, *[1] * len(width)), sizes[-1])]
    expected = binned(bins, "min", x.reshape(-1, *width), dims=range(1), pick=True)
    assert_matches(accumulator.result(), expected)


def test_bins_within_each_row_cannot_grow():
    def function(keys, x):
        pairs = reduc.groupby(np.array([0, 1, 0, 1]), agg.sum(x), 2, axis=1)
        return reduc.groupby(keys, agg.sum(pairs), 2)

    accumulator = fed(function, (np.array([0, 1, 1]), np.arange(12).reshape(3, 4)))
    with pytest.raises(ValueError, match="grow"):
        accumulator.grow(3)
    assert accumulator.result().tolist() == [[2, 4], [28, 32]]


def test_what_cannot_grow():
    accumulator = fed(groups(2), EARLY)
    with pytest.raises(MemoryError):
        accumulator.grow(2**40)
    assert_holds(accumulator, 2, EARLY)
    for function in (reduc.sum, canvas_to(1)):
        with pytest.raises(ValueError, match="grow"):
            fed(function, np.ones(3)).grow(9)


@pytest.mark.parametrize("sizes", [(2, 4), (9, 4)], ids=str)
def test_merging_takes_the_larger_size_and_leaves_the_other_alone(sizes):
    early, late = fed(groups(sizes[0]), EARLY), fed(groups(sizes[1]), LATE)
    early.merge(late)
    assert_holds(early, max(sizes), BOTH)
    assert_holds(late, sizes[1], LATE)


def test_merging_with_itself_repeats_the_rows():
    accumulator = fed(groups(2), EARLY)
    accumulator.merge(accumulator)
    assert_holds(accumulator, 2, [np.tile(column, 2) for column in EARLY])


def test_merging_with_one_that_has_seen_nothing():
    early, unused = fed(groups(4), EARLY), Accumulator(groups(4))
    early.merge(unused)
    unused.merge(early)
    unused.update(*LATE)
    assert_holds(early, 4, EARLY)
    assert_holds(unused, 4, BOTH)


# What is refused


@pytest.mark.parametrize(
    "chunk, error",
    [
        ((np.array([0, 1, 4]), LATE[1]), ValueError),
        ((np.r_[np.zeros(MANY_ROWS, int), 4], np.full(MANY_ROWS + 1, 9)), ValueError),
        ((LATE[0], LATE[1][:2]), ValueError),
        ((LATE[0], LATE[1][:1]), ValueError),
        ((LATE[0], np.ones((3, 2), int)), (TypeError, ValueError)),
        ((LATE[0], LATE[1] * 0.5), TypeError),
        ((LATE[0], np.ma.masked_equal(LATE[1], 4)), TypeError),
        ((LATE[0], 3), (TypeError, ValueError)),
        (LATE[:1], (TypeError, ValueError)),
    ],
)
def test_a_failed_update_changes_nothing(chunk, error):
    accumulator = fed(groups(4), EARLY)
    with using_threads(3), pytest.raises(error):
        accumulator.update(*chunk)
    accumulator.update(*LATE)
    assert_holds(accumulator, 4, BOTH)


def test_a_failed_first_update_fixes_no_types():
    accumulator = Accumulator(groups(2))
    with pytest.raises(ValueError):
        accumulator.update(LATE[0], LATE[1] * 0.5)
    accumulator.update(*EARLY)
    assert_holds(accumulator, 2, EARLY)


@each_way
@each_traversal
@pytest.mark.parametrize("width", [1, 4])
def test_the_other_extents_are_fixed(width, traversal, combined):
    with pytest.raises((TypeError, ValueError), match="shape"):
        combined(traversal(agg.sum), np.ones((2, 3)), np.ones((2, width)))


@each_way
def test_the_types_are_fixed(combined):
    with pytest.raises(TypeError, match="int64"):
        combined(reduc.sum, np.ones(3), np.ones(3, np.int64))


def test_a_column_that_was_nullable_may_come_without_nulls():
    chunks = np.ma.masked_equal([1, 9], 9), np.array([2]), np.ma.array([4])
    assert fed(reduc.sum, *chunks).result() == 7
    assert fed(reduc.sum, *chunks[::-1]).result() == 7


def test_there_is_no_result_before_a_chunk():
    with pytest.raises(ValueError, match="update|chunk"):
        Accumulator(reduc.sum).result()


def canvas_to(hi, **axes):
    axes = {"width": 2, "height": 2, "x_range": (0, hi), "y_range": (0, 1)} | axes
    return lambda x: reduc.points(x, x, **axes)


@pytest.mark.parametrize(
    "function",
    [
        canvas_to(1, y_range=None),
        lambda x: reduc.groupby(x > 0, agg.count()),
        lambda x: (x - x.mean(0)).sum(0),
        lambda x: reduc.groupby(x > x.mean(), agg.count(), 2),
        lambda x: reduc.sum(x, 0, initial=x.max(0)),
        lambda x: x,
        lambda x: x.sum(1),
        lambda x: (x.sum(), x + 1),
        lambda x: reduc.groupby(np.arange(2), agg.sum(x), 2, axis=1),
    ],
)
def test_what_cannot_stream_is_refused(function):
    with pytest.raises(ValueError):
        fed(function, np.ones((3, 2)))


OTHER_PROGRAMS = {
    "reducer": (reduc.sum, reduc.max),
    "expression": (lambda x: (x + x).sum(), lambda x: (x * x).sum()),
    "number": (lambda x: (x * 2).sum(), lambda x: (x * 3).sum()),
    "range": (canvas_to(1), canvas_to(2)),
    "canvas": (canvas_to(1), canvas_to(1, width=4, height=1)),
}


@pytest.mark.parametrize("difference", OTHER_PROGRAMS)
def test_another_program_is_refused(difference):
    ours, theirs = OTHER_PROGRAMS[difference]
    accumulator, other = fed(ours, np.ones(3)), fed(theirs, np.ones(3))
    with pytest.raises(ValueError):
        accumulator.merge(other)
    with pytest.raises(ValueError):
        accumulator.load(other.to_bytes())
    assert_array_equal(accumulator.result(), ours(np.ones(3)))


# Copies


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_duplicate_goes_its_own_way(duplicate):
    original = fed(groups(4), EARLY)
    twin = duplicate(original)
    twin.update(*LATE)
    assert_holds(original, 4, EARLY)
    assert_holds(twin, 4, BOTH)
    unused = duplicate(Accumulator(groups(4)))
    unused.update(*LATE)
    original.merge(duplicate(unused))
    assert_holds(original, 4, BOTH)


def test_a_pickle_carries_its_program_to_another_process(fresh_python):
    weights = np.array([1.0, 10])
    accumulator = fed(lambda x: {"total": (x * weights).sum(0)}, np.ones((3, 2)))
    printed = fresh_python(
        f"""
        import pickle, numpy as np
        accumulator = pickle.loads({pickle.dumps(accumulator)!r})
        accumulator.update(np.ones((2, 2)))
        print(accumulator.result()["total"].tolist())
        """,
        REDUC_CPU="generic",
    )
    assert printed == "[5.0, 50.0]"


def test_load_replaces_the_state():
    saved = fed(groups(4), EARLY).to_bytes()
    for accumulator in (Accumulator(groups(4)), fed(groups(4), LATE)):
        accumulator.load(saved)
        accumulator.update(*LATE)
        assert_holds(accumulator, 4, BOTH)


def test_damaged_bytes_are_refused_and_change_nothing():
    saved, accumulator = fed(groups(4), LATE).to_bytes(), fed(groups(4), EARLY)
    damaged = [saved + b"\0", saved * 2, bytes(len(saved))]
    for index, byte in enumerate(saved):
        flipped = bytes([byte ^ 1 << index % 8])
        damaged += [saved[:index], saved[:index] + flipped + saved[index + 1 :]]
    for each in damaged:
        with pytest.raises(ValueError):
            accumulator.load(each)
    assert_holds(accumulator, 4, EARLY)
