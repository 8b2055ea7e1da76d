import cupy
import muda_like_sample as sample
import numpy as np
import pytest
import torch
from reference import diffused, manual_example

START = np.random.default_rng(1).random((300, 257), dtype=np.float32)


def test_torch_runs_on_the_current_stream():
    whole = torch.zeros(300, 257, device="cuda")
    values = torch.tensor(START, device="cuda")
    sums = torch.zeros(129, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(2):  # The first pass loads the kernels, which can wait for the device.
            whole.zero_()
            torch.cuda._sleep(100_000_000)
            whole.copy_(values)
            sample.diffuse(whole.T[::2], steps=3)
            sample.row_sums(whole.T[::2], sums)
    torch.cuda.synchronize()
    expected = diffused(START.T[::2], 3)
    np.testing.assert_allclose(whole.T[::2].cpu(), expected, rtol=1e-5)
    np.testing.assert_allclose(sums.cpu(), expected.sum(axis=1), rtol=1e-4)


def test_each_replay_of_a_torch_graph_takes_its_steps():
    u = torch.tensor(START, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        sample.diffuse(u, steps=2)
    np.testing.assert_array_equal(u.cpu(), START)
    for _ in range(3):
        graph.replay()
    np.testing.assert_allclose(u.cpu(), diffused(START, 6), rtol=1e-5)
    sample.throw_if_faulted()


def test_cupy_runs_on_the_current_stream():
    u = cupy.array(START)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()  # Work on any other stream would run at once.
        sample.diffuse(u[:, 1::2], steps=2)
        graph = stream.end_capture()
        np.testing.assert_array_equal(u.get(), START)
        graph.launch()
        np.testing.assert_allclose(u.get()[:, 1::2], diffused(START[:, 1::2], 2), rtol=1e-5)


def test_a_wrong_device_or_type_is_named():
    u = torch.zeros(4, 4, device="cuda")
    with pytest.raises(ValueError, match="u is on device cuda:0, but out is on cpu"):
        sample.row_sums(u, torch.zeros(4))
    with pytest.raises(TypeError, match="not bfloat16"):
        sample.diffuse(u.bfloat16())
    with pytest.raises(ValueError, match="stride 0 on axis 0"):
        sample.diffuse(u[0].expand(4, 4))
    with pytest.raises(sample.Error, match="-1 is negative"):
        sample.diffuse(u, steps=-1)


def test_an_array_that_would_be_misread_is_refused():
    ones, out = torch.ones(4, 4, device="cuda"), torch.zeros(4, device="cuda")
    negated = torch.complex(ones, ones).conj().imag
    with pytest.raises(ValueError, match="u has a lazy minus sign"):
        sample.row_sums(negated, out)
    with pytest.raises(ValueError, match="out has a lazy minus sign"):
        sample.row_sums(ones, negated[0])
    with pytest.raises(ValueError, match="u cannot have the stride -1 on axis 1"):
        sample.diffuse(cupy.ones((5, 4), "f")[:, ::-1])


def test_the_manual_example_runs():
    names = {}
    exec(manual_example(), names)
    torch.testing.assert_close(names["sums"], names["u"][::2].sum(dim=1))
