// Finds packets, ordered sets and line errors among the symbols.
//
// Each symbol time of a word is a slot. A slot looks at its own symbol on lane 0, which may start
// something, and at the four symbols after it, which are a packet's next four bytes. On a 4X link
// those are lanes 1 to 3 and the next lane 0. On a 1X link they are the next four on lane 0, and
// the slots that they cover are passed over.
module ib_framer
  import hw_pkg::*, engine_pkg::*, ib_line_pkg::*, ib_pkg::*;
(
    input logic clk_i,
    input logic rst_i,
    input logic step_i,

    input symbols_t    symbols_i[Lanes],
    input logic        wide_i,
    input link_state_t state_i,
    input logic        report_i,          // When this falls, send the link's state, changed or not

    output logic                                    valid_o,
    output slot_t     [Symbols-1:0]                 slots_o,
    output logic      [Symbols-1:0][8*SlotBytes-1:0] data_o,
    output raw_code_t [Symbols-1:0][  SlotBytes-1:0] codes_o
);
  localparam int unsigned MaxSlots = MaxPacketBytes / SlotBytes;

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
    logic proper;  // By an end delimiter, which is used up; otherwise by what starts something else
    logic [2:0] count;
    errors_t errors;
  } content_t;

  function automatic content_t read_content(input symbols_t symbols);
    content_t result;
    result = '{count: 3'(SlotBytes), default: '0};
    for (int i = 0; i < SlotBytes; i++) begin
      if (!result.ends) begin
        if (symbols[i].present && !symbols[i].control) begin
          result.errors |= code_errors(symbols[i]);
        end else if (ends_packet(symbols[i])) begin
          result.errors |= code_errors(symbols[i]);
          if (is_control(symbols[i], Ebp)) result.errors |= error_bit(ErrorEbp);
          result.ends   = 1'b1;
          result.proper = 1'b1;
          result.count  = 3'(i);
        end else begin
          result.errors |= error_bit(ErrorDelimiter);
          if (!symbols[i].present || starts_packet(symbols[i]) || is_control(symbols[i], Com)) begin
            result.ends  = 1'b1;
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
  logic wide_q, open_q, report_q;
  kind_e kind_q;
  logic [SlotBits-1:0] slots_q;  // Of the open packet
  logic [2:0] pass_q;  // Slots to pass over
  link_state_t reported_q;

  always_ff @(posedge clk_i) begin
    valid_o <= 1'b0;
    if (step_i) begin
      symbol_t [2*Symbols-1:0] serial;
      logic open, report, any;
      kind_e kind;
      logic [SlotBits-1:0] slots;
      logic [2:0] pass;
      errors_t line_errors;
      each_symbol_t line_error_slot;
      slot_t [Symbols-1:0] found;

      serial = {symbols_i[0], symbols_q[0]};
      open = open_q;
      kind = kind_q;
      slots = slots_q;
      pass = pass_q;
      report = !report_i && (report_q || state_i != reported_q);
      line_errors = '0;
      line_error_slot = '0;
      any = 1'b0;

      for (int i = 0; i < Symbols; i++) begin
        symbols_t after;
        content_t content;
        slot_t slot;
        errors_t errors;

        after = wide_q ? {serial[i+1], symbols_q[3][i], symbols_q[2][i], symbols_q[1][i]} :
            serial[i+1+:SlotBytes];
        slot = '0;
        if (pass != '0) begin
          pass--;
        end else if (open || starts_packet(serial[i])) begin
          content = read_content(after);
          if (!open) begin
            kind = is_control(serial[i], Sdp) ? KindDataPacket : KindLinkPacket;
            slots = '0;
            content.errors |= code_errors(serial[i]);
          end
          if (slots == SlotBits'(MaxSlots)) begin
            content.errors = error_bit(ErrorLength);
            content.proper &= content.count == '0;
            content.ends  = 1'b1;
            content.count = '0;
          end
          slot = '{valid: 1'b1, first: !open, last: content.ends, discard: 1'b0, place: slots[1:0],
                   count: content.count, kind: kind, errors: content.errors};
          for (int b = 0; b < SlotBytes; b++) begin
            data_o[i][8*b+:8] <= 3'(b) < content.count ? after[b].value : '0;
            codes_o[i][b] <= 3'(b) < content.count ? raw(after[b]) : '0;
          end
          if (wide_q) pass = 3'(content.proper && content.count == 3'(SlotBytes - 1));
          else pass = content.ends ? content.count + 3'(content.proper) : 3'(SlotBytes - 1);
          open = !content.ends;
          slots++;
        end else begin
          errors = idle_errors(serial[i], after[Lanes-2:0], wide_q);
          slot.kind = KindLineError;
          if (is_control(serial[i], Com)) slot.kind = ordered_set(serial[i+1+:SlotBytes]);
          if (slot.kind != KindLineError) begin
            slot.valid  = 1'b1;
            slot.errors = errors;
          end else if (report && errors == '0) begin
            slot.valid = 1'b1;
            slot.kind = KindLinkState;
            slot.count = 3'($bits(state_i) / 8);
            data_o[i] <= 32'(state_i);
            reported_q <= state_i;
            report_q <= 1'b0;
            report = 1'b0;
          end else begin
            // A word makes at most one line error, so that noise cannot crowd out packets.
            if (errors != '0 && line_error_slot == '0) line_error_slot[i] = 1'b1;
            line_errors |= errors;
          end
          slot.first = slot.valid;
          slot.last  = slot.valid;
        end
        found[i] = slot;
        any |= slot.valid;
      end

      for (int i = 0; i < Symbols; i++) begin
        if (line_error_slot[i]) begin
          found[i] = '{valid: 1'b1, first: 1'b1, last: 1'b1, kind: KindLineError,
                       errors: line_errors, default: '0};
        end
      end
      valid_o <= any || line_error_slot != '0;
      slots_o <= found;
      open_q <= open;
      kind_q <= kind;
      slots_q <= slots;
      pass_q <= pass;
      symbols_q <= symbols_i;
      wide_q <= wide_i;
    end
    if (report_i) report_q <= 1'b1;
    if (rst_i) begin
      open_q <= 1'b0;
      pass_q <= '0;
    end
  end
endmodule
