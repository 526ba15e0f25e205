"""CPU tensors arrive through DLPack with no copy, bfloat16 included."""

import weakref

import numpy as np
import pytest
import reduc
from ml_dtypes import bfloat16
from numpy.testing import assert_array_equal

DTYPES = (
    "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64"
)
GRID = np.array([[3, 0, 7, 1], [2, 9, 4, 4], [8, 5, 0, 6]])


class Tensor:
    """An array that speaks nothing but DLPack."""

    def __init__(self, array, device=(1, 0)):
        self.__dlpack__ = array.__dlpack__
        self.device = device

    def __dlpack_device__(self):
        return self.device


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def jnp():
    return pytest.importorskip("jax.numpy")


@pytest.mark.parametrize("dtype", DTYPES.split())
def test_every_dtype_arrives(dtype):
    a = GRID.astype(dtype)
    assert_array_equal(reduc.max(Tensor(a), axis=0), a.max(axis=0), strict=True)


@pytest.mark.parametrize(
    "view",
    [GRID.T, GRID[1:, 1::2], GRID[::-1, ::-1], GRID[:0], GRID[1, 1, ...]],
    ids=["transposed", "sliced", "reversed", "empty", "rank 0"],
)
def test_every_layout_arrives(view):
    axis = -1 if view.ndim else None
    assert_array_equal(reduc.sum(Tensor(view), axis), view.sum(axis), strict=True)


def test_a_read_only_tensor_arrives():
    assert reduc.sum(Tensor(np.broadcast_to(GRID, (2, 3, 4)))) == 2 * GRID.sum()


def test_a_tensor_is_read_in_place_and_then_let_go():
    a = np.zeros(4)
    # A reducer takes its view now, and reads it later.
    total, alive = reduc.agg.sum(Tensor(a)), weakref.ref(a)
    a[:] = 2
    del a
    assert reduc.reduce(total) == 8
    del total
    assert alive() is None


def test_tensors_serve_as_keywords():
    kept, start = GRID > 3, np.arange(4)
    actual = reduc.sum(GRID, axis=0, where=Tensor(kept), initial=Tensor(start))
    assert_array_equal(actual, GRID.sum(axis=0, where=kept) + start)


def test_pinned_memory_is_on_the_host():
    assert reduc.sum(Tensor(GRID, device=(3, 0))) == GRID.sum()


def test_another_device_or_dtype_is_named():
    with pytest.raises(TypeError, match=r"CPU and on CUDA.*\(10, 0\)"):
        reduc.sum(Tensor(GRID, device=(10, 0)))
    with pytest.raises(TypeError, match="complex64"):
        reduc.sum(Tensor(GRID.astype(np.complex64)))


@pytest.mark.parametrize("name", ["sum", "max", "mean", "std", "nanmin", "nanmean"])
def test_bfloat16_rounds_once(name):
    a = np.random.default_rng(0).integers(0, 200, (1024, 3)).astype(bfloat16)
    a[5, 0] = np.nan
    wanted = getattr(np, name)(a.astype(np.float64), axis=0).astype(bfloat16)
    actual = getattr(reduc, name)(a, axis=0)
    assert actual.dtype == bfloat16
    assert_array_equal(actual.astype(np.float64), wanted.astype(np.float64))


def test_bfloat16_as_a_scalar_a_dtype_and_an_out():
    ones = np.ones(1000, bfloat16)
    for total in (reduc.sum(ones), reduc.sum(np.ones(1000), dtype=bfloat16)):
        assert type(total) is bfloat16 and total == 1000
    assert reduc.sum(ones, initial=bfloat16(24), out=np.empty((), bfloat16)) == 1024
    assert reduc.sum(ones, out=np.empty((), np.float32)) == 1000
    with pytest.raises(TypeError, match="float16.*bfloat16"):
        reduc.sum(ones, out=np.empty((), np.float16))


@pytest.mark.parametrize("dtype", [*DTYPES.split(), "bfloat16"])
def test_torch_gives_torch(torch, dtype):
    tensor = torch.tensor(GRID).to(getattr(torch, dtype))
    for axis in (0, None):
        result = reduc.max(tensor.T, axis)
        assert type(result) is torch.Tensor and result.dtype == tensor.dtype
        assert result.tolist() == np.max(tensor.T.tolist(), axis).tolist()


def test_torch_is_read_in_place(torch):
    tensor = torch.zeros(4, dtype=torch.bfloat16)
    total = reduc.agg.sum(tensor.expand(3, 4))
    tensor += 2
    assert reduc.reduce(total) == 24


def test_torch_out_dtype_and_empty_results(torch):
    tensor, out = torch.tensor(GRID), torch.zeros(4, 2, dtype=torch.bfloat16)
    column = out[:, 1]
    assert reduc.sum(tensor, 0, torch.bfloat16, out=column) is column
    assert out.T.tolist() == [[0] * 4, GRID.sum(axis=0).tolist()]
    assert reduc.sum(tensor[:0], axis=1).shape == (0,)
    assert reduc.sum(tensor, axis=0, out=tensor[0]).tolist() == GRID.sum(0).tolist()


def test_torch_views_that_negate_lazily(torch):
    assert reduc.sum(torch.tensor([1j, 2j]).conj().imag) == -3


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize(
    ("conversion", "error", "reason"),
    [
        ("to_sparse()", TypeError, "sparse"),
        ("to_sparse_csc()", TypeError, "sparse"),
        ("to(torch.complex64)", TypeError, "complex64"),
        ("to(torch.float8_e4m3fn)", TypeError, "float8"),
        ("to('meta')", (TypeError, ValueError), "meta"),
        ("requires_grad_()", BufferError, "detach"),
    ],
)
def test_torch_tensors_that_are_refused(torch, conversion, error, reason):
    tensor = eval(f"torch.ones(2, 2).{conversion}")
    with pytest.raises(error, match=reason):
        reduc.sum(tensor)


def test_a_torch_out_that_overlaps_itself_is_refused(torch):
    with pytest.raises(ValueError, match="out"):
        reduc.sum(torch.ones(2, 2), axis=0, out=torch.zeros(1).expand(2))


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int32", "bool"])
def test_jax_gives_jax(jnp, dtype):
    a = jnp.asarray(GRID, dtype)
    for axis in (0, None):
        result = reduc.max(a, axis)
        assert type(result) is type(a) and result.dtype == a.dtype
        assert result.tolist() == a.max(axis).tolist()


def test_jax_never_cuts_a_64_bit_result(jnp):
    assert reduc.sum(jnp.full(4, 2**30, "int32")) == 2**32


def test_a_jax_array_is_no_out(jnp):
    with pytest.raises(TypeError, match="out must be"):
        reduc.sum(GRID, axis=0, out=jnp.zeros(4))
