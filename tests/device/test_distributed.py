import pytest


def torchrun(python, script, *options):
    launcher = "from torch.distributed.run import main; main()"
    network = ("--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1")
    return python(launcher, *network, *options, script, GLOO_SOCKET_IFNAME="lo")


@pytest.mark.parametrize("ranks", [2, pytest.param(3, marks=pytest.mark.full)])
def test_collectives_and_parallel_training(python, request, ranks):
    script = request.path.with_name("scripts") / "hccl.py"
    result = torchrun(python, str(script), f"--nproc-per-node={ranks}")
    assert result.stdout.count("all checks passed") == ranks


def test_a_dead_or_stuck_rank_fails_the_other(python):
    python("hccl_failures.py", GLOO_SOCKET_IFNAME="lo")
