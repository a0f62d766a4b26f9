"""Results to an archive, and archives of every format back to results."""
