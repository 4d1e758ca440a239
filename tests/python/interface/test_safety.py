"""No sequence of calls may crash, hang, leak or leave an array dangling."""

import contextlib
import copy
import gc
import os
import random
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from running import ROOT, call

import beamcl

PRELUDE = f"""
import os, sys, threading, time
sys.path.insert(0, {str(ROOT / "tests")!r})
import beamcl, scans
scan = scans.make_scan()
def configured(iterations=3):
    solver = beamcl.Ptycho()
    solver.configure(scan.counts, scan.corners, iterations=iterations, tolerance=0)
    return solver
"""


def in_new_process(code):
    Path("script.py").write_text(PRELUDE + code)
    return call(sys.executable, "script.py", timeout=300)


@pytest.fixture
def solver(scan):
    with beamcl.Ptycho() as solver:
        solver.configure(scan.counts, scan.corners, probe=scan.guess, iterations=3)
        yield solver


def test_importing_loads_no_driver():
    code = """
def drivers():
    return [line for line in open("/proc/self/maps") if "libpocl" in line]
print(bool(drivers()), bool(beamcl.devices() and drivers()))
"""
    assert in_new_process(code) == "False True\n"


def test_any_order_of_calls_works_or_names_the_missing_step(scan, solver):
    expected = solver.execute(scan.counts).object
    stage = 2
    for step in random.Random(0).choices(["init", "configure", "execute", "clean"], k=60):
        needed = {"configure": 1, "execute": 2}.get(step, 0)
        refused = pytest.raises(beamcl.StateError, match="configure" if stage else "init")
        with refused if stage < needed else contextlib.nullcontext():
            if step == "configure":
                solver.configure(scan.counts, scan.corners, probe=scan.guess, iterations=3)
            elif step == "execute":
                assert np.array_equal(solver.execute(scan.counts).object, expected)
            else:
                getattr(solver, step)()
            stage = {"init": 1, "clean": 0}.get(step, 2)


def test_arrays_outlive_their_makers(scan):
    solver = beamcl.Ptycho()
    solver.configure(scan.counts.copy(), scan.corners.copy(), probe=scan.guess.copy(), iterations=3)
    gc.collect()
    view = solver.execute(scan.counts).object[::2]
    expected = view.copy()
    with pytest.raises(beamcl.UsageError, match="cannot be copied"):
        copy.copy(solver)
    del solver
    gc.collect()
    again = beamcl.ptycho(scan.counts, scan.corners, probe=scan.guess, iterations=3)
    beamcl.ptycho(2 * scan.counts, scan.corners, iterations=3)
    assert np.array_equal(view, expected) and np.array_equal(view, again.object[::2])


def test_a_callback_cannot_pull_the_object_away(scan, solver):
    for misuse in (solver.clean, solver.init, lambda: solver.execute(scan.counts)):
        with pytest.raises(beamcl.StateError, match="while execute"):
            solver.execute(scan.counts, progress=lambda _, misuse=misuse: misuse())
    assert len(solver.execute(scan.counts).residual) == 3


def test_threads_take_turns_on_one_object(scan, solver):
    expected = solver.execute(scan.counts).object

    def work(number):
        if number % 10 == 9:
            solver.clean()
        with contextlib.suppress(beamcl.StateError):
            if number % 10 == 0:
                solver.init()
                solver.configure(scan.counts, scan.corners, probe=scan.guess, iterations=3)
            return np.array_equal(solver.execute(scan.counts).object, expected)
        return None

    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(work, range(30)))
    assert True in outcomes and False not in outcomes


def test_threads_can_each_have_an_object(scan):
    def work(_):
        return beamcl.ptycho(scan.counts, scan.corners, iterations=20).object

    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(work, range(9))
    assert all(np.array_equal(other, first) for other in others)


def test_other_threads_run_during_a_call(scan):
    # Only a thread that gives up the GIL lets this one run before the switch interval ends.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    done = threading.Event()
    ticks = 0

    def work():
        beamcl.ptycho(
            scan.counts, scan.corners, probe=scan.guess, iterations=50, device="reference"
        )
        done.set()

    threading.Thread(target=work).start()
    while not done.wait(0.001):
        ticks += 1
    sys.setswitchinterval(interval)
    assert ticks > 20


def test_ctrl_c_interrupts_and_the_object_survives(tmp_path):
    code = """
import logging, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
solver = configured(10**9)
logging.basicConfig(stream=sys.stdout, level="INFO")
for _ in range(2):
    try:
        solver.execute(scan.counts)
    except KeyboardInterrupt:
        print("interrupted", flush=True)
logging.disable()
print(solver.execute(scan.counts, progress=lambda step: step.done < 2).residual.size)
"""
    # With an empty cache the driver's compiler runs, and installs signal handlers of its own.
    cold = os.environ | {"BEAMCL_CACHE_DIR": "", "POCL_CACHE_DIR": str(tmp_path)}
    arguments = [sys.executable, "-c", PRELUDE + code]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, env=cold) as process:
        for _ in range(2):
            assert "no probe was given" in process.stdout.readline()
            time.sleep(0.1)
            process.send_signal(signal.SIGINT)
            assert process.stdout.readline() == "interrupted\n"
        assert process.communicate(timeout=120)[0] == "2\n"
    assert process.returncode == 0


@pytest.mark.parametrize("progress", ["None", "lambda step: None"])
def test_exit_without_clean_even_in_mid_run(progress):
    code = f"""
kept = configured()
kept.cycle, kept.result = kept, kept.execute(scan.counts)
busy = configured(10**9)
threading.Thread(target=lambda: busy.execute(scan.counts, progress={progress}), daemon=True).start()
time.sleep(0.5)
print("leaving")
"""
    assert in_new_process(code) == "leaving\n"


def test_a_fork_is_refused_and_spawn_works():
    code = """
import multiprocessing
def count_devices():
    return len(beamcl.devices())
def refusal(action):
    try:
        action()
    except beamcl.StateError as error:
        return "spawn" in str(error)

if __name__ == "__main__":
    with multiprocessing.get_context("fork").Pool(1) as before_opencl:
        print(before_opencl.apply(count_devices) > 0, flush=True)
    solver = configured()
    if os.fork() == 0:
        actions = [beamcl.devices, beamcl.Ptycho, solver.init, lambda: solver.execute(scan.counts)]
        print(all(map(refusal, actions)), flush=True)
        solver.clean()
        del solver, actions
        os._exit(0)
    print(os.wait()[1] == 0, solver.execute(scan.counts).residual.size == 3)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.apply(count_devices) > 0)
"""
    assert in_new_process(code).split() == ["True"] * 5


def growth_in_bytes(action, warm_up, repeats):
    def resident_after(count):
        for _ in range(count):
            action()
        gc.collect()
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

    before = resident_after(warm_up)
    return resident_after(repeats) - before


@pytest.mark.long
def test_memory_stays_flat(scan, caplog):
    # pytest would keep every warning of these unfinished runs.
    caplog.set_level("ERROR", "beamcl")
    frames, positions = scan.counts[:2], scan.corners[:2]
    given = {"probe": scan.guess, "iterations": 1}
    references = sys.getrefcount(frames)
    with beamcl.Ptycho() as solver:
        solver.configure(frames, positions, **given)
        executes = growth_in_bytes(lambda: solver.execute(frames), 500, 10000)
    cycles = growth_in_bytes(lambda: beamcl.ptycho(frames, positions, **given), 20, 200)
    print(f"growth: {executes} bytes in 10,000 executes, {cycles} in 200 cycles")
    assert executes < 2**20 and cycles < 2**21
    assert sys.getrefcount(frames) == references


def test_children_keep_the_drivers_that_the_loader_cuts_from_the_environment(monkeypatch):
    loader = """
        #include <stdlib.h>
        #include <string.h>
        int clGetPlatformIDs(void) { strtok(getenv("OCL_ICD_FILENAMES"), ":"); return -1001; }
    """
    call("cc", "-shared", "-fPIC", "-xc", "-", "-o", "loader.so", input=loader)
    monkeypatch.setenv("LD_PRELOAD", os.environ.get("LD_PRELOAD", "") + ":./loader.so")
    monkeypatch.setenv("OCL_ICD_FILENAMES", "a.so:b.so")
    code = """import beamcl, os
try:
    beamcl.devices()
except beamcl.Error:
    os.system("echo $OCL_ICD_FILENAMES")"""
    assert call(sys.executable, "-c", code) == "a.so:b.so\n"
