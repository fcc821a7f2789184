// Keeps the running entries of a keyed timer in the order of their starts. All have the same
// time-out, so the oldest is the next to run out. In every cycle, one entry can leave the list from
// any place and join it again as the newest.
//
// It is a doubly linked list, whose nodes are the slots of the key table.
//
//   cycle  stage
//   0      Read: fetch the slot's links
//   1      Link: take it out, and put it at the end
//   2      Fetch the oldest entry's key and start
//   3      They are at the outputs
//
// Taking a node out and putting one in each write a link in both directions, but a RAM has only one
// write port. So the links that joining makes have RAMs of their own, and a removal writes a patch
// for each of its neighbours into two others. A patch counts only if it has the tag that its node
// took when it joined. A node takes the tags that its old patches lack, and each link to a node
// carries the tag that a patch for it needs.
module timer_list
  import engine_pkg::*, sequencer_pkg::*;
#(
    parameter int unsigned Slots = 512,
    localparam int unsigned SlotBits = $clog2(Slots)
) (
    input logic clk_i,

    input logic                wipe_i,    // Empties the list
    input logic                remove_i,  // The slot is in the list, and leaves it
    input logic                append_i,  // It then joins the list as the newest
    input logic [SlotBits-1:0] slot_i,
    input key_t                key_i,
    input time_t               time_ns_i,

    output oldest_t             oldest_o,
    output logic [SlotBits-1:0] oldest_slot_o,
    output key_t                oldest_key_o
);
  typedef logic [SlotBits-1:0] slot_t;

  typedef struct packed {
    logic  tag;  // Of that node's link in the opposite direction
    slot_t slot;
  } link_t;

  typedef struct packed {
    logic  tag;
    link_t link;
  } patch_t;

  typedef struct packed {
    logic  older_tag;
    logic  newer_tag;
    link_t older;
  } node_t;

  // The operation in Link.
  logic remove_q;
  logic append_q;
  slot_t slot_q;
  key_t key_q;
  time_t time_ns_q;

  // What the RAMs have for its slot.
  node_t node;
  link_t follower;  // The node that joined next
  patch_t older_patch;
  patch_t newer_patch;

  logic empty_q;
  slot_t head_q;  // The oldest node
  link_t tail_q;  // The newest

  link_t older;
  link_t newer;
  logic is_head;
  logic is_tail;
  logic empty;  // After the removal
  link_t tail;  // After the removal
  slot_t head_d;

  assign older = older_patch.tag == node.older_tag ? older_patch.link : node.older;
  assign newer = newer_patch.tag == node.newer_tag ? newer_patch.link : follower;
  assign is_head = slot_q == head_q;
  assign is_tail = slot_q == tail_q.slot;
  assign empty = empty_q || (remove_q && is_head && is_tail);
  assign tail = remove_q && is_tail ? older : tail_q;
  assign head_d = empty ? slot_q : remove_q && is_head ? newer.slot : head_q;

  write_first_ram #(
      .Width($bits(node_t)),
      .Depth(Slots)
  ) u_nodes (
      .clk_i,
      .write_i        (append_q),
      .write_address_i(slot_q),
      .write_data_i   ({!older_patch.tag, !newer_patch.tag, tail}),
      .read_i         (remove_i),
      .read_address_i (slot_i),
      .read_data_o    (node)
  );

  write_first_ram #(
      .Width($bits(link_t)),
      .Depth(Slots)
  ) u_followers (
      .clk_i,
      .write_i        (append_q && !empty),
      .write_address_i(tail.slot),
      .write_data_i   ({!older_patch.tag, slot_q}),
      .read_i         (remove_i),
      .read_address_i (slot_i),
      .read_data_o    (follower)
  );

  write_first_ram #(
      .Width($bits(patch_t)),
      .Depth(Slots)
  ) u_older_patches (
      .clk_i,
      .write_i        (remove_q && !is_tail),
      .write_address_i(newer.slot),
      .write_data_i   ({newer.tag, older}),
      .read_i         (remove_i || append_i),
      .read_address_i (slot_i),
      .read_data_o    (older_patch)
  );

  // A node that becomes the tail gets a patch that does not count, since its next link will be
  // written to u_followers.
  write_first_ram #(
      .Width($bits(patch_t)),
      .Depth(Slots)
  ) u_newer_patches (
      .clk_i,
      .write_i        (remove_q && !is_head),
      .write_address_i(older.slot),
      .write_data_i   ({older.tag != is_tail, newer}),
      .read_i         (remove_i || append_i),
      .read_address_i (slot_i),
      .read_data_o    (newer_patch)
  );

  key_t head_key;
  time_t head_ns;

  write_first_ram #(
      .Width($bits(key_t) + $bits(time_t)),
      .Depth(Slots)
  ) u_starts (
      .clk_i,
      .write_i        (append_q),
      .write_address_i(slot_q),
      .write_data_i   ({key_q, time_ns_q}),
      .read_i         (remove_q || append_q),
      .read_address_i (head_d),
      .read_data_o    ({head_key, head_ns})
  );

  always_ff @(posedge clk_i) begin
    oldest_o <= '{valid: !empty_q, started_ns: head_ns};
    oldest_slot_o <= head_q;
    oldest_key_o <= head_key;

    head_q <= head_d;
    tail_q <= append_q ? {!newer_patch.tag, slot_q} : tail;
    empty_q <= wipe_i || (empty && !append_q);

    remove_q <= remove_i;
    append_q <= append_i;
    if (remove_i || append_i) {slot_q, key_q, time_ns_q} <= {slot_i, key_i, time_ns_i};

    assert (!wipe_i || !(remove_i || append_i));
  end
endmodule
