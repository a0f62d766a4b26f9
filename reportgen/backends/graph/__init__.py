"""Reading and gating attention in a graph of operations, whichever framework recorded it."""
