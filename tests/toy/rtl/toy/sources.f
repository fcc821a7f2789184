toy_front_end.sv
toy_bus_engine.sv
