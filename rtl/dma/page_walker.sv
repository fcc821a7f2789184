// Follows the chain of descriptors, and offers the ring's pages in order, round and round.
// It reads ahead, so that a page boundary costs no time. Each segment has a ring of its own.
module page_walker
  import hw_pkg::*;
(
    input logic clk_i,
    input logic clear_i,
    input logic enable_i,

    // In units of 64 bytes.
    input logic [57:0] first_descriptor_i,
    input logic [25:0] segment_stride_i,
    input logic        next_segment_i,      // Only while quiet and not enabled

    output logic         arvalid_o,
    input  logic         arready_i,
    output logic [ 63:0] araddr_o,
    input  logic         rvalid_i,
    input  logic [511:0] rdata_i,
    input  logic         rerror_i,

    output logic        valid_o,
    output logic [51:0] page_o,
    input  logic        pop_i,
    output logic        quiet_o
);
  localparam int unsigned QueueDepth = 16;

  typedef enum logic [1:0] {
    Idle,
    Reading,
    Unpacking,
    Failed
  } state_e;

  state_e state_q;
  logic [PagesPerDescriptor:0][63:0] descriptor_q;
  logic [2:0] index_q;
  logic [57:0] first_q, next_q;
  logic [$clog2(QueueDepth):0] queued;
  /* verilator lint_off UNUSEDSIGNAL */
  page_entry_t entry;  // Has reserved bits
  /* verilator lint_on UNUSEDSIGNAL */

  assign entry = descriptor_q[index_q];
  assign araddr_o = {next_q, 6'b0};
  assign quiet_o = state_q != Reading;

  sync_fifo #(
      .Width($bits(page_o)),
      .Depth(QueueDepth)
  ) u_pages (
      .clk_i,
      .rst_i  (clear_i || next_segment_i),
      .push_i (state_q == Unpacking),
      .data_i (entry.page),
      .valid_o,
      .data_o (page_o),
      .pop_i,
      .level_o(queued)
  );

  always_ff @(posedge clk_i) begin
    if (state_q == Reading && rvalid_i) descriptor_q <= rdata_i;
    if (clear_i) begin
      state_q <= Idle;
      arvalid_o <= 1'b0;
      first_q <= first_descriptor_i;
      next_q <= first_descriptor_i;
    end else if (next_segment_i) begin
      state_q <= Idle;
      first_q <= first_q + 58'(segment_stride_i);
      next_q  <= first_q + 58'(segment_stride_i);
    end else begin
      unique case (state_q)
        Idle: begin
          if (enable_i && 32'(queued) <= QueueDepth - PagesPerDescriptor) begin
            state_q   <= Reading;
            arvalid_o <= 1'b1;
          end
        end
        Reading: begin
          if (arready_i) arvalid_o <= 1'b0;
          if (rvalid_i && !arvalid_o) begin
            state_q <= rerror_i ? Failed : Unpacking;
            index_q <= '0;
          end
        end
        Unpacking: begin
          index_q <= index_q + 1'b1;
          if (entry.last || index_q == 3'(PagesPerDescriptor - 1)) begin
            state_q <= Idle;
            next_q  <= entry.last ? first_q : descriptor_q[PagesPerDescriptor][63:6];
          end
        end
        default: ;
      endcase
    end
  end
endmodule
