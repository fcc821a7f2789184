// Works out what each slot of a word would mean, both inside a packet and between packets. Which
// of the two applies depends on the slots before it, and is left to ib_framer.
//
// A slot's own symbol is the one on lane 0, which may start a packet or an ordered set. Its content
// is the four symbols after that. Here a packet has the bytes a to f, and S and E are delimiters:
//
//   4X   Lane 0   S  d       Slot 0 has S as its own symbol, and the content a b c d.
//        Lane 1   a  e       Slot 1 has the content e f, and ends the packet.
//        Lane 2   b  f
//        Lane 3   c  E
//
//   1X   Lane 0   S a b c d e f E     Slots 0 and 4 have the same contents as those two. The other
//                                     slots have none, and are said to be consumed.
//
// Content reaches into the next word, so a word's classes come out two steps after it went in.
module ib_slot_classifier
  import hw_pkg::*, engine_pkg::*, ib_line_pkg::*, ib_pkg::*;
(
    input logic clk_i,
    input logic step_i,  // Clock enable: a word of four symbol times arrives

    input symbols_t symbols_i[Lanes],
    input logic     wide_i,            // The link is 4X, not 1X

    output logic                      wide_o,
    output slot_class_t [Symbols-1:0] classes_o,
    output word_codes_t               codes_o
);
  // Each function reads only a part of a symbol.
  /* verilator lint_off UNUSEDSIGNAL */
  function automatic logic [1:0] code_errors(input symbol_t symbol);
    return (2'(symbol.code_error) << ErrorCode) | (2'(symbol.disparity_error) << ErrorDisparity);
  endfunction

  function automatic raw_code_t raw(input symbol_t symbol);
    return '{reserved: '0, disparity_error: symbol.disparity_error,
             code_error: symbol.code_error, code: symbol.code};
  endfunction

  // What four symbols mean inside a packet. An end delimiter ends it and is used up. A start
  // delimiter, a comma or a lost signal breaks it off, and is left for its own slot.
  function automatic slot_class_t classify_content(input symbols_t symbols, input logic wide);
    slot_class_t result;
    symbol_mask_t breaks, ends;
    symbol_mask_t reached;  // The packet has not ended before this symbol
    symbol_mask_t used;  // The symbol belongs to the packet
    result = '0;
    for (int i = 0; i < SlotBytes; i++) begin
      breaks[i] = !symbols[i].present || symbols[i].means.starts || symbols[i].means.comma;
      ends[i]   = breaks[i] || symbols[i].means.ends;
    end
    reached = {ends[2:0] == '0, ends[1:0] == '0, !ends[0], 1'b1};
    used = reached & ~breaks;
    for (int i = 0; i < SlotBytes; i++) begin
      if (used[i]) result.packet_errors |= 4'(code_errors(symbols[i]));
      if (reached[i] && !symbols[i].means.plain) begin
        result.packet_errors[2'(ErrorEbp)] |= symbols[i].means.ends_badly;
        result.packet_errors[2'(ErrorDelimiter)] |= !symbols[i].means.ends;
      end
    end
    result.ends = ends != '0;
    result.count = ends[0] ? 3'd0 : ends[1] ? 3'd1 : ends[2] ? 3'd2 : ends[3] ? 3'd3 : 3'd4;
    result.consumes = wide ? Symbols'(used[3] && ends[3]) : {used[3] && ends[3], used[2:0]};
    result.consumes_if_cut = !wide && symbols[0].means.ends;
    return result;
  endfunction

  // What is wrong with a symbol time between packets. `others` are lanes 1 to 3.
  function automatic logic [2:0] idle_errors(input symbol_t own, input symbol_t [Lanes-2:0] others,
                                             input logic wide);
    logic [1:0] errors;
    logic stray, all_present;
    {errors, stray, all_present} = {code_errors(own), own.means.ends, own.present};
    if (wide) begin
      for (int i = 0; i < Lanes - 1; i++) begin
        errors |= code_errors(others[i]);
        stray |= others[i].means.ends || others[i].means.starts;
        all_present &= others[i].present;
      end
    end
    return all_present ? 3'(errors) | (3'(stray) << ErrorDelimiter) : '0;
  endfunction

  // The ordered set that these symbols make, if they follow a comma.
  function automatic kind_e ordered_set(input symbols_t content);
    if (content[0].means.skip) return KindSkip;
    if (content[1].means.ts1 && content[2].means.ts1 && content[3].means.ts1) return KindTs1;
    if (content[1].means.ts2 && content[2].means.ts2 && content[3].means.ts2) return KindTs2;
    return NoOrderedSet;
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

  symbols_t symbols_q[Lanes];  // The word that is being classified. symbols_i is the next
  logic wide_q;

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      symbol_t [2*Symbols-1:0] lane0;
      lane0 = {symbols_i[0], symbols_q[0]};
      for (int i = 0; i < Symbols; i++) begin
        symbol_t [Lanes-2:0] others;
        symbols_t content;
        slot_class_t slot_class;

        others = {symbols_q[3][i], symbols_q[2][i], symbols_q[1][i]};
        content = wide_q ? {lane0[i+1], others} : lane0[i+1+:SlotBytes];
        slot_class = classify_content(content, wide_q);
        slot_class.starts = lane0[i].means.starts;
        slot_class.starts_data = lane0[i].means.starts_data;
        slot_class.ordered_set = NoOrderedSet;
        if (lane0[i].means.comma) slot_class.ordered_set = ordered_set(lane0[i+1+:SlotBytes]);
        slot_class.start_errors = code_errors(lane0[i]);
        slot_class.idle_errors = idle_errors(lane0[i], others, wide_q);
        // A slot has fewer than four bytes exactly if it ends the packet.
        assert (slot_class.ends == (32'(slot_class.count) < SlotBytes));
        classes_o[i] <= slot_class;
        for (int b = 0; b < SlotBytes; b++) codes_o[i][b] <= raw(content[b]);
      end
      wide_o <= wide_q;
      symbols_q <= symbols_i;
      wide_q <= wide_i;
    end
  end
endmodule
