"""Generates RTL, C, C++ and documentation from the descriptions in spec/."""
