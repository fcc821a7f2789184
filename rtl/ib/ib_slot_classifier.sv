// Works out what each symbol time of a word would mean, without knowing whether a packet is open.
//
// Each symbol time is a slot. A slot looks at its own symbol on lane 0, which may start something,
// and at the four symbols after it, which are a packet's next four bytes. On a 4X link those are
// lanes 1 to 3 and the next lane 0. On a 1X link they are the next four on lane 0.
module ib_slot_classifier
  import hw_pkg::*, engine_pkg::*, ib_line_pkg::*, ib_pkg::*;
(
    input logic clk_i,
    input logic step_i,

    input symbols_t symbols_i[Lanes],
    input logic     wide_i,

    output logic                      wide_o,
    output reading_t    [Symbols-1:0] readings_o,
    output slot_codes_t               codes_o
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

  // Inside a packet. An end delimiter is used up, but not a symbol that starts something else.
  function automatic reading_t read_content(input symbols_t symbols, input logic wide);
    reading_t result;
    each_symbol_t breaks, ends, reached, used;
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
    result.covers = wide ? Symbols'(used[3] && ends[3]) : {used[3] && ends[3], used[2:0]};
    result.covers_if_cut = !wide && symbols[0].means.ends;
    return result;
  endfunction

  // What is wrong with a symbol time between packets. `others` are lanes 1 to 3.
  function automatic logic [2:0] idle_errors(input symbol_t own, input symbol_t [Lanes-2:0] others,
                                             input logic wide);
    logic [1:0] errors;
    logic stray, whole;
    {errors, stray, whole} = {code_errors(own), own.means.ends, own.present};
    if (wide) begin
      for (int i = 0; i < Lanes - 1; i++) begin
        errors |= code_errors(others[i]);
        stray |= others[i].means.ends || others[i].means.starts;
        whole &= others[i].present;
      end
    end
    return whole ? 3'(errors) | (3'(stray) << ErrorDelimiter) : '0;
  endfunction

  // The ordered set that these symbols after a comma make; a line error stands for none.
  function automatic kind_e ordered_set(input symbols_t after);
    if (after[0].means.skip) return KindSkip;
    if (after[1].means.ts1 && after[2].means.ts1 && after[3].means.ts1) return KindTs1;
    if (after[1].means.ts2 && after[2].means.ts2 && after[3].means.ts2) return KindTs2;
    return KindLineError;
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

  symbols_t symbols_q[Lanes];
  logic wide_q;

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      symbol_t [2*Symbols-1:0] serial;
      serial = {symbols_i[0], symbols_q[0]};
      for (int i = 0; i < Symbols; i++) begin
        symbol_t [Lanes-2:0] others;
        symbols_t after;
        reading_t reading;

        others = {symbols_q[3][i], symbols_q[2][i], symbols_q[1][i]};
        after = wide_q ? {serial[i+1], others} : serial[i+1+:SlotBytes];
        reading = read_content(after, wide_q);
        reading.starts = serial[i].means.starts;
        reading.starts_data = serial[i].means.starts_data;
        reading.ordered_set = KindLineError;
        if (serial[i].means.comma) reading.ordered_set = ordered_set(serial[i+1+:SlotBytes]);
        reading.start_errors = code_errors(serial[i]);
        reading.idle_errors = idle_errors(serial[i], others, wide_q);
        readings_o[i] <= reading;
        for (int b = 0; b < SlotBytes; b++) codes_o[i][b] <= raw(after[b]);
      end
      wide_o <= wide_q;
      symbols_q <= symbols_i;
      wide_q <= wide_i;
    end
  end
endmodule
