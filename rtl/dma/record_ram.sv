// Takes the place of the DMA in a design that has no memory to spare: the ring is a block RAM, and
// the host reads it through the register space, one page at a time. It has the DMA's registers.
//
// The engine writes up to OutputGranules beyond drained_o. So a granule counts as drained only when
// the one that comes so much later would still lie before the host's limit.
module record_ram
  import hw_pkg::*, engine_pkg::*;
#(
    parameter int unsigned Bytes = SmallestRingBytes  // A power of two, and at least this
) (
    input logic clk_i,
    input logic rst_i,

    input  reg_request_t request_i,
    output logic [31:0]  read_data_o,

    // From the engine's run control
    input logic       clear_i,
    input run_state_e state_i,
    input logic       triggered_i,
    input logic       done_i,

    input  logic            valid_i,
    input  granule_t        granule_i,
    output output_pointer_t drained_o,

    output logic irq_o
);
  localparam int unsigned Granules = Bytes / GranuleBytes;
  localparam int unsigned GranuleBits = $clog2(GranuleBytes);

  typedef logic [$clog2(Granules)-1:0] address_t;
  typedef logic [$clog2(Granules):0] pointer_t;  // The low bits of a position

  if (Bytes < SmallestRingBytes || Bytes != 2 ** $clog2(Bytes)) begin : g_bad_size
    $error("the RAM's size must be a power of two, and at least %0d bytes", SmallestRingBytes);
  end

  position_t written_q;
  pointer_t drained_q;
  logic [31:0] register_data;
  interrupts_t pending_q;
  interrupts_t acknowledge;
  interrupts_t irq_enable;
  /* verilator lint_off UNUSEDSIGNAL */
  logic [63:0] limit_bytes;  // It is never more than one ring ahead, unless it is all ones
  logic [11:0] page;
  /* verilator lint_on UNUSEDSIGNAL */

  /* verilator lint_off PINCONNECTEMPTY */
  dma_registers u_registers (
      .clk_i,
      .rst_i,
      .request_i,
      .locked_i          (state_i != RunStateIdle),
      .read_data_o       (register_data),
      .first_descriptor_o(),
      .segment_stride_o  (),
      .limit_o           (limit_bytes),
      .committed_i       (64'(written_q) * GranuleBytes),
      .pending_i         (pending_q),
      .pending_clear_o   (acknowledge),
      .enable_o          (irq_enable),
      .data_bytes_o      (),
      .data_cycles_o     (),
      .closed_segments_i ('0),
      .closed_start_i    ('0),
      .open_start_i      ('0),
      .open_trigger_i    ('0),
      .recent_record_i   ('0),
      .ram_bytes_i       (Bytes),
      .ram_page_o        (page)
  );
  /* verilator lint_on PINCONNECTEMPTY */

  logic may_drain;
  logic triggered_q;  // To find the rising edge

  assign may_drain = limit_bytes[63] ||
      drained_q + pointer_t'(OutputGranules) != limit_bytes[GranuleBits+:$bits(pointer_t)];
  assign drained_o = output_pointer_t'(drained_q);

  // Reading the RAM takes the host so long that the data interrupt needs no moderation.
  always_ff @(posedge clk_i) begin
    if (valid_i) written_q <= written_q + 1'b1;
    if (may_drain && drained_q != pointer_t'(written_q)) drained_q <= drained_q + 1'b1;
    triggered_q <= triggered_i;
    pending_q <= (pending_q & ~acknowledge) |
        interrupts_t'{data: valid_i, triggered: triggered_i && !triggered_q, done: done_i};
    irq_o <= (pending_q & irq_enable) != '0;
    if (clear_i) {written_q, drained_q, triggered_q, pending_q, irq_o} <= '0;
  end

  // The window.

  logic [3:0][31:0] words;
  logic [1:0] word_q;
  logic in_window_q;

  two_port_ram #(
      .Width($bits(granule_t)),
      .Depth(Granules)
  ) u_ring (
      .clk_i,
      .write_i        (valid_i),
      .write_address_i(address_t'(written_q)),
      .write_data_i   (granule_i),
      .read_i         (request_i.read),
      .read_address_i (address_t'({page, request_i.address[$clog2(PageBytes)-1:GranuleBits]})),
      .read_data_o    (words)
  );

  always_ff @(posedge clk_i) begin
    word_q <= request_i.address[3:2];
    in_window_q <= 32'(request_i.address) / PageBytes == RamWindowAddress / PageBytes;
  end

  assign read_data_o = in_window_q ? words[word_q] : register_data;
endmodule
