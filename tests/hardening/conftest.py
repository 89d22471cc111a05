from tests.atc.conftest import _in_scratch_folder, collect_ignore_glob  # noqa: F401
