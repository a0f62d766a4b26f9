"""One package for each framework. Only a back end imports its framework."""
