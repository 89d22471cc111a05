"""For the tests in `tests/` and in the operators' folders alike."""

import signal

# A shell starts a background job with Ctrl-C ignored, which the children that tests interrupt would
# inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
