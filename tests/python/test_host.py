import muda_like_sample as sample
import numpy as np
import pytest
from reference import diffused, manual_example

LAYOUTS = [lambda a: a, lambda a: a.T, lambda a: a[1::2, 3:-2:3]]


def noise(*shape):
    return np.random.default_rng(1).random(shape, dtype=np.float32)


@pytest.mark.parametrize("part", LAYOUTS)
def test_diffuse_changes_its_own_elements_and_no_others(part):
    whole = noise(20, 31)
    expected = whole.copy()
    part(expected)[...] = diffused(part(whole), 3, 0.1)
    sample.diffuse(part(whole), steps=3, rate=0.1)
    np.testing.assert_allclose(whole, expected, rtol=1e-5)


@pytest.mark.parametrize("part", [*LAYOUTS, lambda a: np.broadcast_to(a[0], (4, 31))])
def test_row_sums(part):
    u = part(noise(20, 31))
    out = np.zeros(2 * len(u), np.float32)
    sample.row_sums(u, out[::2])
    np.testing.assert_allclose(out[::2], u.sum(axis=1), rtol=1e-5)
    assert not out[1::2].any()


def test_an_axis_of_one_element_may_have_any_stride():
    u = np.lib.stride_tricks.as_strided(noise(9), (1, 4), (-400, 8))
    out = np.zeros(1, np.float32)
    sample.row_sums(u, out[::-1])
    np.testing.assert_allclose(out, u.sum(axis=1), rtol=1e-5)


def test_an_error_of_the_library_becomes_an_exception():
    with pytest.raises(sample.Error, match=r"kernels.cu:\d+: the count -2 is negative"):
        sample.diffuse(noise(4, 4), steps=-2)


@pytest.mark.parametrize(
    ("u", "kind", "message"),
    [
        ([[1.0]], TypeError, "u must be a writable array, not this list"),
        (None, TypeError, "not this NoneType"),
        (np.broadcast_to(noise(4), (4, 4)), TypeError, "u must be a writable array"),
        (np.zeros((4, 4)), TypeError, "u must hold float32, not float64"),
        (noise(4), ValueError, "u must have 2-dimensional shape, not 1-dimensional"),
        (noise(2, 9), ValueError, r"shape of at least \(3, 3\)"),
        (noise(4, 4)[::-1], ValueError, "u cannot have the stride -4 on axis 0"),
        (np.zeros(65, "b")[1:].view("f").reshape(4, 4), ValueError, "u is not aligned"),
    ],
)
def test_a_wrong_argument_is_named(u, kind, message):
    with pytest.raises(kind, match=message):
        sample.diffuse(u)


def test_a_wrong_shape_of_the_result_is_named():
    with pytest.raises(ValueError, match=r"out must have the shape \(4,\), not \(5,\)"):
        sample.row_sums(noise(4, 5), noise(5))


def test_the_manual_example_compiles_and_uses_names_that_exist():
    assert set(manual_example().co_names) & set(sample.__all__) == {"diffuse", "row_sums"}
