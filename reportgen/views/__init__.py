"""What each section shows, ready to print or plot. A caption and its figure read the same view."""
