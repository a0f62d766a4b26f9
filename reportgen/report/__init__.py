"""The views that span analyses: page 1, the tables of checks and inputs, and the names that all sections share."""
