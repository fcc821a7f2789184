// Holds one input's events until the merge has put them in order.
//
// Each beat's data goes straight into a ring buffer, where it stays until the copier frees it. With
// the last beat, the event's description enters a delay line, in which it waits for the results of
// the comparators. Both then go into the queue that the merge reads.
//
//     freed_q               event_start_q           write_q
//   -----|-- complete events -----|-- the open event --|----- free -----
module ingress
  import hw_pkg::*, engine_pkg::*;
#(
    parameter logic Dir = 1'b0,
    parameter bit Lean = 1'b0  // It keeps no sideband, and the copier reads one granule a cycle
) (
    input logic clk_i,
    input logic rst_i,
    input logic record_sideband_i,

    // The front end may still send BeatsInFlight beats after ready_o falls.
    input  logic  beat_valid_i,
    input  beat_t beat_i,
    output logic  ready_o,

    // From the comparators, ComparatorLatency cycles after a packet's last beat.
    input logic [MaxComparators-1:0] hits_i,
    input words_t                    words_i,

    // To the merge. The oldest event shows its time, and the rest comes in the cycle after the pop.
    output logic   event_valid_o,
    output time_t  event_ns_o,
    input  logic   event_pop_i,
    output event_t event_o,
    output words_t words_o,
    output logic   busy_o,  // A complete event has not left yet

    // The copier's port to the ring, which is a granule_ram. A lean one has one bank, bank 0.
    input  logic             read_i,
    input  logic [Banks-1:0] blank_i,
    input  ingress_address_t read_address_i,
    output row_t             read_banks_o,
    input  granules_t        free_i  // So many of the oldest granules are no longer needed
);
  localparam int unsigned BeatsInFlight = 10;
  localparam int unsigned QueueDepth = 512;
  localparam int unsigned Granules = Lean ? LeanIngressGranules : IngressGranules;

  // The ring of bodies.

  typedef logic [$bits(ingress_address_t):0] pointer_t;  // One more bit tells full from empty

  pointer_t write_q;
  pointer_t event_start_q;
  pointer_t freed_q;
  pointer_t used;
  beat_count_t last_bytes;
  row_count_t write_count;

  assign used = write_q - freed_q;
  assign last_bytes = beat_count_t'(beat_i.length);

  // A gap has no body, since its counts travel in the event. An empty last beat adds nothing.
  always_comb begin
    write_count = '0;
    if (beat_valid_i && beat_i.kind != KindGap && !(beat_i.last && last_bytes == '0)) begin
      write_count = row_count_t'(BeatGranules);
      if (IsWide && beat_i.last) begin
        write_count = row_count_t'(body_granules(length_t'(last_bytes), 1'b0));
      end
      if (record_sideband_i && is_packet(beat_i.kind)) begin
        write_count = row_count_t'(GranulesWithSideband);
      end
    end
  end

  if (Lean) begin : g_one_bank
    logic unused;

    assign unused = ^{blank_i, read_address_i, beat_i.sideband};
    assign read_banks_o[Banks-1:1] = '0;

    two_port_ram #(
        .Width($bits(granule_t)),
        .Depth(Granules)
    ) u_bodies (
        .clk_i,
        .write_i        (write_count != '0),
        .write_address_i($clog2(Granules)'(write_q)),
        .write_data_i   (granule_t'(beat_i.data)),
        .read_i,
        .read_address_i ($clog2(Granules)'(read_address_i)),
        .read_data_o    (read_banks_o[0])
    );
  end else begin : g_banks
    granule_t [BeatGranules-1:0] granules;
    row_t write_banks;

    assign granules = beat_i.data;

    // A beat fills up to four granules from write_q on: those of a wide beat, or the data of a
    // narrow one and the two halves of its sideband. So every fourth bank is offered the same.
    always_comb begin
      for (int bank = 0; bank < Banks; bank++) begin
        logic [1:0] offset;
        offset = 2'(bank) - write_q[1:0];
        if (IsWide) write_banks[bank] = granules[32'(offset)%BeatGranules];
        else if (offset == '0) write_banks[bank] = granules[0];
        else if (offset[1]) write_banks[bank] = beat_i.sideband[GranuleBytes-1:GranuleBytes/2];
        else write_banks[bank] = beat_i.sideband[GranuleBytes/2-1:0];
      end
    end

    granule_ram #(
        .Granules(Granules)
    ) u_bodies (
        .clk_i,
        .write_count_i  (write_count),
        .write_address_i(ingress_address_t'(write_q)),
        .write_banks_i  (write_banks),
        .read_i,
        .blank_i,
        .read_address_i,
        .read_banks_o
    );
  end

  always_ff @(posedge clk_i) begin
    if (rst_i) begin
      write_q <= '0;
      event_start_q <= '0;
      freed_q <= '0;
    end else begin
      freed_q <= freed_q + pointer_t'(free_i);
      write_q <= write_q + pointer_t'(write_count);
      if (beat_valid_i && beat_i.last) begin
        if (beat_i.discard) write_q <= event_start_q;
        else event_start_q <= write_q + pointer_t'(write_count);
      end

      // The ring never overflows, and the copier frees only complete events.
      assert (used <= pointer_t'(Granules));
      assert (pointer_t'(event_start_q - freed_q) <= used);
      // A first beat has the number 0, and every beat but the last is full.
      assert (!beat_valid_i || !beat_i.first || beat_i.index == '0);
      assert (!beat_valid_i || beat_i.last || last_bytes == '0);
    end
  end

  // The delay line.

  logic [ComparatorLatency-1:0] delay_valid_q;
  event_t complete;  // The event at its end, with the comparators' results

  always_ff @(posedge clk_i) begin
    delay_valid_q <= {delay_valid_q[ComparatorLatency-2:0],
                      beat_valid_i && beat_i.last && !beat_i.discard};
    if (rst_i) delay_valid_q <= '0;
  end

  for (genvar i = 0; i < ComparatorLatency; i++) begin : g_delay
    event_t event_q;

    if (i == 0) begin : g_first
      always_ff @(posedge clk_i) begin
        if (beat_valid_i && beat_i.last) begin
          event_q <= '{
              kind: beat_i.kind,
              dir: Dir ^ beat_i.reversed,
              source: Dir,
              carried: beat_i.carried,
              errors: beat_i.errors,
              length: beat_i.kind == KindGap ? '0 : beat_i.length,
              ext: '0,
              detail: beat_i.kind == KindGap ? beat_i.data[$bits(loss_t)-1:0] : '0,
              time_ns: beat_i.time_ns
          };
        end
      end
    end else begin : g_later
      always_ff @(posedge clk_i) if (delay_valid_q[i-1]) event_q <= g_delay[i-1].event_q;
    end
  end

  always_comb begin
    complete = g_delay[ComparatorLatency-1].event_q;
    if (is_packet(complete.kind)) complete.detail = hits_i;
  end

  // The queue. It holds the time, which is the last field of an event, apart from the rest.

  localparam int unsigned UntimedBits = $bits(event_t) - $bits(time_t);

  logic [UntimedBits-1:0] untimed;
  logic [$clog2(QueueDepth):0] queue_level;

  timed_queue #(
      .Width(UntimedBits + $bits(words_t)),
      .Depth(QueueDepth)
  ) u_queue (
      .clk_i,
      .rst_i,
      .push_i   (delay_valid_q[ComparatorLatency-1]),
      .time_ns_i(complete.time_ns),
      .data_i   ({complete[$high(complete)-:UntimedBits], words_i}),
      .valid_o  (event_valid_o),
      .time_ns_o(event_ns_o),
      .pop_i    (event_pop_i),
      .data_o   ({untimed, words_o}),
      .level_o  (queue_level)
  );

  assign event_o = {untimed, time_t'(0)};
  assign busy_o = delay_valid_q != '0 || queue_level != '0;

  // Each beat in flight may fill so many granules, and may be a whole event.
  localparam int unsigned MostPerBeat = IsWide ? BeatGranules : GranulesWithSideband;

  always_ff @(posedge clk_i) begin
    ready_o <= !rst_i && 32'(used) < Granules - BeatsInFlight * MostPerBeat &&
        32'(queue_level) < QueueDepth - BeatsInFlight - ComparatorLatency;
  end
endmodule
