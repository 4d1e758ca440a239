"""Jobs of several ranks: their launchers, their network, and their failures."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import phantoms
import pytest
from running import call, command, mpirun, read_result, reconstruct, refusal, run
from scans import relative_error, write_cxi

pytestmark = pytest.mark.skipif(not shutil.which("mpirun"), reason="needs mpirun")
ENDLESS = ("--iterations", 1000000, "--tolerance", 0, "--checkpoint-every", 0.2)


def start_endless_job(**variables):
    """Gives the launcher and each rank's process number, once there is a checkpoint."""
    ptycho = " ".join(command("ptycho", "scan.cxi", "-o", "out.h5", *ENDLESS))
    script = f"echo $$ >pid$OMPI_COMM_WORLD_RANK; exec {ptycho}"
    job = subprocess.Popen(
        [*mpirun(3), "sh", "-c", script],
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | variables,
    )
    while not Path("out.h5").exists():
        assert job.poll() is None, job.stderr.read()
        time.sleep(0.05)
    return job, [int(Path(f"pid{rank}").read_text()) for rank in range(3)]


def expect_to_resume():
    reached = len(read_result("out.h5").residual)
    resumed = reconstruct("scan.cxi", "--resume", "out.h5", "--iterations", reached + 2)
    assert "holds no waves" not in resumed.messages
    assert len(resumed.residual) == reached + 2


def test_a_killed_rank_ends_the_job_and_leaves_the_checkpoint(scan):
    write_cxi(scan)
    job, ranks = start_endless_job()
    os.kill(ranks[1], signal.SIGKILL)
    job.communicate(timeout=60)
    assert job.returncode != 0
    expect_to_resume()


def test_a_rank_that_falls_silent_is_named(scan):
    write_cxi(scan)
    job, ranks = start_endless_job(BEAMCL_RANK_TIMEOUT="3")
    os.kill(ranks[1], signal.SIGSTOP)
    messages = job.communicate(timeout=60)[1]
    assert job.returncode == 1
    assert messages.count("error: ") == 1 and "rank 1 has not answered" in messages
    expect_to_resume()


def test_a_signal_to_one_rank_stops_all_and_saves(scan):
    write_cxi(scan)
    job, ranks = start_endless_job()
    os.kill(ranks[2], signal.SIGTERM)
    messages = job.communicate(timeout=60)[1]
    assert job.returncode == 130 and "interrupted: saving" in messages
    expect_to_resume()


def test_one_ranks_failure_gives_one_message_and_keeps_the_old_output():
    scan = phantoms.make_scan()
    with h5py.File("scan.h5", "w") as file:
        stack = scan["projections"]
        frames = file.create_dataset(
            "exchange/data", data=stack, chunks=(len(stack), 1, stack.shape[2]), compression="gzip"
        )
        frames.id.write_direct_chunk((0, 6, 0), b"damaged")
        file["exchange/data_white"] = scan["flats"]
        file["exchange/theta"] = scan["angles"]
    Path("out.h5").write_text("earlier")
    arguments = ("tomo", "scan.h5", "--stop-at", "transmission", "-o", "out.h5", "--force")
    assert refusal(*arguments, program="beamcl", ranks=2, timeout=120).startswith("error: rank 1: ")


def test_a_mistake_that_all_ranks_find_is_said_once(scan):
    assert "rank" not in refusal("lost.cxi", ranks=3, timeout=60)
    assert "--follow takes one process" in refusal(write_cxi(scan), "--follow", ranks=2, status=2)


def test_ranks_with_work_of_their_own(scan):
    write_cxi(scan)
    script = " ".join(
        command("ptycho", "scan.cxi", "--iterations", 2, "-o", "$OMPI_COMM_WORLD_RANK.h5")
    )
    done = subprocess.run(
        [*mpirun(2), "sh", "-c", script], capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 2 and "set BEAMCL_MPI=0" in done.stderr
    call(*mpirun(2), "env", "BEAMCL_MPI=0", "sh", "-c", script)
    assert np.array_equal(read_result("0.h5").object, read_result("1.h5").object)


def test_the_gold_code_runs_on_the_first_rank(scan):
    result = reconstruct(write_cxi(scan), "--iterations", 2, "--device", "reference", ranks=2)
    assert "runs on rank 0 alone" in result.messages


def test_a_build_without_mpi_and_srun_without_pmix(scan):
    arguments = ("ptycho", write_cxi(scan), "--iterations", 2, "-o", "out.h5")
    done = run("beamcl_without_mpi", *arguments, env={"OMPI_COMM_WORLD_SIZE": 2}, status=2)
    assert "built without MPI" in done.stderr
    done = run("beamcl", *arguments, env={"SLURM_STEP_NUM_TASKS": 2}, status=2)
    assert "srun --mpi=pmix" in done.stderr
    # A batch script's own commands are not a step's tasks.
    run("beamcl_without_mpi", *arguments, env={"SLURM_NTASKS": 8, "SLURM_PROCID": 0})
    assert len(read_result("out.h5").residual) == 2


@pytest.fixture
def two_hosts():
    """Network namespaces, named as their addresses, with nothing but a cable between them."""
    hosts = [f"10.{200 + os.getpid() % 50}.{os.getpid() // 50 % 250}.{end}" for end in (1, 2)]
    if not shutil.which("ip") or subprocess.run(["ip", "netns", "add", hosts[0]]).returncode:
        pytest.skip("needs the right to make network namespaces")
    try:
        if subprocess.run(["ip", "netns", "exec", hosts[0], "true"]).returncode:
            pytest.skip("cannot enter a network namespace, as in a chroot")
        call("ip", "netns", "add", hosts[1])
        call("ip", "-n", hosts[0], "link", "add", "cable", "type", "veth",
             "peer", "name", "cable", "netns", hosts[1])  # fmt: skip
        for host in hosts:
            call("ip", "-n", host, "address", "add", f"{host}/24", "dev", "cable")
            for link in ("cable", "lo"):
                call("ip", "-n", host, "link", "set", link, "up")
        yield hosts
    finally:
        for host in hosts:
            subprocess.run(["ip", "netns", "delete", host])


def test_across_two_network_namespaces(scan, two_hosts):
    one = reconstruct(write_cxi(scan), "--iterations", 8)
    # In place of ssh. Open MPI tells hosts apart by name.
    agent = Path("enter").resolve()
    agent.write_text(
        "#!/bin/sh\nhost=$1; shift\n"
        'exec ip netns exec $host unshare --uts sh -c "hostname other; $*"\n'
    )
    agent.chmod(0o755)
    inside = ("ip", "netns", "exec", two_hosts[0])
    call(
        *inside, *mpirun(2), "--host", ",".join(two_hosts), "--mca", "plm_rsh_agent", agent,
        "--mca", "btl", "tcp,self", "--mca", "pml", "ob1",
        *command("ptycho", "scan.cxi", "--iterations", 8, "-o", "two.h5"), timeout=120,
    )  # fmt: skip
    assert relative_error(read_result("two.h5").object, one.object) < 1e-4
    cable = next(
        line for line in call(*inside, "cat", "/proc/net/dev").splitlines() if "cable" in line
    )
    assert int(cable.split(":")[1].split()[0]) > 8 * 12 * one.probe.size / 2


def in_wrapper(script):
    """Runs a shell script on two ranks. `fft` in it is a small job."""
    np.save("a", np.ones(8))
    fft = " ".join(command("beamcl", "fft", "a.npy", "-o", "b.npy", "--force"))
    return subprocess.run(
        [*mpirun(2), "sh", "-c", script.replace("fft", fft)],
        capture_output=True,
        text=True,
        env=os.environ | {"BEAMCL_RANK_TIMEOUT": "3"},
        timeout=60,
    )


@pytest.mark.parametrize("flag", ["--version", "--help"])
def test_help_and_version_start_no_mpi(flag):
    done = in_wrapper(f"[ $OMPI_COMM_WORLD_RANK = 0 ] || {command('beamcl')[0]} {flag}")
    assert done.returncode == 0 and "beamcl" in done.stdout


def test_one_rank_of_another_programs_job():
    script = "if [ $OMPI_COMM_WORLD_RANK = 0 ]; then {} fft && touch ended; else {}; fi"
    waiting = "until [ -e ended ]; do sleep 0.1; done"
    done = in_wrapper(script.format("", waiting))
    assert done.returncode != 0 and "BEAMCL_MPI=0" in done.stderr
    assert in_wrapper(script.format("BEAMCL_MPI=0", waiting)).returncode == 0


def test_two_commands_in_one_script():
    done = in_wrapper("fft && fft")
    assert Path("b.npy").exists() and (done.returncode == 0 or "BEAMCL_MPI=0" in done.stderr)


def test_the_launcher_of_another_mpi_is_refused():
    np.save("a", np.ones(8))
    mpich = {"PMI_SIZE": 3, "PMI_RANK": 0}
    message = refusal("fft", "a.npy", "-o", "b.npy", program="beamcl", status=2, env=mpich)
    assert "another MPI" in message and "BEAMCL_MPI=0" in message
