# The controller's clock and crossings. tools/synth takes them from this file.

create_clock -name controller -period 41.667 [get_ports clk_i]

# These go into a cdc_sync, each on its own.
set_false_path -from [get_ports {button_i engine_ready_i engine_recording_i engine_triggered_i}]
