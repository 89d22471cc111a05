from tests.operators._folders import all_operators


def pytest_generate_tests(metafunc):
    """`operator` runs a test for every operator; `differentiable`, for those with gradients."""
    for fixture, wanted in ("operator", bool), ("differentiable", lambda op: op.differentiable):
        if fixture in metafunc.fixturenames:
            metafunc.parametrize(
                fixture, list(filter(wanted, all_operators())), ids=lambda op: op.name
            )
