import socket
from concurrent.futures import ThreadPoolExecutor

import pytest


def torchrun(python, request, *options, script="hccl.py"):
    launcher = "from torch.distributed.run import main; main()"
    script = str(request.path.with_name("scripts") / script)
    return python(
        launcher, "--local-addr=127.0.0.1", *options, script, GLOO_SOCKET_IFNAME="lo"
    ).stdout


@pytest.mark.parametrize("ranks", [2, pytest.param(3, marks=pytest.mark.full)])
@pytest.mark.thorough
def test_collectives_and_parallel_training(python, request, ranks):
    meeting = ("--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0")
    output = torchrun(python, request, *meeting, f"--nproc-per-node={ranks}")
    assert output.count("all checks passed") == ranks


@pytest.mark.thorough
def test_fused_products_and_the_rules_for_matmul(python, request):
    meeting = ("--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--nproc-per-node=2")
    output = torchrun(python, request, *meeting, script="parallel_products.py")
    assert output.count("all checks passed") == 2


@pytest.mark.full
def test_two_machines(python, request):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def machine(rank):
        options = ("--nnodes=2", f"--node-rank={rank}", "--master-addr=127.0.0.1")
        return torchrun(python, request, *options, f"--master-port={port}")

    with ThreadPoolExecutor() as machines:
        assert all("all checks passed" in output for output in machines.map(machine, range(2)))


@pytest.mark.thorough
def test_a_dead_or_stuck_rank_fails_the_other(python):
    python("hccl_failures.py", GLOO_SOCKET_IFNAME="lo")
