"""From a table to forecast windows. The audit engine knows nothing of this package."""
