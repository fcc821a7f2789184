upli_pkg.sv
upli_framer.sv
upli_front_end.sv
upli_bus_engine.sv
