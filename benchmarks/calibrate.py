"""From a measured image of a Pilatus 2M to a .poni file, with no guess."""

from collections.abc import Callable, Iterator
from functools import partial

from harness import Bench, Row, median_seconds, reference_file


def command(device: str, limit: float, bench: Bench) -> Iterator[Row]:
    bench.require(device)
    image = reference_file("azint/ceo2_pilatus2m_cbf/image.cbf")
    options = ("--calibrant", "CeO2", "--energy", 71, "--device", device, "--force")
    run = partial(bench.beamcl, "calibrate", image, *options, "-o", bench.folder / "found.poni")
    name = run()["devices"][0]["name"]
    yield Row("calibrate, Pilatus 2M", name, median_seconds(run, 3), "s", "limit", limit, 1)


BENCHMARKS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "calibrate-gpu": partial(command, "gpu", 2),
    "calibrate-cpu": partial(command, "cpu", 15),
}
