"""Views to PNG: one module for each analysis, under its name, and the charts that they share."""
