// A hash table in block RAM that looks up one key and makes one write in every cycle.
//
// It has KeyWays banks, each with a hash function of its own, so a key has one possible slot in
// each bank. A new key takes the first that is free. With 3.5 slots for each of `Keys`, it is
// very rare that none is.
//
// A lookup begins five cycles before its step is applied, and the steps ahead of it still write in
// that time. So each lookup carries a view of its slots through the stages, and every write updates
// all views. The stages are those of the pass_scheduler and of the state_machine.
//
// A wipe takes one cycle. Each slot holds the generation in which it was written, and a wipe starts
// a new generation. It also empties one row of each bank, so that every slot has been emptied
// before its generation comes round again. There is no reset: the banks must start as zeros.
module key_lookup
  import hw_pkg::*, sequencer_pkg::*;
#(
    parameter int unsigned Keys = MaxKeys,
    localparam int unsigned RowBits = $clog2(Keys / 2),
    localparam int unsigned SlotBits = $clog2(KeyWays) + RowBits  // {bank, row}
) (
    input logic clk_i,
    input logic enable_i,  // Without it, nothing changes and the outputs are undefined

    input logic advance_i,    // The stages up to Prepare move on
    input key_t key_i,        // Of the pass in Select
    input logic streaming_i,  // The state machine's phase is Stream
    input logic waiting_i,    // It is TimeOut or Settle
    input logic retrying_i,   // It is Retry

    // The step in Decide is for this slot, and not for the key of the event that waits.
    input logic                expiring_i,
    input logic [SlotBits-1:0] expiring_slot_i,
    input key_t                expiring_key_i,

    // These are as the step in Apply leaves them.
    output logic   has_free_slot_o,  // For the key of the event in Decide
    // The entry of the event that is in Decide in the next cycle.
    output logic   next_found_o,
    output value_t next_value_o,
    output logic   next_same_key_o,  // It has the key of the step that is in Decide now

    // The step in Apply. At most one of the first three is set.
    input  logic                store_i,
    input  logic                erase_i,
    input  logic                wipe_i,
    input  value_t              value_i,
    output key_t                key_o,
    output logic [SlotBits-1:0] slot_o
);
  typedef logic [RowBits-1:0] row_number_t;
  typedef logic [$clog2(KeyWays)-1:0] way_t;
  typedef logic [KeyWays-1:0] ways_t;
  typedef row_number_t [KeyWays-1:0] rows_t;

  typedef struct packed {
    logic valid;
    row_number_t generation;
    value_t value;
    key_t key;
  } slot_t;

  // A key, and its row in each bank.
  typedef struct packed {
    rows_t rows;
    key_t key;
  } place_t;

  // What a lookup has in common with a step.
  typedef struct packed {
    logic same_key;
    ways_t same_row;
  } overlap_t;

  // What a lookup knows of its key's slots. Until the banks have answered, `occupied` and `holds`
  // mean something only for the ways that are `written`.
  typedef struct packed {
    overlap_t overlap;  // With the step in Apply
    ways_t written;     // The slot was written since the bank was read, so its answer is old
    ways_t occupied;
    ways_t holds;       // The slot holds this key
    value_t value;
  } view_t;

  // Where the step in Apply writes, if it does.
  typedef struct packed {
    way_t way;
    place_t place;
  } target_t;

  // The hash functions. Each bit of a row is the parity of some bits of the key.

  typedef key_t [KeyWays-1:0][RowBits-1:0] hash_masks_t;

  function automatic hash_masks_t make_hash_masks();
    hash_masks_t masks;
    for (int way = 0; way < KeyWays; way++) begin
      for (int b = 0; b < RowBits; b++) begin
        key_t z;  // SplitMix64
        z = key_t'(KeyHashSeed) + key_t'(32'(16 * way + b + 1)) * 64'h9E3779B97F4A7C15;
        z = (z ^ (z >> 30)) * 64'hBF58476D1CE4E5B9;
        z = (z ^ (z >> 27)) * 64'h94D049BB133111EB;
        masks[way][b] = z ^ (z >> 31);
      end
    end
    return masks;
  endfunction

  localparam hash_masks_t HashMasks = make_hash_masks();

  function automatic rows_t rows_of(input key_t bits);
    rows_t rows;
    for (int way = 0; way < KeyWays; way++) begin
      for (int b = 0; b < RowBits; b++) rows[way][b] = ^(bits & HashMasks[way][b]);
    end
    return rows;
  endfunction

  // Each stage's key and view, and the write that changes them.

  place_t hashed_place_q;
  place_t read_place_q;
  place_t compared_place_q;
  place_t prepare_place_q;
  place_t decide_place_q;
  place_t apply_place_q;
  view_t read_q;
  view_t compared_q;
  view_t prepare_q;
  view_t decide_q;
  view_t apply_q;  // Of an event that a time-out holds up
  target_t target_q;

  function automatic view_t after_write(input view_t view);
    view_t result;
    ways_t slot;
    result = view;
    slot = store_i || erase_i ? view.overlap.same_row & (ways_t'(1) << target_q.way) : '0;
    if (wipe_i) slot = '1;
    result.written |= slot;
    result.occupied = store_i ? view.occupied | slot : view.occupied & ~slot;
    result.holds = store_i && view.overlap.same_key ? view.holds | slot : view.holds & ~slot;
    if (store_i && view.overlap.same_key) result.value = value_i;
    return result;
  endfunction

  function automatic way_t first_of(input ways_t ways);
    way_t first;
    first = '0;
    for (int way = KeyWays - 1; way >= 0; way--) if (ways[way]) first = way_t'(way);
    return first;
  endfunction

  target_t target_d;

  assign key_o = target_q.place.key;
  assign slot_o = {target_q.way, target_q.place.rows[target_q.way]};

  function automatic overlap_t overlap_of(input place_t one, input place_t other);
    overlap_t overlap;
    overlap.same_key = one.key == other.key;
    for (int way = 0; way < KeyWays; way++) begin
      overlap.same_row[way] = one.rows[way] == other.rows[way];
    end
    return overlap;
  endfunction

  always_comb begin
    /* verilator lint_off UNUSEDSIGNAL */
    view_t deciding;
    view_t next;
    /* verilator lint_on UNUSEDSIGNAL */
    {deciding, next, target_d} = 'x;
    {has_free_slot_o, next_found_o, next_value_o, next_same_key_o} = 'x;
    if (enable_i) begin
      deciding = after_write(retrying_i ? apply_q : decide_q);
      has_free_slot_o = deciding.occupied != '1;

      target_d.place = retrying_i ? apply_place_q : decide_place_q;
      target_d.way = deciding.holds != '0 ? first_of(deciding.holds) : first_of(~deciding.occupied);
      if (expiring_i) begin
        target_d = {expiring_slot_i[RowBits+:$bits(way_t)],
                    {KeyWays{row_number_t'(expiring_slot_i)}}, expiring_key_i};
      end

      next = after_write(waiting_i ? apply_q : retrying_i ? decide_q : prepare_q);
      next_found_o = next.holds != '0;
      next_value_o = next.value;
      next_same_key_o = waiting_i ? apply_place_q.key == target_d.place.key :
          retrying_i ? decide_place_q.key == target_d.place.key :
          prepare_place_q.key == target_d.place.key;
    end
  end

  // The banks.

  row_number_t generation_q;
  slot_t slots[KeyWays];  // Of the lookup in Read
  value_t [KeyWays-1:0] compared_values_q;

  for (genvar way = 0; way < KeyWays; way++) begin : g_bank
    two_port_ram #(
        .Width ($bits(slot_t)),
        .Depth (Keys / 2),
        .Zeroed(1'b1)
    ) u_bank (
        .clk_i,
        .write_i        (wipe_i || ((store_i || erase_i) && target_q.way == way)),
        .write_address_i(wipe_i ? generation_q : target_q.place.rows[way]),
        .write_data_i   ({store_i, generation_q, value_i, target_q.place.key}),
        .read_i         (enable_i && advance_i),
        .read_address_i (hashed_place_q.rows[way]),
        .read_data_o    (slots[way])
    );
  end

  // The stages.

  function automatic view_t with_answers(input view_t view);
    view_t result;
    result = view;
    for (int way = 0; way < KeyWays; way++) begin
      if (!view.written[way]) begin
        result.occupied[way] = slots[way].valid && slots[way].generation == generation_q;
        result.holds[way] = result.occupied[way] && slots[way].key == read_place_q.key;
      end
    end
    return result;
  endfunction

  function automatic view_t with_value(input view_t view);
    view_t result;
    result = view;
    if ((view.holds & view.written) == '0) begin
      result.value = '0;
      for (int way = 0; way < KeyWays; way++) begin
        if (view.holds[way]) result.value |= compared_values_q[way];
      end
    end
    return result;
  endfunction

  // Each stage's key is compared with that of the step in Decide, a cycle before that step writes.
  // Only the results pass a multiplexer, since advance_i comes late and has thousands of loads.
  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      view_t hashed;
      overlap_t of_hashed, of_read, of_compared, of_prepare, of_decide, of_apply;
      // Writes before this cycle are in the banks when they are read.
      hashed = '{overlap: overlap_of(hashed_place_q, target_q.place), default: '0};
      of_hashed = overlap_of(hashed_place_q, target_d.place);
      of_read = overlap_of(read_place_q, target_d.place);
      of_compared = overlap_of(compared_place_q, target_d.place);
      of_prepare = overlap_of(prepare_place_q, target_d.place);
      of_decide = overlap_of(decide_place_q, target_d.place);
      of_apply = overlap_of(apply_place_q, target_d.place);
      target_q <= target_d;

      apply_q <= after_write(streaming_i ? decide_q : apply_q);
      decide_q <= after_write(streaming_i ? prepare_q : decide_q);
      {apply_q.overlap, decide_q.overlap} <=
          streaming_i ? {of_decide, of_prepare} : {of_apply, of_decide};
      if (streaming_i) {apply_place_q, decide_place_q} <= {decide_place_q, prepare_place_q};

      prepare_q <= after_write(advance_i ? with_value(compared_q) : prepare_q);
      compared_q <= after_write(advance_i ? with_answers(read_q) : compared_q);
      read_q <= after_write(advance_i ? hashed : read_q);
      {prepare_q.overlap, compared_q.overlap, read_q.overlap} <=
          advance_i ? {of_compared, of_read, of_hashed} : {of_prepare, of_compared, of_read};
      if (advance_i) begin
        prepare_place_q <= compared_place_q;
        compared_place_q <= read_place_q;
        read_place_q <= hashed_place_q;
        hashed_place_q <= '{key: key_i, rows: rows_of(key_i)};
        for (int way = 0; way < KeyWays; way++) compared_values_q[way] <= slots[way].value;
      end
    end

    assert ($onehot0({store_i, erase_i, wipe_i}));
  end

  // It starts with the zeroed banks, and outlasts each reset as they do. With ===, an X before
  // the first reset cannot spoil it in a simulator that has four states.
  initial generation_q = '0;
  always @(posedge clk_i) if (wipe_i === 1'b1) generation_q <= generation_q + 1'b1;
endmodule
