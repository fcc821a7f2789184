eth_pkg.sv
eth_checker.sv
eth_frame_checks.sv
eth_loss_gate.sv
eth_mac_framer.sv
eth_mac_front_end.sv
eth_parser.sv
eth_mac_bus_engine.sv
