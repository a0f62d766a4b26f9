"""Numbers, times and names as a reader sees them, in text and figures alike."""
