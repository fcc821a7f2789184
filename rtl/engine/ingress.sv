// Holds one direction's events until the merge has put them in order: bodies in a ring of
// granules, and the rest in a queue.
module ingress
  import hw_pkg::*, engine_pkg::*;
#(
    parameter logic Dir = 1'b0
) (
    input logic clk_i,
    input logic rst_i,
    input logic codes_i,

    // The front end may still send BeatsInFlight beats after ready_o falls.
    input  logic                       beat_valid_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input  beat_t                      beat_i,        // Only comparators need `first` and `index`
    /* verilator lint_on UNUSEDSIGNAL */
    output logic                       ready_o,
    input  logic  [MaxComparators-1:0] hits_i,
    input  words_t                     words_i,

    // As from a timed_queue.
    output logic   event_valid_o,
    output time_t  event_ns_o,
    input  logic   event_pop_i,
    output event_t event_o,
    output words_t words_o,
    output logic   busy_o,         // An event has ended, and has not left

    // As of a granule_ram.
    input  logic                                    read_i,
    input  logic      [                  Banks-1:0] blank_i,
    input  logic      [$clog2(IngressGranules)-1:0] read_address_i,
    output row_t                                    read_banks_o,
    input  granules_t                               free_i
);
  localparam int unsigned BeatsInFlight = 10;
  localparam int unsigned QueueDepth = 512;
  localparam int unsigned AddressBits = $clog2(IngressGranules);
  typedef logic [AddressBits:0] pointer_t;

  pointer_t write_q, event_start_q, freed_q;
  logic [2:0] count;

  // A gap's counts travel in its event, and an empty last beat adds nothing to a body.
  always_comb begin
    count = 3'd0;
    if (beat_valid_i && beat_i.kind != KindGap && !(beat_i.last && beat_i.length[3:0] == '0)) begin
      count = codes_i && is_packet(beat_i.kind) ? 3'(CodedGranules) : 3'd1;
    end
  end

  // The data, and in the next two banks its codes. The fourth bank is not written.
  row_t banks;

  always_comb begin
    for (int bank = 0; bank < Banks; bank++) begin
      logic [1:0] place;
      place = 2'(bank) - write_q[1:0];
      banks[bank] = place == '0 ? beat_i.data :
          place[1] ? beat_i.sideband[GranuleBytes-1:GranuleBytes/2]
                   : beat_i.sideband[GranuleBytes/2-1:0];
    end
  end

  granule_ram #(
      .Granules(IngressGranules)
  ) u_bodies (
      .clk_i,
      .write_count_i  (count),
      .write_address_i(write_q[AddressBits-1:0]),
      .write_banks_i  (banks),
      .read_i,
      .blank_i,
      .read_address_i,
      .read_banks_o
  );

  // An event waits for its comparisons.
  logic [ComparatorCycles-1:0] ended_q;
  event_t ended_event_q;
  logic [$clog2(QueueDepth):0] queued;

  for (genvar i = 1; i < ComparatorCycles; i++) begin : g_wait
    event_t event_q;
    if (i == 1) begin : g_first
      always_ff @(posedge clk_i) if (ended_q[0]) event_q <= ended_event_q;
    end else begin : g_later
      always_ff @(posedge clk_i) if (ended_q[i-1]) event_q <= g_wait[i-1].event_q;
    end
  end

  event_t complete;

  always_comb begin
    complete = g_wait[ComparatorCycles-1].event_q;
    if (is_packet(complete.kind)) complete.detail = hits_i;
  end

  localparam int unsigned UntimedBits = $bits(event_t) - $bits(time_t);
  logic [UntimedBits-1:0] untimed;

  timed_queue #(
      .Width(UntimedBits + $bits(words_t)),
      .Depth(QueueDepth)
  ) u_queue (
      .clk_i,
      .rst_i,
      .push_i   (ended_q[ComparatorCycles-1]),
      .time_ns_i(complete.time_ns),
      .rest_i   ({complete[$high(complete)-:UntimedBits], words_i}),
      .valid_o  (event_valid_o),
      .time_ns_o(event_ns_o),
      .pop_i    (event_pop_i),
      .rest_o   ({untimed, words_o}),
      .level_o  (queued)
  );

  assign event_o = {untimed, time_t'(0)};
  assign busy_o = ended_q != '0 || queued != '0;

  always_ff @(posedge clk_i) begin
    if (beat_valid_i && beat_i.last) begin
      ended_event_q <= '{
          time_ns: beat_i.time_ns,
          kind: beat_i.kind,
          dir: Dir,
          errors: beat_i.errors,
          length: beat_i.kind == KindGap ? '0 : beat_i.length,
          ext: '0,
          detail: beat_i.kind == KindGap ? beat_i.data[$bits(loss_t)-1:0] : '0
      };
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_i) begin
      write_q <= '0;
      event_start_q <= '0;
      freed_q <= '0;
      ended_q <= '0;
      ready_o <= 1'b0;
    end else begin
      assert (pointer_t'(write_q - freed_q) <= pointer_t'(IngressGranules));
      ready_o <= pointer_t'(write_q - freed_q) <
          pointer_t'(IngressGranules - BeatsInFlight * CodedGranules) &&
          32'(queued) < QueueDepth - BeatsInFlight - ComparatorCycles;
      ended_q <= {ended_q[ComparatorCycles-2:0], beat_valid_i && beat_i.last && !beat_i.discard};
      freed_q <= freed_q + pointer_t'(free_i);
      write_q <= write_q + pointer_t'(count);
      if (beat_valid_i && beat_i.last) begin
        if (beat_i.discard) write_q <= event_start_q;
        else event_start_q <= write_q + pointer_t'(count);
      end
    end
  end
endmodule
