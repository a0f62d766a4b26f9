"""Every step from a number to a word. No sentences: the templates word each code."""
