"""Model adapters, one package for each framework. Only an adapter imports its framework."""
