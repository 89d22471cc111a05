"""`python -m ais_bench`: runs an `.om` on a folder of files, and times it."""

import sys

from cann_atc._errors import missing_extra

if message := missing_extra("tqdm"):
    sys.exit(f"[ERROR] {message}")

from ._command import main

sys.exit(main())
