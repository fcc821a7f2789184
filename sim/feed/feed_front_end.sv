// A front end for simulation only, through which the bench hands whole events to the core. The
// bench has found each packet's time, errors and headers already. This module only puts them into
// the core's structs, so that C++ need not know how those are packed.
//
// A beat shows on streams_o in the cycle after its valid_i.
module feed_front_end
  import hw_pkg::*, engine_pkg::*, front_end_pkg::*;
(
    input protocol_t protocol_i,
    input logic      padded_i,  // See layout_t

    input  logic [Directions-1:0] waiting_i,  // More beats wait, of this event or of later ones
    output logic [Directions-1:0] ready_o,
    input  logic [31:0]           link_state_i[Directions],

    // The event. Its headers are given as the 32-bit words of the matcher's view where they begin.
    input kind_e              kind_i[Directions],
    input errors_t            errors_i[Directions],
    input time_t              time_ns_i[Directions],
    input logic [Anchors-1:0] has_header_i[Directions],
    input logic [7:0]         header_word_i[Directions][Anchors],

    // One of its beats. The last two count the bytes that the matcher sees in it.
    input logic [Directions-1:0]  valid_i,
    input logic [Directions-1:0]  last_i,
    input logic [Directions-1:0]  preview_i,
    input beat_index_t            index_i[Directions],
    input length_t                length_i[Directions],
    input beat_data_t             data_i[Directions],
    input logic [7:0]             packet_bytes_i[Directions],
    input logic [7:0]             payload_bytes_i[Directions],

    input  logic            clk_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input  front_end_ctrl_t ctrl_i,
    /* verilator lint_on UNUSEDSIGNAL */
    output protocol_t       protocol_o,
    output stream_t         streams_o[Directions]
);
  assign protocol_o = protocol_i;
  assign ready_o = ctrl_i.ready;

  for (genvar dir = 0; dir < Directions; dir++) begin : g_direction
    logic [Anchors-1:0] to_come_q;  // The event's headers that have not begun yet

    always_ff @(posedge clk_i) begin
      streams_o[dir].link_state <= $bits(link_state_t)'(link_state_i[dir]);
      streams_o[dir].busy <= ctrl_i.recording && (waiting_i[dir] || valid_i[dir]);
      streams_o[dir].valid <= ctrl_i.recording && valid_i[dir];
      if (valid_i[dir]) begin
        logic [Anchors-1:0] to_come;
        layout_t layout;
        to_come = index_i[dir] == '0 ? has_header_i[dir] : to_come_q;
        layout = '{padded: padded_i, preview: preview_i[dir],
                   in_packet: ~({BeatBytes{1'b1}} << packet_bytes_i[dir]),
                   in_payload: ~({BeatBytes{1'b1}} << payload_bytes_i[dir]), default: '0};
        // The loop ends early, which saves the simulator most of its turns.
        for (int a = 0; a < Anchors && to_come >> a != '0; a++) begin
          if (to_come[a] && 32'(header_word_i[dir][a]) / BeatWords == 32'(index_i[dir])) begin
            layout.begins[a] = 1'b1;
            {layout.in_upper_granules[a], layout.in_odd_granule[a], layout.in_upper_half[a],
             layout.in_odd_word[a]} = 4'(beat_word_t'(header_word_i[dir][a]));
          end
        end
        to_come_q <= to_come & ~layout.begins;
        streams_o[dir].layout <= layout;
        streams_o[dir].beat <= '{first: index_i[dir] == '0, last: last_i[dir], index: index_i[dir],
                                 length: length_i[dir], kind: kind_i[dir], errors: errors_i[dir],
                                 time_ns: time_ns_i[dir], data: data_i[dir], default: '0};
      end
    end
  end
endmodule
