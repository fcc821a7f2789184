// The stages that both of Ethernet's receivers end with. None of them can stall.
//
//   eth_parser -> eth_checker -> eth_loss_gate
module eth_frame_checks
  import engine_pkg::*, eth_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input logic        valid_i,
    input frame_beat_t beat_i,  // Without the FCS

    input  logic    ready_i,
    output logic    valid_o,
    output beat_t   beat_o,
    output layout_t layout_o,
    output logic    busy_o
);
  logic parsed_valid;
  frame_beat_t parsed;
  headers_t headers;

  logic checked_valid;
  frame_beat_t checked;
  layout_t checked_layout;

  logic [2:0] stages_busy;

  assign busy_o = stages_busy != '0;

  eth_parser u_parser (
      .clk_i,
      .rst_i,
      .valid_i,
      .beat_i,
      .valid_o  (parsed_valid),
      .beat_o   (parsed),
      .headers_o(headers),
      .busy_o   (stages_busy[0])
  );

  eth_checker u_checker (
      .clk_i,
      .rst_i,
      .valid_i  (parsed_valid),
      .beat_i   (parsed),
      .headers_i(headers),
      .valid_o  (checked_valid),
      .beat_o   (checked),
      .layout_o (checked_layout),
      .busy_o   (stages_busy[1])
  );

  eth_loss_gate u_gate (
      .clk_i,
      .rst_i,
      .valid_i (checked_valid),
      .beat_i  (checked),
      .layout_i(checked_layout),
      .ready_i,
      .valid_o,
      .beat_o,
      .layout_o,
      .busy_o  (stages_busy[2])
  );
endmodule
