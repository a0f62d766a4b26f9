"""What may be stored of the data."""

SEVERAL = 5  # windows. With include_windows = false, no stored number describes fewer.
