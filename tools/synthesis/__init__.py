"""The steps of tools/synth that lie between Yosys and nextpnr, and after them."""
