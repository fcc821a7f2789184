# The BusEngine's clocks and crossings for 10G. Divide the times by 2.5 for 25G, and by 4 for 40G.
# tools/synth takes its clocks, pins and limits from this file.

create_clock -name core -period 11.875 [get_ports clk_i]
create_clock -name rx0 -period 12.412 [get_ports rx0_clk_i]
create_clock -name rx1 -period 12.412 [get_ports rx1_clk_i]

# All other ports belong to the core clock.
set_input_delay -clock rx0 0 [get_ports {rx0_bits_i rx0_signal_i}]
set_input_delay -clock rx1 0 [get_ports {rx1_bits_i rx1_signal_i}]

# These go into a cdc_sync, each on its own.
set_false_path -from [get_ports {button_i trigger_in_i stop_i ext_i}]

# A cdc_stream's Gray-coded pointer. Its bits must not overtake each other, so the clocks are not
# declared asynchronous, which would drop this limit. Its ring is a block RAM with two clocks.
set_max_delay 11.875 -from [get_clocks rx0] -to [get_clocks core]
set_max_delay 11.875 -from [get_clocks rx1] -to [get_clocks core]
set_false_path -hold -from [get_clocks {rx0 rx1}] -to [get_clocks core]

# Only a bench skips time.
set_case_analysis 0 [get_ports time_step_ns_i]
set_false_path -to [get_ports wake_ns_o]
