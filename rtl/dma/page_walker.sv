// Reads the ring's page table from host memory, and offers the ring's pages in order.
//
// The table is a chain of descriptors. A descriptor is one read of 64 bytes, with the addresses of
// seven pages and of the next descriptor. After the page that is marked as the last, the walk
// starts again at the first descriptor. It reads ahead into a FIFO, so that a page boundary costs
// no time.
//
// Each segment of a recording has a ring of its own. Their first descriptors are segment_stride_i
// apart.
module page_walker
  import axi_pkg::*, dma_pkg::*, hw_pkg::*;
(
    input logic clk_i,
    input logic clear_i,
    input logic enable_i,  // It may start a read

    input logic [57:0] first_descriptor_i,  // In units of 64 bytes
    input logic [25:0] segment_stride_i,    // In units of 64 bytes
    input logic        next_segment_i,      // Drops the queued pages, and goes to the next ring

    output logic      ar_valid_o,
    input  logic      ar_ready_i,
    output axi_ax_t   ar_o,
    input  logic      r_valid_i,
    input  bus_data_t r_data_i,
    input  logic      r_error_i,

    output logic        valid_o,
    output logic [51:0] page_o,   // The page's address, without its low 12 bits
    input  logic        pop_i,
    output logic        quiet_o   // No read is outstanding
);
  localparam int unsigned QueueDepth = 16;

  typedef enum logic [1:0] {
    Idle,       // Waits until the FIFO has room for a whole descriptor
    Reading,    // The read of a descriptor is outstanding
    Unpacking,  // Pushes the descriptor's pages, one in each cycle
    Failed      // The read gave an error. Only the next run starts again
  } state_e;

  state_e state_q;
  logic [PagesPerDescriptor:0][63:0] descriptor_q;  // The last word links to the next one
  logic [2:0] index_q;  // The entry that is being pushed
  logic [57:0] first_q;  // The address of this ring's first descriptor
  logic [57:0] next_q;  // The address of the descriptor to read next
  logic [$clog2(QueueDepth):0] level;
  /* verilator lint_off UNUSEDSIGNAL */
  page_entry_t entry;  // Its reserved bits are not used
  /* verilator lint_on UNUSEDSIGNAL */

  assign entry = descriptor_q[index_q];
  assign ar_o = '{addr: {next_q, 6'b0}, len: '0, size: 3'd6, burst: AxiBurstIncr};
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
      .level_o(level)
  );

  always_ff @(posedge clk_i) begin
    if (state_q == Reading && r_valid_i) begin
      // A wider bus has the descriptor in the half that its address names.
      descriptor_q <= next_q[0] ? r_data_i[$high(r_data_i)-:$bits(descriptor_q)] :
          r_data_i[0+:$bits(descriptor_q)];
    end
    if (clear_i) begin
      state_q <= Idle;
      ar_valid_o <= 1'b0;
      first_q <= first_descriptor_i;
      next_q <= first_descriptor_i;
    end else if (next_segment_i) begin
      state_q <= Idle;
      first_q <= first_q + 58'(segment_stride_i);
      next_q  <= first_q + 58'(segment_stride_i);
    end else begin
      unique case (state_q)
        Idle: begin
          if (enable_i && 32'(level) <= QueueDepth - PagesPerDescriptor) begin
            state_q   <= Reading;
            ar_valid_o <= 1'b1;
          end
        end
        Reading: begin
          if (ar_ready_i) ar_valid_o <= 1'b0;
          if (r_valid_i && !ar_valid_o) begin
            state_q <= r_error_i ? Failed : Unpacking;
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
        default: ;  // Failed
      endcase
    end
  end

  always_ff @(posedge clk_i) begin
    // AXI: data comes only for an address that was accepted.
    assert (clear_i || !r_valid_i || (state_q == Reading && !ar_valid_o));
    // The ring changes only between reads, so that an offered address stays as it is.
    assert (clear_i || !next_segment_i || (quiet_o && !enable_i));
  end
endmodule
