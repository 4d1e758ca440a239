"""Laws that hold for any input. Each seed draws sizes, types, geometry and values."""

import gzip
from pathlib import Path

import fabio
import h5py
import hdf5plugin
import numpy as np
import pytest
from scans import relative_error

import beamcl
from beamcl.io import read_array

INTEGERS = ["u1", "i1", "u2", "i2", "u4", "i4"]


def draws(count):
    for seed in range(count):
        print(f"seed {seed}")
        yield np.random.default_rng(seed)


def noise(random, *shape):
    return (random.normal(size=(*shape, 2)) @ [1, 1j]).astype("complex64")


def counts(random, frames=1):
    return random.poisson(random.uniform(1, 900), (frames, *random.integers(3, 90, 2))).astype("i4")


def geometry(random, shape):
    poni1, poni2 = random.uniform(-0.2, 1.2, 2) * shape * 1e-4
    rot1, rot2, rot3 = random.uniform(-0.3, 0.3, 3)
    places = {"poni1": poni1, "poni2": poni2, "rot1": rot1, "rot2": rot2, "rot3": rot3}
    return {"distance": random.uniform(0.01, 0.1), "pixel1": 1e-4, **places}


def write_bitshuffled(name, image):
    with h5py.File(name, "w") as file:
        file.create_dataset("a", data=image, chunks=image.shape, **hdf5plugin.Bitshuffle())


def write_gzipped(name, image):
    with gzip.open(name, "wb") as file:
        np.save(file, np.asfortranarray(image))


WRITERS = {
    "a.edf": lambda name, image: fabio.edfimage.EdfImage(data=image).write(name),
    "a.cbf": lambda name, image: fabio.cbfimage.CbfImage(data=image).write(name),
    "a.npy.gz": write_gzipped,
    "a.h5": write_bitshuffled,
}


@pytest.mark.parametrize("name", WRITERS)
def test_images_come_back_from_their_files(name):
    for random in draws(40):
        dtype = np.dtype(random.choice(INTEGERS))
        limits = np.iinfo(dtype)
        image = random.integers(limits.min, limits.max, random.integers(2, 150, 2), dtype, True)
        image >>= random.integers(0, 8 * dtype.itemsize, image.shape, dtype)
        Path(name).unlink(missing_ok=True)
        WRITERS[name](name, image)
        np.testing.assert_array_equal(read_array(name), image, strict=True)


def test_the_fft_comes_back_and_keeps_the_power():
    for random in draws(3):
        data = noise(random, *random.integers(2, 40, random.integers(1, 3)))
        spectrum = beamcl.fft(data).transformed
        assert np.vdot(spectrum, spectrum) / data.size == pytest.approx(np.vdot(data, data), 1e-5)
        assert relative_error(beamcl.fft(spectrum, inverse=True).transformed, data) < 1e-6


def test_the_nufft_types_are_linear_and_adjoint():
    with beamcl.Nufft() as first, beamcl.Nufft() as second:
        for random in draws(10):
            count = random.integers(1, 3000)
            points = random.normal(0, random.uniform(0.01, 2), (count, 2)).clip(-9, 9)
            (a, b), modes = noise(random, 2, count), noise(random, 37, 40)
            first.configure(a, points, type=1, shape=modes.shape)
            second.configure(modes, points, type=2)
            of_a, of_b, of_both = (first.execute(x).transformed for x in (a, b, a + 3j * b))
            assert relative_error(of_both, of_a + 3j * of_b) < 1e-5
            gap = np.vdot(modes, of_a) - np.vdot(second.execute(modes).transformed, a)
            assert abs(gap) < 1e-5 * np.linalg.norm(modes) * np.linalg.norm(of_a)


def test_propagation_is_linear_and_its_reverse_is_its_adjoint():
    with beamcl.Propagate1d() as plan:

        def propagate(field, sources, targets, distance):
            plan.configure(field, sources, targets, widths=np.ones(1), energy=8, distance=distance)
            return plan.execute(field).propagated

        for random in draws(10):
            here, there = (random.uniform(-1e-5, 1e-5, random.integers(9, 700)) for _ in range(2))
            (a, b), far = noise(random, 2, here.size), noise(random, there.size)
            distance = random.uniform(1, 2)
            of_a, of_b, of_both = propagate(np.stack([a, b, a - 2j * b]), here, there, distance)
            assert relative_error(of_both, of_a - 2j * of_b) < 1e-5
            gap = np.vdot(far, of_a) - np.vdot(propagate(far, there, here, -distance), a)
            assert abs(gap) < 1e-5 * np.linalg.norm(far) * np.linalg.norm(of_a)


def test_integration_keeps_the_flux():
    for random in draws(10):
        (frame,) = counts(random)
        cake = beamcl.azint(
            frame,
            **geometry(random, frame.shape),
            bins=int(random.integers(1, 200)),
            azimuthal_bins=int(random.choice([0, 1, 17])),
            split=str(random.choice(["full", "bbox", "none"])),
        )
        assert cake.count.sum(dtype=float) == pytest.approx(frame.size, 1e-6)
        flux = (cake.intensity * cake.normalization).sum(dtype=float)
        assert flux == pytest.approx(frame.sum(), 1e-6)


def test_undistorting_keeps_the_flux():
    for random in draws(10):
        (frame,) = counts(random)
        across, down = random.uniform(-9, 9, (2, 1, 1)) + random.normal(0, 0.1, (2, *frame.shape))
        even = beamcl.undistort(frame, displacement_x=across, displacement_y=down, expand=True)
        assert even.corrected.sum(dtype=float) == pytest.approx(frame.sum(), 1e-6)


def test_curves_do_not_depend_on_how_a_stack_is_cut():
    for random in draws(4):
        stack = counts(random, random.integers(2, 200))
        given = geometry(random, stack.shape[1:])
        parts = np.split(stack, [random.integers(1, len(stack))])
        curves = np.concatenate([beamcl.azint(part, **given).intensity for part in parts])
        np.testing.assert_array_equal(curves, beamcl.azint(stack, **given).intensity)


def test_slices_are_linear_and_do_not_depend_on_their_chunks():
    with beamcl.Tomo() as plan:

        def reconstruct(views, **settings):
            plan.configure(views, line_integrals=True, **settings)
            return plan.execute(views).volume

        for random in draws(4):
            a, b = random.normal(size=(2, 90, random.integers(1, 12), 61)).astype("f4")
            scan = {"angles": random.uniform(0, 180, 90), "center": random.uniform(25, 35)}
            of_a, of_b, of_both = (reconstruct(x, **scan) for x in (a, b, a + 2 * b))
            assert relative_error(of_both, of_a + 2 * of_b) < 1e-5
            np.testing.assert_array_equal(reconstruct(a, **scan, chunk=random.integers(1, 9)), of_a)
