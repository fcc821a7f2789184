// The merge, with a small timed_queue for each of three sources. A tag names each event, and
// travels in its length, its detail and its words.
module engine_cells
  import hw_pkg::*, engine_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input  logic        open_i    [3],  // The source has stamped an event, and has not pushed it
    input  logic        push_i    [3],
    input  time_t       time_ns_i [3],
    input  logic        is_input_i[3],  // The event sets the breakout inputs to its tag's low byte
    input  logic [13:0] tag_i     [3],
    output logic        full_o    [3],

    input  logic        ready_i,
    output logic        valid_o,
    output time_t       time_ns_o,
    output logic [13:0] tag_o,
    output logic [31:0] detail_o,
    output logic [31:0] word_o,
    output logic [ 7:0] ext_o
);
  localparam int unsigned Sources = 3;
  localparam int unsigned Depth = 8;

  logic [Sources-1:0] valid;
  logic [Sources-1:0] busy;
  logic [Sources-1:0] pop;
  time_t times_ns[Sources];
  event_t events[Sources];
  words_t words[Sources];
  event_t merged;
  words_t merged_words;

  for (genvar i = 0; i < Sources; i++) begin : g_source
    logic is_input;
    logic [13:0] tag;
    logic [$clog2(Depth):0] level;

    timed_queue #(.Width(15), .Depth(Depth)) u_queue (
        .clk_i, .rst_i, .push_i(push_i[i]), .time_ns_i(time_ns_i[i]),
        .data_i({is_input_i[i], tag_i[i]}), .valid_o(valid[i]), .time_ns_o(times_ns[i]),
        .pop_i(pop[i]), .data_o({is_input, tag}), .level_o(level));

    assign busy[i] = open_i[i] || level != '0;
    assign full_o[i] = 32'(level) == Depth;
    assign events[i] = '{kind: is_input ? KindInput : KindDataPacket, length: tag, detail: 32'(tag),
                         default: '0};
    assign words[i] = {Extractors{32'(tag)}};
  end

  merge #(.Sources(Sources)) u_merge (
      .clk_i, .rst_i, .valid_i(valid), .busy_i(busy), .time_ns_i(times_ns), .pop_o(pop),
      .event_i(events), .words_i(words), .ready_i, .valid_o, .event_o(merged),
      .words_o(merged_words), .busy_o());

  assign {time_ns_o, tag_o} = {merged.time_ns, merged.length};
  assign {detail_o, ext_o, word_o} = {merged.detail, merged.ext, merged_words[Extractors-1]};
endmodule
