// The queue in which events wait for the state machine, together with their extracted numbers.
//
// One stage before the queue applies the rules that hold in every state: `restart on`, `drop` and
// `keep`. That keeps them out of the state machine's loop. The numbers have a FIFO of their own,
// because they come earlier than their event.
module event_queue
  import hw_pkg::*, engine_pkg::*, sequencer_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input sequencer_rules_t     rules_i,
    input logic                 button_triggers_i,
    input logic [MaxEvents-1:0] bubble_events_i,  // An empty cycle must follow a match of these

    input logic   numbers_valid_i,
    input words_t numbers_i,

    // EventsInFlight more may come after ready_o falls.
    input  logic                 valid_i,
    input  event_t               event_i,
    input  logic [MaxEvents-1:0] matches_i,
    input  demand_t              demand_i,
    output logic                 ready_o,

    output logic           valid_o,
    output matched_event_t event_o,
    output words_t         numbers_o,
    input  logic           pop_i,  // Only with valid_o
    output logic           busy_o
);
  localparam int unsigned EventsInFlight = 8 + PairLatency;
  localparam int unsigned Depth = 32;

  logic valid_q;
  matched_event_t event_q;
  logic numbers_valid;
  logic [$clog2(Depth):0] events_level;
  logic [$clog2(Depth):0] numbers_level;

  assign busy_o = valid_q || events_level != '0;

  always_ff @(posedge clk_i) begin
    ready_o <= 32'(events_level) < Depth - EventsInFlight;
    valid_q <= valid_i && !rst_i;
    if (valid_i) begin
      event_q <= '{
          needs_bubble: (matches_i & bubble_events_i) != '0,
          drop: (matches_i & rules_i.drop_events) != '0,
          kept_bytes: is_packet(event_i.kind) && (matches_i & rules_i.keep_events) != '0 ?
              truncate(event_i.length, rules_i.keep_bytes) : event_i.length,
          match: '{
              restart: (matches_i & rules_i.restart_events) != '0,
              button_trigger: event_i.kind == KindButton && button_triggers_i,
              pass: PassOnly,
              access: '0,
              expressions: matches_i
          },
          demand: demand_i,
          evt: event_i
      };
    end

    // An event's numbers are never later than the event.
    assert (rst_i || !valid_o || numbers_valid);
    assert (rst_i || events_level <= numbers_level);
  end

  sync_fifo #(
      .Width($bits(matched_event_t)),
      .Depth(Depth)
  ) u_events (
      .clk_i,
      .rst_i,
      .push_i (valid_q),
      .data_i (event_q),
      .valid_o,
      .data_o (event_o),
      .pop_i,
      .level_o(events_level)
  );

  sync_fifo #(
      .Width($bits(words_t)),
      .Depth(Depth)
  ) u_numbers (
      .clk_i,
      .rst_i,
      .push_i (numbers_valid_i),
      .data_i (numbers_i),
      .valid_o(numbers_valid),
      .data_o (numbers_o),
      .pop_i,
      .level_o(numbers_level)
  );
endmodule
