"""Runs a Linux guest that has the simulated card; tools/vm starts it."""
