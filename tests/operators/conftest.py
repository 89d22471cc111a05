from tests.operators._folders import all_operators

# A test that takes one of these arguments runs for each operator that meets its condition.
SELECTIONS = {
    "operator": bool,
    "differentiable": lambda op: op.differentiable,
    "writing": lambda op: op.function.default._schema.is_mutable,
}


def pytest_generate_tests(metafunc):
    for fixture, wanted in SELECTIONS.items():
        if fixture in metafunc.fixturenames:
            metafunc.parametrize(
                fixture, list(filter(wanted, all_operators())), ids=lambda op: op.name
            )
