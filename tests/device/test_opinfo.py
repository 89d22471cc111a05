import pytest


@pytest.mark.full
def test_99_percent_of_operators_match_the_cpu(python):
    assert "operators match" in python("opinfo.py").stdout
