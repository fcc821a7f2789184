"""Mutation testing of the RTL; see tools/mutate."""
