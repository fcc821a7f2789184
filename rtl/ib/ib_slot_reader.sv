// Works out what each symbol time of a word would mean, without knowing whether a packet is open.
//
// Each symbol time is a slot. A slot looks at its own symbol on lane 0, which may start something,
// and at the four symbols after it, which are a packet's next four bytes. On a 4X link those are
// lanes 1 to 3 and the next lane 0. On a 1X link they are the next four on lane 0.
module ib_slot_reader
  import hw_pkg::*, engine_pkg::*, ib_line_pkg::*, ib_pkg::*;
(
    input logic clk_i,
    input logic step_i,

    input symbols_t symbols_i[Lanes],
    input logic     wide_i,

    output logic                      wide_o,
    output reading_t    [Symbols-1:0] readings_o,
    output slot_data_t                data_o,
    output slot_codes_t               codes_o
);
  // Each function reads only a part of a symbol.
  /* verilator lint_off UNUSEDSIGNAL */
  function automatic logic is_control(input symbol_t symbol, input int unsigned value);
    return symbol.present && symbol.control && symbol.value == value[7:0];
  endfunction

  function automatic logic is_data(input symbol_t symbol, input int unsigned value);
    return symbol.present && !symbol.control && !symbol.code_error && symbol.value == value[7:0];
  endfunction

  function automatic errors_t code_errors(input symbol_t symbol);
    return (symbol.code_error ? error_bit(ErrorCode) : '0) |
        (symbol.disparity_error ? error_bit(ErrorDisparity) : '0);
  endfunction

  function automatic raw_code_t raw(input symbol_t symbol);
    return '{reserved: '0, disparity_error: symbol.disparity_error,
             code_error: symbol.code_error, code: symbol.code};
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

  function automatic logic starts_packet(input symbol_t symbol);
    return is_control(symbol, Sdp) || is_control(symbol, Slp);
  endfunction

  function automatic logic ends_packet(input symbol_t symbol);
    return is_control(symbol, Egp) || is_control(symbol, Ebp);
  endfunction

  function automatic logic all_data(input symbol_t [2:0] symbols, input int unsigned value);
    return is_data(symbols[0], value) && is_data(symbols[1], value) && is_data(symbols[2], value);
  endfunction

  // What four symbols mean inside a packet.
  typedef struct packed {
    logic ends;
    each_symbol_t used;  // An end delimiter is used up, but not what starts something else
    logic [2:0] count;
    errors_t errors;
  } content_t;

  function automatic content_t read_content(input symbols_t symbols);
    content_t result;
    result = '{count: 3'(SlotBytes), default: '0};
    for (int i = 0; i < SlotBytes; i++) begin
      if (!result.ends) begin
        result.used[i] = 1'b1;
        if (symbols[i].present && !symbols[i].control) begin
          result.errors |= code_errors(symbols[i]);
        end else if (ends_packet(symbols[i])) begin
          result.errors |= code_errors(symbols[i]);
          if (is_control(symbols[i], Ebp)) result.errors |= error_bit(ErrorEbp);
          result.ends  = 1'b1;
          result.count = 3'(i);
        end else begin
          result.errors |= error_bit(ErrorDelimiter);
          if (!symbols[i].present || starts_packet(symbols[i]) || is_control(symbols[i], Com)) begin
            result.used[i] = 1'b0;
            result.ends = 1'b1;
            result.count = 3'(i);
          end else begin
            result.errors |= code_errors(symbols[i]);
          end
        end
      end
    end
    return result;
  endfunction

  // What is wrong with a symbol time between packets. `others` are lanes 1 to 3.
  function automatic errors_t idle_errors(input symbol_t own, input symbol_t [Lanes-2:0] others,
                                          input logic wide);
    errors_t result;
    logic whole;
    result = code_errors(own) | (ends_packet(own) ? error_bit(ErrorDelimiter) : '0);
    whole  = own.present;
    if (wide) begin
      for (int i = 0; i < Lanes - 1; i++) begin
        result |= code_errors(others[i]);
        if (ends_packet(others[i]) || starts_packet(others[i])) result |= error_bit(ErrorDelimiter);
        whole &= others[i].present;
      end
    end
    return whole ? result : '0;
  endfunction

  // The ordered set that these symbols after a comma make; a line error stands for none.
  function automatic kind_e ordered_set(input symbols_t after);
    if (is_control(after[0], Skp)) return KindSkip;
    if (all_data(after[3:1], Ts1Id)) return KindTs1;
    if (all_data(after[3:1], Ts2Id)) return KindTs2;
    return KindLineError;
  endfunction

  symbols_t symbols_q[Lanes];
  logic wide_q;

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      symbol_t [2*Symbols-1:0] serial;
      serial = {symbols_i[0], symbols_q[0]};
      for (int i = 0; i < Symbols; i++) begin
        symbols_t after;
        /* verilator lint_off UNUSEDSIGNAL */
        content_t content;  // Has none of the later errors
        /* verilator lint_on UNUSEDSIGNAL */
        reading_t reading;

        after = wide_q ? {serial[i+1], symbols_q[3][i], symbols_q[2][i], symbols_q[1][i]} :
            serial[i+1+:SlotBytes];
        content = read_content(after);
        reading = '0;
        reading.starts = starts_packet(serial[i]);
        reading.starts_data = is_control(serial[i], Sdp);
        reading.ends = content.ends;
        reading.count = content.count;
        if (wide_q) reading.covers[0] = content.used[SlotBytes-1] && content.ends;
        else reading.covers = content.ends ? content.used : content.used >> 1;
        reading.covers_if_cut = !wide_q && ends_packet(after[0]);
        reading.ordered_set = is_control(serial[i], Com) ? ordered_set(serial[i+1+:SlotBytes]) :
            KindLineError;
        reading.start_errors = 2'(code_errors(serial[i]));
        reading.packet_errors = 4'(content.errors);
        reading.idle_errors = 3'(idle_errors(serial[i], after[Lanes-2:0], wide_q));
        readings_o[i] <= reading;
        for (int b = 0; b < SlotBytes; b++) begin
          data_o[i][8*b+:8] <= after[b].value;
          codes_o[i][b] <= raw(after[b]);
        end
      end
      wide_o <= wide_q;
      symbols_q <= symbols_i;
      wide_q <= wide_i;
    end
  end
endmodule
