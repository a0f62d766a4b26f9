"""Reading and ablating attention in a graph of operations, whichever framework recorded it."""
