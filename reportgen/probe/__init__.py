"""All that an audit may ask of a model. A back end answers."""
