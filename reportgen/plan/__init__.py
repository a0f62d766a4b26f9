"""Which windows, donors and pairs an audit uses. Nothing here needs a model."""
