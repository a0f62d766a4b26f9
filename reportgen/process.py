"""An audit borrows settings that the whole process shares, such as warning filters and torch's choice of kernels."""

import threading

# Two threads that saved and restored them in turns would leave each other's behind, so one waits for the other.
BORROWING = threading.RLock()
