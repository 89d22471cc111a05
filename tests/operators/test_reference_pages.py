import re

import pytest

import cann_ops_nn  # noqa: F401
from tests.operators._folders import operator_folders


@pytest.mark.parametrize("folder", operator_folders(), ids=lambda folder: folder.name)
def test_the_example_runs(folder):
    examples = re.findall(r"```python\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)
    assert examples
    exec("\n".join(examples), {})
