"""From every analysis's findings to page 1's conclusion, the two verdicts and the release gate."""
