# The clocks and crossings of a top that `ibscope probe generate` wrote. In your design, put in your
# own clocks and their periods. If both are the same clock, it needs none of this.

create_clock -name core -period 20.0 [get_ports scope_clk]
create_clock -name bus -period 10.0 [get_ports clk]

# These go into a cdc_sync, each on its own.
set_false_path -from [get_ports {scope_trigger_in scope_ext}]

# The queues' pointers and the bus's time are Gray-coded. Their bits must not overtake each other,
# so each crossing is limited to the shorter period. Do not declare the clocks asynchronous, which
# would drop this limit. With Vivado, add -datapath_only.
set_max_delay 10.0 -from [get_clocks bus] -to [get_clocks core]
set_max_delay 10.0 -from [get_clocks core] -to [get_clocks bus]
set_false_path -hold -from [get_clocks bus] -to [get_clocks core]
set_false_path -hold -from [get_clocks core] -to [get_clocks bus]
