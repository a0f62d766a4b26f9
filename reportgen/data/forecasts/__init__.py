"""Read a table of stored forecasts, in the layout of any library, hub or spreadsheet."""
